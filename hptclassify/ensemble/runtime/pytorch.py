"""Run a transformer member in torch, on the device that Accelerate gives this process."""

import os
import threading

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import patch_environment
from transformers import AutoConfig, AutoModel

from hptclassify.ensemble.hub import quiet_transformers
from hptclassify.ensemble.manifest import TransformerEntry
from hptclassify.ensemble.runtime.batching import batches, pad
from hptclassify.ensemble.runtime.network import Network
from hptclassify.ensemble.runtime.quantise import restore
from hptclassify.ensemble.runtime.weights import WORD_VECTORS, Tensors, Vectors, expand
from hptclassify.errors import UsageError

_GPU_TOKENS, _CPU_TOKENS = 65_536, 1024

# OpenMP's threads do not survive a fork, and a child that waited for them would hang.
os.register_at_fork(after_in_child=lambda: torch.set_num_threads(1))


def fault_of(name: str) -> str | None:
    """Why a device cannot be used, if it cannot. A GPU may be listed and yet fail to start, or have no kernels here."""
    try:
        device = torch.device(name.removeprefix("torch-"))
        if name == "cuda":  # each process tries its own GPU, and so takes no memory on another's
            device = torch.device(name, int(os.environ.get("LOCAL_RANK", 0)) % max(torch.cuda.device_count(), 1))
        torch.ones(1, device=device).add(1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        return str(error).partition("\n")[0]
    return None


def torch_device(name: str) -> torch.device:
    if fault := fault_of(name):
        raise UsageError(f"there is no device {name} here that works ({fault}); try cpu, cuda or cuda:N")
    if name != "cuda":
        return torch.device(name.removeprefix("torch-"))
    # Without these, Accelerate refuses RTX 40 cards on older drivers. Labelling never uses NCCL.
    with patch_environment(NCCL_P2P_DISABLE="1", NCCL_IB_DISABLE="1"):
        return PartialState().device


def build_network(entry: TransformerEntry, tensors: Tensors, vectors: Vectors) -> Network:
    quiet_transformers()
    encoder = AutoModel.from_config(AutoConfig.for_model(**entry.config), dtype=torch.float32)
    network = Network(encoder, entry.pooling, len(tensors["head.bias"]))
    weights = expand(tensors) | {WORD_VECTORS: restore(*vectors)}
    network.load_state_dict({name: torch.from_numpy(weight) for name, weight in weights.items()})
    return network.eval()


class TorchNetwork:
    """On a GPU: half precision and fused attention. All batches are queued before any result is waited for."""

    def __init__(self, entry: TransformerEntry, tensors: Tensors, vectors: Vectors, device: str) -> None:
        self.device = torch_device(device)
        self.network = build_network(entry, tensors, vectors).to(self.device)
        self.cuda = self.device.type == "cuda"
        if self.cuda:
            self.network.encoder.half()
            torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape, and nearly every batch has one
        self.budget = _CPU_TOKENS if self.device.type == "cpu" else _GPU_TOKENS
        self.streams = threading.local()

    def _send(self, array: np.ndarray) -> torch.Tensor:
        tensor = torch.from_numpy(array)
        return (tensor.pin_memory() if self.cuda else tensor).to(self.device, non_blocking=self.cuda)

    @torch.inference_mode()
    def _run(self, sequences: list[list[int]]) -> np.ndarray:
        plan = list(batches([len(ids) for ids in sequences], self.budget))
        pad_id = self.network.encoder.config.pad_token_id or 0
        results = [self.network(*map(self._send, pad([sequences[i] for i in batch], pad_id))) for batch in plan]
        return torch.cat(results).cpu().numpy()[np.argsort(np.concatenate(plan))]

    def outputs(self, sequences: list[list[int]]) -> np.ndarray:
        # Each calling thread has its own stream, so one chunk's copies overlap another's arithmetic.
        if self.cuda and not hasattr(self.streams, "own"):
            torch.cuda.synchronize(self.device)
            self.streams.own = torch.cuda.Stream(self.device)
            torch.cuda.set_stream(self.streams.own)
        while True:
            try:
                return self._run(sequences)
            except torch.OutOfMemoryError:
                if self.budget <= max(map(len, sequences)):
                    raise
                self.budget //= 2
