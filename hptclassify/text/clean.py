"""A comment as a person would read it, in one spelling. Every pattern here takes linear time."""

import re

from hptclassify.text.emojis import emoji_to_words
from hptclassify.text.letters import plain_letters
from hptclassify.text.markup import visible

URL = re.compile(r"(?:https?://|\bwww\.)[!#-'*-;=?-Z_a-z~]*+", re.IGNORECASE)
MENTION = re.compile(r"@(?<![\w@]@)\w++(?:[.@-]\w++)*+", re.ASCII)
_MENTIONS = re.compile(r"@user(?: @user)++")
_LEET = re.compile(r"[013457@$](?<=[a-z].)[013457@$]?(?=[a-z])")
_UNLEET = str.maketrans("013457@$", "oieastas")
_SPACED = re.compile(r"(?<![\w'])[a-z]([ ._*-])[a-z](?:\1[a-z](?![a-z0-9']|(?!\1)[._*-][a-z]))++")
_TEXT_SPEAK = frozenset("abcimnruy ")  # "y r u" is three words
_STRETCHED = re.compile(r"([a-z])\1\1++|([!-/:-@\[-`{-~])\2++")
_SPLIT_VOWELS = {"\u0bc6\u0bbe": "\u0bca", "\u0bc7\u0bbe": "\u0bcb", "\u0bc6\u0bd7": "\u0bcc"}


def _join_letters(match: re.Match[str]) -> str:
    return match[0] if _TEXT_SPEAK.issuperset(match[0]) else match[0][::2]


def clean(text: str) -> str:
    """Lower-case visible text, with emoji as words, URLs as `http`, mentions as `@user` and spelling tricks undone."""
    text = plain_letters(emoji_to_words(visible(text))).lower()
    if not text.isascii():
        for parts, vowel in _SPLIT_VOWELS.items():  # Tamil keyboards type these vowel signs in either form
            text = text.replace(parts, vowel)
    if "://" in text or "www." in text:
        text = URL.sub(" http ", text)
    if "@" in text:
        text = _MENTIONS.sub("@user", " ".join(MENTION.sub("@user", text).split()))
    text = _LEET.sub(lambda digits: digits[0].translate(_UNLEET), text)
    text = _SPACED.sub(_join_letters, text)
    text = _STRETCHED.sub(lambda run: run[2] or run[1] * 2, text)
    return " ".join(text.split())
