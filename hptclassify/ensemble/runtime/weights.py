"""A transformer member's weights. The int8 graph and the torch network are both filled from this one copy."""

import re
from typing import NamedTuple

import numpy as np
from safetensors import safe_open

from hptclassify.ensemble.hub import WEIGHTS, fetch_files
from hptclassify.ensemble.manifest import TransformerEntry
from hptclassify.ensemble.runtime.quantise import quantise, restore
from hptclassify.errors import ModelError
from hptclassify.files import checksum

WORD_VECTORS = "encoder.embeddings.word_embeddings.weight"
SCALE = ".scale"
Tensors = dict[str, np.ndarray]

_BASE_NAME = re.compile(r"(?:bert\.|roberta\.)?((?:embeddings|encoder)\..*)\.(weight|bias|gamma|beta)")


class Vectors(NamedTuple):
    """A quantised table of word vectors."""

    values: np.ndarray
    scale: np.ndarray

    @property
    def width(self) -> int:
        return self.look_up(np.zeros(1, int)).size

    def look_up(self, ids: np.ndarray) -> np.ndarray:
        return restore(self.values[ids], self.scale[ids])

    def followed_by(self, more: "Vectors") -> "Vectors":
        """One table of both. `more` has four bits a value, which fit exactly in the other table's eight."""
        values, scale = more
        if self.values.dtype != values.dtype:
            values, scale = restore(values, np.full_like(scale, 2)).astype(np.int8), scale / 2
        return Vectors(np.concatenate([self.values, values]), np.concatenate([self.scale, scale]))


def base_vectors(table: np.ndarray) -> Vectors:
    """A member's own word vectors, in eight bits."""
    return Vectors(*quantise(table, 127))


def is_matrix(name: str, dimensions: int) -> bool:
    """Whether this is one of the encoder's linear layers, which hold nearly all of the size and the work."""
    return dimensions == 2 and name.startswith("encoder.") and not name.startswith("encoder.embeddings.")


def compress(floats: Tensors) -> Tensors:
    """Tensors as they are stored. A matrix is int8 and transposed, ready to multiply by."""
    stored = {}
    for name, tensor in floats.items():
        if is_matrix(name, tensor.ndim):
            values, stored[name + SCALE] = quantise(tensor)
            stored[name] = np.ascontiguousarray(values.T)
        else:
            stored[name] = tensor.astype(np.float16 if tensor.size > 10_000 else np.float32)
    return stored


def expand(tensors: Tensors) -> Tensors:
    """The float weights that stored tensors stand for."""
    return {
        name: restore(tensor.T, tensors[name + SCALE]) if name + SCALE in tensors else tensor.astype(np.float32)
        for name, tensor in tensors.items()
        if not name.endswith(SCALE)
    }


def merge_adapters(entry: TransformerEntry, adapters: Tensors) -> tuple[Tensors, Vectors]:
    """The base model with each adapted matrix replaced by W + BA, compressed a tensor at a time."""
    path = fetch_files(entry.base, [WEIGHTS], entry.base_revision) / WEIGHTS
    if checksum(path) != entry.base_checksum:
        raise ModelError(f"{path} is not the {entry.base} that this ensemble's adapters were trained on")
    tensors = {name: tensor for name, tensor in adapters.items() if ".lora_" not in name}
    with safe_open(path, "np") as base:
        for match in filter(None, map(_BASE_NAME.fullmatch, base.keys())):
            layer, tensor = f"encoder.{match[1]}", base.get_tensor(match[0]).astype(np.float32, copy=False)
            name = f"{layer}.{'weight' if match[2] in ('weight', 'gamma') else 'bias'}"
            if tensor.ndim == 2 and f"{layer}.lora_A.default.weight" in adapters:
                down, up = (adapters[f"{layer}.lora_{side}.default.weight"].astype(np.float32) for side in "AB")
                tensor = tensor + up @ down
            if name == WORD_VECTORS:
                vectors = base_vectors(tensor)
            else:
                tensors |= compress({name: tensor})
    return tensors, vectors
