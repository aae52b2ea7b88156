"""Emoji to words."""

import re
import unicodedata
from functools import lru_cache

from hptclassify.threads import Lock

# Enclosed letters and flags' regional indicators, which people also spell words with.
_LETTER_LIKE = "\u2460-\u24ff\U0001f100-\U0001f1ff"
PICTURES = (
    "\u203c\u2049\u2139\u2190-\u245f\u2500-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001f0ff\U0001f200-\U0001faff"
)
_STRUCK_OUT = "\u20e0"
JOINERS = f"\u200d\ufe0f{_STRUCK_OUT}\U000e0020-\U000e007f"
# Only these runs go to the emoji library, which is slow on plain text.
_RUN = re.compile(f"[{PICTURES}{_LETTER_LIKE}][{PICTURES}{_LETTER_LIKE}{JOINERS}]{{0,63}}")
_NAME = re.compile("\0([^\0]*)\0")
_BETWEEN_WORDS = re.compile(r"[^\0\s]\s*+(?:\0\s*+)++(?=[^\0\s])")
_MOST_NAMES = 8  # more would say little that is new, and would crowd out the words
_DECORATED = 0.6  # the share of the gaps between words that must hold emoji for them to be decoration

LIBRARY = Lock()  # it builds its search tree on first use, and other threads would read half of it


@lru_cache(maxsize=8192)
def _marked(run: str) -> str:
    """The run with each emoji replaced by its name between two NULs."""

    def name(symbol: str, data: dict[str, str]) -> str:
        if "LATIN" in unicodedata.name(symbol[0], ""):  # 🅰 and its kin stand in for letters
            return symbol
        return "\0" + data["en"].strip(":").replace("_", " ") + "\0"

    with LIBRARY:
        import emoji

        return emoji.replace_emoji(run, name).replace(_STRUCK_OUT, "\0prohibited\0")


def _split(text: str) -> list[str]:
    """Stretches of text, with an emoji's name between each and the next."""
    if text.isascii() or not _RUN.search(text):
        return [text]
    text = text.replace("\0", "").replace(" " + _STRUCK_OUT, _STRUCK_OUT)
    return _NAME.split(_RUN.sub(lambda run: _marked(run[0]), text))


def emoji_to_words(text: str) -> str:
    """Name each distinct emoji once, where it first stands. A struck-out one gains "prohibited".

    Emoji that stand between most of the words are decoration, and are named at the end so that the sentence reads on.
    """
    parts = _split(text)
    if len(parts) == 1:
        return parts[0]
    names = list(dict.fromkeys(parts[1::2]))[:_MOST_NAMES]
    bare = " ".join(parts[::2])
    if len(_BETWEEN_WORDS.findall("\0".join(parts[::2]))) >= max(2, _DECORATED * (len(bare.split()) - 1)):
        return " ".join([bare, *names])
    unsaid = {name: name for name in names}
    parts[1::2] = [unsaid.pop(name, "") for name in parts[1::2]]
    return " ".join(parts)


def without_emoji(text: str) -> str:
    return " ".join(_split(text)[::2])
