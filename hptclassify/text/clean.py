"""A comment as a person would read it, in one spelling. Every pattern here takes linear time."""

import re
import unicodedata

from hptclassify.text.emojis import emoji_to_words, without_emoji
from hptclassify.text.hashtags import hashtags_to_words
from hptclassify.text.letters import plain_letters
from hptclassify.text.markup import visible

_IN_URL = "[!#-'*-;=?-Z_a-z~]"
URL = re.compile(rf"(?:https?://|\bwww\.){_IN_URL}*+", re.IGNORECASE)
# With no scheme, a link needs a path or one of the commonest endings: people also write "sick.go away" and "him.me".
_LINK_END = re.compile(r"\.(?:[a-z]{2,6}/|(?:com|org|net|edu|gov)\b)")
_BARE_URL = re.compile(
    rf"(?<![\w.@-])(?:[A-Za-z0-9-]++\.){{1,5}}(?:(?:com|org|net|edu|gov)\b(?:/{_IN_URL}*+)?"
    rf"|(?!he/|it/|my/|no/|or/|us/)(?:[a-z]{{2}}|app|blog|dev|info|link|news|site|social|wiki|xyz)/{_IN_URL}*+)"
)
MENTION = re.compile(r"@(?<![\w@]@)\w++(?:[.@-]\w++)*+", re.ASCII)
_MENTIONS = re.compile(r"@user(?: @user)++")
_LEET = re.compile(r"[013457@$](?<=[a-z].)[013457@$]?(?=[a-z])")
_UNLEET = str.maketrans("013457@$", "oieastas")
_SPACED = re.compile(r"(?<![\w'])[a-z]([ ._*-])[a-z](?:\1[a-z](?![a-z0-9']|(?!\1)[._*-][a-z]))++")
_TEXT_SPEAK = frozenset("abcimnruy ")  # "y r u" is three words
_STRETCHED = re.compile(r"([a-z])\1\1++|([!-/:-@\[-`{-~])\2++")
_PLACEHOLDER = re.compile(r"@user|\bhttp\b")


def _join_letters(match: re.Match[str]) -> str:
    return match[0] if _TEXT_SPEAK.issuperset(match[0]) else match[0][::2]


def without_links(text: str) -> str:
    if "://" in text or "ww." in text or "WW." in text:
        text = URL.sub(" http ", text)
    return _BARE_URL.sub(" http ", text) if _LINK_END.search(text) else text


def normalise(shown: str) -> str:
    """Visible text in lower case, with emoji and hashtags as words, `http`, `@user`, and spelling tricks undone."""
    text = hashtags_to_words(without_links(plain_letters(emoji_to_words(shown)))).lower()
    if not text.isascii():
        text = unicodedata.normalize("NFC", text)  # Tamil keyboards type some vowel signs in two parts
    if "@" in text:
        text = _MENTIONS.sub("@user", " ".join(MENTION.sub("@user", text).split()))
    text = _LEET.sub(lambda digits: digits[0].translate(_UNLEET), text)
    text = _SPACED.sub(_join_letters, text)
    text = _STRETCHED.sub(lambda run: run[2] or run[1] * 2, text)
    return " ".join(text.split())


def clean(text: str) -> str:
    return normalise(visible(text))


def written_words(shown: str, cleaned: str) -> str:
    """The cleaned text without the English words that cleaning adds for emoji, mentions and links."""
    if (bare := without_emoji(shown)) != shown:
        cleaned = normalise(bare)
    return " ".join(_PLACEHOLDER.sub("", cleaned).split()) if "@" in cleaned or "http" in cleaned else cleaned
