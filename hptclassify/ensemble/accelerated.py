"""Run a transformer member in torch, on the device that Accelerate gives this process."""

import threading

import numpy as np
import torch
from accelerate import PartialState
from transformers import AutoConfig, AutoModel

from hptclassify.ensemble.batching import batches, pad
from hptclassify.ensemble.hub import quiet_transformers
from hptclassify.ensemble.manifest import TransformerEntry
from hptclassify.ensemble.network import Network
from hptclassify.ensemble.quantise import restore
from hptclassify.ensemble.weights import WORD_VECTORS, Tensors, Vectors, expand
from hptclassify.errors import UsageError
from hptclassify.labels import LABELS

_GPU_TOKENS, _CPU_TOKENS = 65_536, 1024


def torch_device(name: str) -> torch.device:
    try:
        device = torch.device(name.removeprefix("torch-"))
        torch.empty(0, device=device)
    except (RuntimeError, AssertionError, ImportError):
        raise UsageError(f"there is no device {name} here; try auto, cpu, cuda or cuda:N") from None
    return PartialState().device if name == "cuda" else device


def build_network(entry: TransformerEntry, tensors: Tensors, vectors: Vectors) -> Network:
    quiet_transformers()
    network = Network(AutoModel.from_config(AutoConfig.for_model(**entry.config), dtype=torch.float32), entry.pooling)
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
        logits = np.empty((len(sequences), len(LABELS)), np.float32)
        logits[np.concatenate(plan)] = torch.cat(results).cpu().numpy()
        return logits

    def logits(self, sequences: list[list[int]]) -> np.ndarray:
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
