"""Run a transformer member's int8 graph on the CPU, with ONNX Runtime."""

import os
from pathlib import Path

import numpy as np

from hptclassify.ensemble.runtime.batching import batches
from hptclassify.ensemble.runtime.weights import Tensors, Vectors
from hptclassify.threads import pool

# Official builds report usage to Microsoft unless this is set before the import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

onnxruntime.disable_telemetry_events()

_TOKEN_BUDGET = 256  # a batch's activations stay in the core's own cache


def graph_dtype(name: str, tensor: np.ndarray) -> type:
    """The head runs in float64: its kernels add in an order that depends on the batch, and this hides that."""
    return np.int8 if tensor.dtype == np.int8 else np.float32 if name.startswith("encoder.") else np.float64


def open_session(graph: bytes, tensors: Tensors, threads: int = 1) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 4
    options.enable_mem_pattern = False
    options.enable_cpu_mem_arena = False
    arrays: list[np.ndarray] = [
        tensor.astype(graph_dtype(name, tensor), copy=False) for name, tensor in tensors.items()
    ]
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in arrays]
    if values:
        options.add_external_initializers(list(tensors), values)
    return onnxruntime.InferenceSession(
        graph,
        options,
        ["CPUExecutionProvider"],
        # On a CPU the first fused kernel is the slower one, and the second asks the system for memory at every call.
        disabled_optimizers=["SkipLayerNormFusion", "BiasGeluFusion"],
    )


class Int8Network:
    """Each batch runs on one thread, and several run at once. That beats splitting small matrices."""

    def __init__(self, graph: Path, tensors: Tensors, vectors: Vectors, threads: int) -> None:
        self.session, self.vectors, self.threads = open_session(graph.read_bytes(), tensors), vectors, threads

    def outputs(self, sequences: list[list[int]]) -> np.ndarray:
        def run(batch: list[int]) -> np.ndarray:
            vectors = self.vectors.look_up(np.array([sequences[index] for index in batch]))
            return self.session.run(None, {"vectors": vectors})[0]

        longest_first = list(batches([len(ids) for ids in sequences], _TOKEN_BUDGET, padding=False))[::-1]
        outputs = np.concatenate(list(pool(self.threads).map(run, longest_first)), dtype=np.float32)
        return outputs[np.argsort(np.concatenate(longest_first))]
