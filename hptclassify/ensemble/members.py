"""Load an ensemble's members for a device."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.int8 import Int8Network
from hptclassify.ensemble.manifest import FrozenEntry, NgramEntry, ScreenEntry, TransformerEntry
from hptclassify.ensemble.ngrams import NgramModel
from hptclassify.ensemble.pieces import Piece, recall
from hptclassify.ensemble.weights import Vectors, merge_adapters


class Member(Protocol):
    def logits(self, pieces: Sequence[Piece]) -> np.ndarray: ...


class Runtime(Protocol):
    def logits(self, sequences: list[list[int]]) -> np.ndarray: ...


@dataclass(frozen=True)
class TransformerMember:
    entry: TransformerEntry
    tokenizer: Tokenizer
    vectors: Vectors
    runtime: Runtime

    def _encode(self, pieces: list[Piece]) -> list[list[int]]:
        texts = [piece.text(self.entry.preprocess) for piece in pieces]
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]

    def tokens(self, pieces: Sequence[Piece]) -> list[list[int]]:
        limit = self.entry.max_tokens
        sequences = recall(pieces, (self.entry.preprocess, self.entry.tokenizer), self._encode)
        return [ids if len(ids) <= limit else ids[: limit - 1] + ids[-1:] for ids in sequences]

    def logits(self, pieces: Sequence[Piece]) -> np.ndarray:
        return self.runtime.logits(self.tokens(pieces))


class Loader:
    """Each member, tokenizer and table of word vectors is loaded once, however many use it."""

    def __init__(self, folder: Folder, device: str, threads: int) -> None:
        self.folder, self.device, self.pool = folder, device, ThreadPoolExecutor(threads)
        self._members: dict[str, Member] = {}
        self._tokenizers: dict[str, Tokenizer] = {}
        self._tables: dict[str, Vectors] = {}

    def _transformer(self, entry: TransformerEntry) -> TransformerMember:
        file = self.folder.file
        if entry.tokenizer not in self._tokenizers:
            self._tokenizers[entry.tokenizer] = Tokenizer.from_file(str(file(entry.tokenizer)))
        tensors = load_file(file(entry.weights))
        if entry.vectors is None:
            tensors, vectors = merge_adapters(entry, tensors)
        else:
            if entry.vectors not in self._tables:
                self._tables[entry.vectors] = Vectors(**load_file(file(entry.vectors)))
            vectors = self._tables[entry.vectors]
        runtime: Runtime
        if self.device == "cpu":
            runtime = Int8Network(file(entry.graph), tensors, vectors, self.pool)
        else:
            from hptclassify.ensemble.accelerated import TorchNetwork

            runtime = TorchNetwork(entry, tensors, vectors, self.device)
        return TransformerMember(entry, self._tokenizers[entry.tokenizer], vectors, runtime)

    def member(self, name: str) -> Member:
        if name not in self._members:
            entry = self.folder.manifest.members[name]
            if isinstance(entry, NgramEntry):
                self._members[name] = NgramModel(self.folder, entry)
            elif isinstance(entry, FrozenEntry):
                from hptclassify.ensemble.frozen import FrozenMember

                self._members[name] = FrozenMember(entry, self.device)
            else:
                self._members[name] = self._transformer(entry)
        return self._members[name]

    def screen(self, entry: ScreenEntry) -> Member:
        """A member's tokens and word vectors, through a far smaller network. It always runs on the CPU."""
        member, file = self.member(entry.reads), self.folder.file
        assert isinstance(member, TransformerMember)
        return replace(
            member, runtime=Int8Network(file(entry.graph), load_file(file(entry.weights)), member.vectors, self.pool)
        )
