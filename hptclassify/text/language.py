"""Which script a text is in, and whether it is in a language that no member knows."""

import re
from typing import NamedTuple

import pycld2

from hptclassify.text.clean import clean
from hptclassify.text.emojis import without_emoji
from hptclassify.text.letters import TAMIL
from hptclassify.text.markup import visible

_PLACEHOLDER = re.compile(r"@user|\bhttp\b")
_LATIN = re.compile("[a-z]+")
_ACCENTED = re.compile("[à-öø-ɏḀ-ỿ]")
_WORD = re.compile(r"[^\W\d_]+")
_TAMIL = re.compile(f"[{TAMIL}]+")
_OTHER = re.compile(rf"[^\W\d_a-z{TAMIL}]+")

# The words and the score from which CLD2 is believed. It has no romanised Tamil, and files that and English slang
# under the second group, under Danish above all, and under rare languages that are not listed here.
_BELIEVED = (
    dict.fromkeys(("ca", "de", "fr", "hu", "nl", "pl", "pt", "ro", "tr", "vi"), (4, 450))
    | dict.fromkeys(("af", "az", "cs", "et", "fi", "hr", "id", "it", "lt", "lv", "ms", "no"), (6, 650))
    | dict.fromkeys(("sk", "sl", "sq", "sr", "sv", "sw", "tl"), (6, 650))
    | {"es": (4, 300), "da": (6, 1000)}
)


class Letters(NamedTuple):
    latin: int
    tamil: int
    other: int


def written_words(raw: str, cleaned: str) -> str:
    """The cleaned text without the English words that cleaning adds for emoji, mentions and URLs."""
    if not raw.isascii() or "&#" in raw:
        shown = visible(raw)
        if (bare := without_emoji(shown)) != shown:
            cleaned = clean(bare)
    return _PLACEHOLDER.sub("", cleaned) if "@" in cleaned or "http" in cleaned else cleaned


def count_letters(words: str) -> Letters:
    return Letters(*(sum(map(len, script.findall(words))) for script in (_LATIN, _TAMIL, _OTHER)))


def _identified(text: str) -> bool:
    reliable, _, ((_, code, percent, score), *_) = pycld2.detect(text, isPlainText=True)
    if not reliable or percent < 90 or code not in _BELIEVED:
        return False
    fewest_words, lowest_score = _BELIEVED[code]
    return score >= lowest_score and len(_WORD.findall(text)) >= fewest_words


def is_foreign(words: str, raw: str) -> bool:
    """Whether text in Latin letters is confidently in another language from end to end.

    Cleaning drops accents, without which Vietnamese and others are hard to know, so `raw` is tried too.
    """
    if _identified(words.encode("ascii", "ignore").decode()):
        return True
    return not raw.isascii() and bool(_ACCENTED.search(raw)) and _identified(" ".join(_WORD.findall(visible(raw))))
