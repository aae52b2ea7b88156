"""Linear models on hashed TF-IDF n-grams. A whole batch is hashed at once, in numpy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.manifest import NgramEntry
from hptclassify.ensemble.runtime.quantise import restore
from hptclassify.ensemble.segments import Segment

# These constants are part of the stored format.
_STEP, _WORD_STEP, _SPREAD = np.uint64(0x100000001B3), np.uint64(0xC2B2AE3D27D4EB4F), np.uint64(0x9E3779B97F4A7C15)
_POWERS = np.cumprod(np.full(32, _STEP))
_IN_WORD = np.array([chr(code).isalnum() for code in range(128)] + [True])
_SLICE = 256  # texts hashed together: few enough for the arrays to stay in the processor's cache


class Counts(NamedTuple):
    """A sparse matrix with one entry for each text and bucket, in order."""

    rows: np.ndarray
    buckets: np.ndarray
    values: np.ndarray


def _words(codes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    at = np.flatnonzero(_IN_WORD[np.minimum(codes, 128)])
    starts = np.flatnonzero(np.diff(at, prepend=-2) > 1)
    places = at - np.repeat(at[starts], np.diff(starts, append=len(at)))
    return np.add.reduceat(codes[at] * _POWERS[places % len(_POWERS)], starts), rows[at[starts]]


def count(texts: Sequence[str], entry: NgramEntry) -> Counts:
    """1 + log of the number of times that each bucket's character and word n-grams occur in each text."""
    joined = " " + "  ".join(texts) + " "
    codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32).astype(np.uint64)
    owners = np.repeat(np.arange(len(texts), dtype=np.uint64) << np.uint64(entry.bits), [len(t) + 2 for t in texts])
    keys = [np.empty(0, np.uint64)]
    for (units, rows), step, (low, high) in (
        ((codes, owners), _STEP, entry.chars),
        (_words(codes, owners), _WORD_STEP, (1, entry.words)),
    ):
        hashes = units
        for n in range(1, min(high, len(units)) + 1):
            if n > 1:
                hashes = hashes[:-1] * step + units[n - 1 :]
            if n >= low:
                first = rows[: len(hashes)]
                keys.append((first | (hashes * _SPREAD) >> np.uint64(64 - entry.bits))[first == rows[n - 1 :]])
    narrow = np.uint32 if len(texts) << entry.bits <= 2**32 else np.uint64  # 32 bits sort twice as fast
    unique, times = np.unique(np.concatenate(keys).astype(narrow), return_counts=True)
    unique = unique.astype(np.intp)
    return Counts(unique >> entry.bits, unique & (2**entry.bits - 1), 1 + np.log(times))


def weigh(counts: Counts, idf: np.ndarray) -> np.ndarray:
    """TF-IDF values, with each text scaled to length 1."""
    values = counts.values * idf[counts.buckets]
    return values / np.sqrt(np.maximum(np.bincount(counts.rows, values * values), 1e-12))[counts.rows]


class NgramModel:
    """The stored table's first row is the IDF. Each other row is one class's weights against the first class."""

    def __init__(self, entry: NgramEntry, tensors: dict[str, np.ndarray]) -> None:
        self.entry, self.bias = entry, tensors["bias"]
        self.idf, *self.weights = restore(tensors["table"], tensors["scale"])

    @classmethod
    def load(cls, folder: Folder, entry: NgramEntry) -> "NgramModel":
        return cls(entry, load_file(folder.file(entry.weights)))

    def outputs(self, segments: Sequence[Segment]) -> np.ndarray:
        return self.of_texts([segment.text(self.entry.preprocess) for segment in segments])

    def of_texts(self, texts: Sequence[str]) -> np.ndarray:
        logits = np.zeros((len(texts), 1 + len(self.weights)))
        for start in range(0, len(texts), _SLICE):
            part = logits[start : start + _SLICE]
            counts = count(texts[start : start + _SLICE], self.entry)
            values = weigh(counts, self.idf)
            for column, (weights, bias) in enumerate(zip(self.weights, self.bias, strict=True), 1):
                part[:, column] = np.bincount(counts.rows, values * weights[counts.buckets], len(part)) + bias
        return logits
