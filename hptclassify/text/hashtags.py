"""Hashtags to words."""

import re
from functools import lru_cache

_HASHTAG = re.compile(r"#(?<![\w#]#)([\w']++)")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|_++")
_UNSPACED = re.compile(r"[a-z]{9,280}")  # shorter tags are nearly always one word
_SENTENCE = 3  # words, from which a tag says something and does not just name a topic
_WORD_LENGTH = 2.5  # a split into shorter words than this, on average, is of a name or of another language


@lru_cache(maxsize=4096)
def _spaced(letters: str) -> str:
    import wordninja

    words = wordninja.split(letters)
    return " ".join(words) if len(letters) >= _WORD_LENGTH * len(words) else letters


def _words(hashtag: re.Match[str]) -> str:
    words = _WORD_START.sub(" ", hashtag[1]).lower()
    words = words if " " in words else _UNSPACED.sub(lambda run: _spaced(run[0]), words)
    return f" {words}" if words.count(" ") >= _SENTENCE - 1 else f" #{words}"


def hashtags_to_words(text: str) -> str:
    """`#LoveIsLove`, `#love_is_love` and `#loveislove` all become `love is love`. A shorter tag keeps its `#`."""
    return _HASHTAG.sub(_words, text) if "#" in text else text
