"""Emoji to words."""

import re
import unicodedata
from functools import lru_cache
from itertools import groupby

# Only these runs go to the emoji library, which is slow on plain text. Joiners and selectors never start one.
_SYMBOL = "\u203c\u2049\u2139\u2190-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_RUN = re.compile(f"[{_SYMBOL}][{_SYMBOL}\u200d\ufe0f\u20e0\U000e0020-\U000e007f]{{0,63}}")
_STRUCK_OUT = "\u20e0"


@lru_cache(maxsize=8192)
def _describe(run: str) -> str:
    import emoji

    def words(symbol: str, data: dict[str, str]) -> str:
        if "LATIN" in unicodedata.name(symbol[0], ""):  # 🅰 and its kin stand in for letters
            return symbol
        return "\0 " + data["en"].strip(":").replace("_", " ") + " \0"

    named = emoji.replace_emoji(run, words).replace(_STRUCK_OUT, "\0 prohibited \0")
    return "".join(part for part, _ in groupby(filter(None, named.split("\0"))))


def emoji_to_words(text: str) -> str:
    """Replace each emoji by its English name. A repeat is named once, and a struck-out one gains "prohibited"."""
    if text.isascii():
        return text
    return _RUN.sub(lambda run: _describe(run[0]), text.replace(" " + _STRUCK_OUT, _STRUCK_OUT))


def without_emoji(text: str) -> str:
    return text if text.isascii() else _RUN.sub(_letters_only, text)


def _letters_only(run: re.Match[str]) -> str:
    return run[0] if _describe(run[0]) == run[0] else " "
