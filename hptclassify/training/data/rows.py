"""A training row."""

import unicodedata
from typing import NamedTuple

from hptclassify.labels import NONE


class _Kept(dict[int, int | None]):
    """A table for str.translate that keeps the letters, marks, digits and emoji of every script."""

    def __missing__(self, code: int) -> int | None:
        category = unicodedata.category(chr(code))
        kept = self[code] = code if category[0] in "LMN" or category == "So" else None
        return kept


_KEPT = _Kept()


def text_key(text: str) -> str:
    """Equal for copies of a comment that differ in case, spacing or punctuation."""
    return text.lower().translate(_KEPT)


class Row(NamedTuple):
    """`alone`, `on_topic` and `about` are the probabilities that a stance member should give, or None if unknown."""

    text: str
    label: int  # an index into GOLD_LABELS: the row's class under whichever question it is hostile
    kind: str  # hostile, lgbt_benign, other_hate or benign
    alone: float | None
    on_topic: float | None
    about: float | None
    source: str = ""
    lang: str = "en"

    @classmethod
    def of(cls, text: str, label: int, kind: str = "lgbt_benign") -> "Row":
        """A row with one plain label. Text that does not name LGBT+ people may yet be hostile under a post on them."""
        if label != NONE:
            return cls(text, label, "hostile", 1.0, 1.0, 1.0)
        return (
            cls(text, label, kind, 0.0, 0.0, 1.0) if kind == "lgbt_benign" else cls(text, label, kind, 0.0, None, 0.0)
        )

    @property
    def hostile(self) -> bool:
        """By the text alone."""
        return (self.alone or 0) > 0.5

    def gold(self, on_topic: bool) -> int | None:
        """The label under one of the two questions, if it is known."""
        probability = self.on_topic if on_topic else self.alone
        return None if probability is None else self.label if probability > 0.5 else NONE
