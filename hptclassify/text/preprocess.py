"""The preprocessing that a member may name. Training and labelling both reach it through `Segment.text`."""

from collections.abc import Callable
from typing import Literal

from hptclassify.text import papers
from hptclassify.text.romanise import romanise

Preprocess = Literal["clean", "romanise", "raw", "nozza", "sammaan"]

FROM_CLEANED: dict[Preprocess, Callable[[str], str]] = {"clean": str, "romanise": romanise}
FROM_RAW: dict[Preprocess, Callable[[str], str]] = {"raw": papers.raw, "nozza": papers.nozza, "sammaan": papers.sammaan}
