"""Training state in safetensors files, replaced whole so that a kill never leaves half of one."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import numpy as arrays
from safetensors import safe_open
from safetensors.torch import load_file, save

from hptclassify.ensemble.runtime.weights import Tensors
from hptclassify.ensemble.store import fingerprint
from hptclassify.files import write_whole


def trainable(network: torch.nn.Module) -> dict[str, torch.Tensor]:
    return {name: weight.detach() for name, weight in network.named_parameters() if weight.requires_grad}


def save_tensors(path: Path, tensors: dict[str, torch.Tensor], **notes: Any) -> None:
    stored = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    write_whole(path, save(stored, {"notes": json.dumps(notes)}))


def read_notes(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    with safe_open(path, "pt") as file:
        return json.loads(file.metadata()["notes"])


def save_state(path: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer, step: int) -> None:
    moments = optimizer.state_dict()["state"]
    flat = {f"optimizer/{index}/{key}": value for index, state in moments.items() for key, value in state.items()}
    save_tensors(path, trainable(network) | flat, step=step)


def load_state(path: Path, network: torch.nn.Module, optimizer: torch.optim.Optimizer) -> int:
    """Restore what `save_state` wrote, if anything, and return the number of steps done."""
    if not path.exists():
        return 0
    tensors = load_file(path)
    moments: dict[int, dict[str, torch.Tensor]] = {}
    for name in [name for name in tensors if name.startswith("optimizer/")]:
        _, index, key = name.split("/")
        moments.setdefault(int(index), {})[key] = tensors.pop(name)
    network.load_state_dict(tensors, strict=False)
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    return read_notes(path)["step"]


def checkpointed(work: Path, name: str, inputs: object, fit: Callable[[], Tensors]) -> Tensors:
    """What `fit` returns. It runs only if no earlier build has fitted this to the same `inputs`."""
    path = work / f"{name}-{fingerprint(inputs)}.safetensors"
    if not path.exists():
        write_whole(path, arrays.save({key: np.ascontiguousarray(tensor) for key, tensor in fit().items()}))
    return arrays.load_file(path)
