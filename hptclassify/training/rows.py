"""A training row."""

import re
from typing import NamedTuple

from hptclassify.labels import NONE, Lang

_NOT_LETTERS = re.compile(r"[^a-z0-9\u0b80-\u0bff\U0001f000-\U0001faff]+")


class Row(NamedTuple):
    text: str
    label: int  # an index into GOLD_LABELS, or UNLABELLED
    kind: str  # hostile, lgbt_benign, other_hate or benign
    source: str = ""
    lang: Lang = "en"

    @property
    def hostile(self) -> bool:
        return self.label > NONE

    @property
    def key(self) -> str:
        """Equal for copies of a comment that differ in case, spacing or punctuation."""
        return _NOT_LETTERS.sub("", self.text.lower())


UNLABELLED = -1
