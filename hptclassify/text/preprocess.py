"""The preprocessing that a member may name. Training and labelling both call it from here."""

from collections.abc import Callable
from typing import Literal

from hptclassify.text import papers
from hptclassify.text.clean import clean
from hptclassify.text.romanise import romanise

Preprocess = Literal["clean", "romanise", "raw", "nozza", "sammaan"]

PREPROCESS: dict[Preprocess, Callable[[str], str]] = {
    "clean": clean,
    "romanise": romanise,
    "raw": papers.raw,
    "nozza": papers.nozza,
    "sammaan": papers.sammaan,
}
