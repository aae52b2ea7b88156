"""The contents of an ensemble's manifest.json. docs/internals.md describes the folder."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from msgspec import Meta, Struct

from hptclassify.text.preprocess import Preprocess
from hptclassify.text.scripts import LATIN

FORMAT = 2
MANIFEST = "manifest.json"

Pooling = Literal["mean", "first", "layers"]
Platt = tuple[float, float]  # slope and intercept, on log-odds
Probability = Annotated[float, Meta(ge=0, le=1)]
Window = Annotated[int, Meta(ge=100)]
Tokens = Annotated[int, Meta(ge=1)]


class NgramEntry(Struct, tag_field="kind", tag="linear"):
    preprocess: Preprocess
    weights: str
    chars: tuple[int, int]
    words: int
    bits: int


class GraftEntry(Struct):
    """Tamil tokens that follow an English encoder's own."""

    langs: tuple[str, ...]  # those whose words are spelt by their sounds before they are tokenised
    vectors: str


class TransformerEntry(Struct, tag_field="kind", tag="transformer"):
    preprocess: Preprocess
    base: str
    config: dict[str, Any]
    pooling: Pooling
    max_tokens: Tokens
    tokenizer: str
    graph: str
    weights: str
    vectors: str | None = None  # None: `weights` holds adapters, and the rest comes from `base`
    base_checksum: int | None = None
    base_revision: str | None = None
    graft: GraftEntry | None = None


class FrozenEntry(Struct, tag_field="kind", tag="frozen"):
    preprocess: Preprocess
    base: str
    hostile: tuple[str, ...]
    harmless: tuple[str, ...]
    max_tokens: Tokens


Entry = NgramEntry | TransformerEntry | FrozenEntry


class Voter(Struct):
    """A member's place in one vote."""

    member: str
    weight: Annotated[float, Meta(ge=0)]  # its recall of the homophobic class on the dev data
    offsets: tuple[float, float, float]  # added to its logits
    calibration: Platt  # of the mean probability of the voters up to this one
    clears: Probability = 0.0  # a comment whose mean probability is below this needs no more voters


class ScreenEntry(Struct):
    reads: str  # the member whose tokens and word vectors it uses
    graph: str
    weights: str
    calibration: Platt
    clears: Probability


class Track(Struct):
    """How one language is judged by the text alone. `on_topic` is the same under a post about LGBT+ people."""

    voters: Annotated[list[Voter], Meta(min_length=1)] = msgspec.field(name="seats")
    forest: str | None = None
    screen: ScreenEntry | None = None
    long_comment_score: Probability = 0.12  # below this, a flagged window among many is taken for chance
    on_topic: "Track | None" = None

    @property
    def weights(self) -> np.ndarray:
        return np.array([voter.weight for voter in self.voters])


class CorrectionsEntry(Struct):
    """What one run of `adapt` learnt."""

    exact: str  # hashes of the corrected comments, and their labels
    similar: dict[str, str]  # for each language, the model that moves similar comments


class Manifest(Struct, kw_only=True):
    format: int = FORMAT
    name: str
    description: str = ""
    window: Window
    members: dict[str, Entry]
    tracks: dict[str, Track]
    scripts: dict[str, str]  # each language's script, by the first word of its letters' Unicode names
    router: NgramEntry | None = None  # chooses among `routed`
    identifier: NgramEntry | None = None  # tells these languages from others that are written in Latin letters
    corrections: list[CorrectionsEntry] = []
    checksums: dict[str, int] = {}  # CRC-32 of each file
    provenance: dict[str, Any] = {}

    @property
    def routed(self) -> list[str]:
        """The languages that share their script with another, in the order of the router's classes."""
        scripts = list(self.scripts.values())
        return sorted(lang for lang, script in self.scripts.items() if scripts.count(script) > 1)

    def votes(self) -> list[tuple[str, bool, Track]]:
        """Each language's track for the text alone, and then its track for comments on topic if it has one."""
        both = ((lang, ((False, track), (True, track.on_topic))) for lang, track in self.tracks.items())
        return [(lang, on_topic, track) for lang, pair in both for on_topic, track in pair if track]

    @property
    def two_answers(self) -> bool:
        return any(track.on_topic for track in self.tracks.values())


class _Version(Struct):
    format: int


class _Format1(Struct):
    tracks: dict[str, dict[str, Any]]
    long_comment_score: float = 0.12


def stored_format(content: bytes) -> int:
    return msgspec.json.decode(content, type=_Version).format


def decode(content: bytes) -> Manifest:
    """Format 1 had three fixed languages, and one bar for long comments in all of them."""
    stored = msgspec.json.decode(content)
    if stored_format(content) == 1:
        old = msgspec.convert(stored, _Format1)
        stored["scripts"] = {lang: "Tamil" if lang == "ta" else LATIN for lang in old.tracks}
        stored["tracks"] = {
            lang: track | {"long_comment_score": old.long_comment_score} for lang, track in old.tracks.items()
        }
    manifest = msgspec.convert(stored, Manifest)
    if not manifest.tracks or manifest.tracks.keys() != manifest.scripts.keys():
        raise msgspec.ValidationError("it needs a track and a script for each language, and at least one language")
    return manifest
