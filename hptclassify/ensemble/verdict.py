"""What is asked of an ensemble, and what it answers."""

from typing import Any, NamedTuple

from msgspec import Struct

from hptclassify.errors import UsageError
from hptclassify.labels import LABELS, NONE, VOTES, Vote

DIGITS = 4  # of a score


class Policy(Struct, frozen=True):
    vote: Vote = "weighted"
    threshold: float | None = None
    details: bool = False
    screen: bool = True
    rough: bool = False  # stop at the first transformer's vote, which is several times as fast
    least_score: float = 0.0  # give up on a segment, as harmless, once no later votes could bring it to this score

    def __post_init__(self) -> None:
        if self.vote not in VOTES:
            raise UsageError(f"vote must be one of {', '.join(VOTES)}, not {self.vote!r}")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise UsageError(f"threshold must be between 0 and 1, not {self.threshold}")


class Judgement(NamedTuple):
    """The vote on a segment or a comment, before any threshold."""

    lang: str
    flagged: bool
    score: float
    hostile_class: int  # the label that it has if it is flagged
    details: dict[str, Any] | None = None


class Verdict(Struct, frozen=True, omit_defaults=True, repr_omit_defaults=True):
    """The `hpt` object of a record. `label` is None when no model judged the text, and `skipped` then says why."""

    label: str | None
    score: float | None = None
    lang: str | None = None
    skipped: str | None = None
    probabilities: dict[str, float] | None = None
    votes: dict[str, str] | None = None
    weights: dict[str, float] | None = None
    on_topic: bool = False
    words: tuple[str, ...] | None = None
    model: str | None = None

    @property
    def flagged(self) -> bool:
        return self.label not in (None, LABELS[NONE])
