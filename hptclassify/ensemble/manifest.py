"""The contents of an ensemble's manifest.json. docs/format.md describes the folder."""

from typing import Any, Literal

import numpy as np
from msgspec import Struct

from hptclassify.labels import Lang
from hptclassify.text.preprocess import Preprocess

FORMAT = 1
MANIFEST = "manifest.json"
LONG_COMMENT_SCORE = 0.12

Pooling = Literal["mean", "first", "layers"]
Platt = tuple[float, float]  # slope and intercept, on log-odds


class NgramEntry(Struct, tag_field="kind", tag="linear"):
    preprocess: Preprocess
    weights: str
    chars: tuple[int, int]
    words: int
    bits: int


class TransformerEntry(Struct, tag_field="kind", tag="transformer"):
    preprocess: Preprocess
    base: str
    config: dict[str, Any]
    pooling: Pooling
    max_tokens: int
    tokenizer: str
    graph: str
    weights: str
    vectors: str | None = None  # None: `weights` holds adapters, and the rest comes from `base`
    base_checksum: int | None = None


class FrozenEntry(Struct, tag_field="kind", tag="frozen"):
    preprocess: Preprocess
    base: str
    hostile: tuple[str, ...]
    harmless: tuple[str, ...]
    max_tokens: int


Entry = NgramEntry | TransformerEntry | FrozenEntry


class Seat(Struct):
    """A member's place in one language's vote."""

    member: str
    weight: float  # its recall of the homophobic class on the dev data
    offsets: tuple[float, float, float]  # added to its logits
    calibration: Platt  # of the mean probability of the seats up to this one
    clears: float = 0.0  # a comment whose mean probability is below this needs no more seats


class ScreenEntry(Struct):
    reads: str  # the member whose tokens and word vectors it uses
    graph: str
    weights: str
    calibration: Platt
    clears: float


class Track(Struct):
    seats: list[Seat]
    forest: str | None = None
    screen: ScreenEntry | None = None

    @property
    def weights(self) -> np.ndarray:
        return np.array([seat.weight for seat in self.seats])


class Manifest(Struct, kw_only=True):
    format: int = FORMAT
    name: str
    description: str = ""
    window: int
    long_comment_score: float = LONG_COMMENT_SCORE  # below this, a flagged window among many is taken for chance
    members: dict[str, Entry]
    tracks: dict[Lang, Track]
    router: NgramEntry | None = None
    checksums: dict[str, int] = {}  # CRC-32 of each file
    provenance: dict[str, Any] = {}
