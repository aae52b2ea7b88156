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
_TAMIL = re.compile(f"[{TAMIL}]+")
_OTHER = re.compile(rf"[^\W\d_a-z{TAMIL}]+")

# CLD2 has no romanised Tamil, and files it and English slang under rarer languages. It is believed about these.
_FOREIGN = frozenset(
    ["af", "az", "ca", "ceb", "cs", "cy", "da", "de", "es", "et", "eu", "fi", "fr", "hr", "hu", "id", "is", "it", "lt", "lv", "ms", "nl", "no", "pl", "pt", "ro", "sk", "sl", "sq", "sr", "sv", "sw", "tl", "tr", "vi"]
)
_FEWEST_WORDS = 4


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


def is_foreign(words: str) -> bool:
    """Whether text in Latin letters is confidently in another language from end to end."""
    if words.count(" ") < _FEWEST_WORDS - 1:
        return False
    reliable, _, ((_, code, percent, _), *_) = pycld2.detect(words.encode("ascii", "ignore"), isPlainText=True)
    return reliable and code in _FOREIGN and percent >= 90
