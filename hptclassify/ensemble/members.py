"""Load an ensemble's members for a device."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.manifest import FrozenEntry, NgramEntry, TransformerEntry
from hptclassify.ensemble.ngrams import NgramModel
from hptclassify.ensemble.pieces import Piece, recall
from hptclassify.ensemble.weights import Vectors, load_weights


class Member(Protocol):
    def logits(self, pieces: Sequence[Piece]) -> np.ndarray: ...


class Runtime(Protocol):
    def logits(self, sequences: list[list[int]]) -> np.ndarray: ...


class TransformerMember:
    def __init__(self, entry: TransformerEntry, tokenizer: Tokenizer, runtime: Runtime) -> None:
        self.entry, self.tokenizer, self.runtime = entry, tokenizer, runtime

    def _encode(self, pieces: list[Piece]) -> list[list[int]]:
        texts = [piece.text(self.entry.preprocess) for piece in pieces]
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]

    def logits(self, pieces: Sequence[Piece]) -> np.ndarray:
        limit = self.entry.max_tokens
        sequences = recall(pieces, (self.entry.preprocess, self.entry.tokenizer), self._encode)
        return self.runtime.logits([ids if len(ids) <= limit else ids[: limit - 1] + ids[-1:] for ids in sequences])


def load_members(folder: Folder, names: Sequence[str], device: str, threads: int) -> dict[str, Member]:
    pool = ThreadPoolExecutor(threads)
    tokenizers: dict[str, Tokenizer] = {}
    tables: dict[str, Vectors] = {}

    def load(name: str) -> Member:
        entry = folder.manifest.members[name]
        if isinstance(entry, NgramEntry):
            return NgramModel(folder, entry)
        if isinstance(entry, FrozenEntry):
            from hptclassify.ensemble.frozen import FrozenMember

            return FrozenMember(entry, device)
        if entry.tokenizer not in tokenizers:
            tokenizers[entry.tokenizer] = Tokenizer.from_file(str(folder.file(entry.tokenizer)))
        weights = load_weights(folder, entry, tables)
        runtime: Runtime
        if device == "cpu":
            from hptclassify.ensemble.int8 import Int8Network

            runtime = Int8Network(folder.file(entry.graph), *weights, pool)
        else:
            from hptclassify.ensemble.accelerated import TorchNetwork

            runtime = TorchNetwork(entry, *weights, device)
        return TransformerMember(entry, tokenizers[entry.tokenizer], runtime)

    return {name: load(name) for name in names}
