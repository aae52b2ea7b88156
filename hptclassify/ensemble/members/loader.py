"""Load an ensemble's members for a device."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from hptclassify import threads
from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.manifest import Entry, FrozenEntry, NgramEntry, ScreenEntry, TransformerEntry
from hptclassify.ensemble.members.linear import NgramModel
from hptclassify.ensemble.members.transformer import TransformerMember
from hptclassify.ensemble.runtime.onnx import Int8Network
from hptclassify.ensemble.runtime.weights import Tensors, Vectors, merge_adapters
from hptclassify.ensemble.segments import Segment, cached
from hptclassify.errors import HptError, ModelError, needs_full_install


class Member(Protocol):
    def outputs(self, segments: Sequence[Segment]) -> np.ndarray:
        """A logit for each class, or the stance outputs."""


@contextmanager
def loading(folder: Folder) -> Iterator[None]:
    try:
        with needs_full_install():
            yield
    except HptError:
        raise
    except Exception as error:  # each file format's library has errors of its own
        raise ModelError(f"cannot load the ensemble in {folder.path}: {type(error).__name__}: {error}") from error


def _downloads(entry: Entry) -> bool:
    return isinstance(entry, FrozenEntry) or (isinstance(entry, TransformerEntry) and entry.vectors is None)


class Loader:
    """Everything is loaded once, when a comment first needs it. A small input pays only for the steps it reaches."""

    def __init__(self, folder: Folder, device: str, thread_count: int) -> None:
        self.folder, self.device, self.thread_count = folder, device, thread_count
        self._loaded: dict[tuple[str, str], Any] = {}
        self._lock = threads.Lock()

    def _once[T](self, kind: str, name: str, load: Callable[[], T]) -> T:
        if (kind, name) not in self._loaded:
            with self._lock, loading(self.folder):
                if (kind, name) not in self._loaded:
                    self._loaded[kind, name] = load()
        return self._loaded[kind, name]

    def check(self, name: str) -> None:
        """Load a member now if it may fail for want of a download or of a GPU's memory, so that no output has begun."""
        if _downloads(self.folder.manifest.members[name]) or self.device != "cpu":
            self.member(name)

    def _tokenizer(self, entry: TransformerEntry) -> Tokenizer:
        path = self.folder.file(entry.tokenizer)
        return self._once("tokenizer", entry.tokenizer, lambda: Tokenizer.from_file(str(path)))

    def _table(self, name: str) -> Vectors:
        return self._once("table", name, lambda: Vectors(**load_file(self.folder.file(name))))

    def _grafted(self, entry: TransformerEntry, own: Vectors) -> Vectors:
        return own.followed_by(Vectors(**load_file(self.folder.file(entry.graft.vectors)))) if entry.graft else own

    def vectors(self, entry: TransformerEntry) -> Vectors:
        if (name := entry.vectors) is None:
            return self._loaded.get(("vectors", entry.weights)) or self._weights(entry)[1]
        return self._once("vectors", entry.weights, lambda: self._grafted(entry, self._table(name)))

    def _weights(self, entry: TransformerEntry) -> tuple[Tensors, Vectors]:
        tensors = load_file(self.folder.file(entry.weights))
        if entry.vectors is None:
            tensors, own = merge_adapters(entry, tensors)
            self._loaded["vectors", entry.weights] = self._grafted(entry, own)
        return tensors, self.vectors(entry)

    def _load(self, entry: Entry) -> Member:
        if isinstance(entry, NgramEntry):
            return NgramModel.load(self.folder, entry)
        if isinstance(entry, FrozenEntry):
            from hptclassify.ensemble.members.frozen import FrozenMember

            return FrozenMember(entry, self.device)
        tensors, vectors = self._weights(entry)
        if self.device == "cpu":
            graph = Int8Network(self.folder.file(entry.graph), tensors, vectors, self.thread_count)
            return TransformerMember(entry, self._tokenizer(entry), graph)
        from hptclassify.ensemble.runtime.pytorch import TorchNetwork

        return TransformerMember(entry, self._tokenizer(entry), TorchNetwork(entry, tensors, vectors, self.device))

    def member(self, name: str) -> Member:
        return self._once("member", name, lambda: self._load(self.folder.manifest.members[name]))

    def outputs(self, name: str, segments: Sequence[Segment]) -> np.ndarray:
        caches = [segment.outputs for segment in segments]
        return np.array(cached(segments, caches, name, lambda missing: self.member(name).outputs(missing)), float)

    def screen(self, entry: ScreenEntry) -> Member:
        """A member's tokens and word vectors, through a far smaller network. It always runs on the CPU."""

        def load() -> Member:
            reads, file = self.folder.manifest.members[entry.reads], self.folder.file
            assert isinstance(reads, TransformerEntry)
            graph = Int8Network(
                file(entry.graph), load_file(file(entry.weights)), self.vectors(reads), self.thread_count
            )
            return TransformerMember(reads, self._tokenizer(reads), graph)

        return self._once("screen", entry.weights, load)
