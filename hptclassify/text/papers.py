"""Preprocessing as the two LT-EDI 2022 systems describe it."""

import re
import unicodedata

from hptclassify.text import emojis
from hptclassify.text.clean import MENTION, URL

_SURROGATE = re.compile("[\ud800-\udfff]")
_EMOTICON = re.compile(r"(?<!\w)(?:[:;=][-o'^]?[)(\]\[dp/\\|*]|<3|\^_*\^|xd)(?!\w)")


def raw(text: str) -> str:
    """The text unchanged, but for lone surrogates, which no tokenizer accepts."""
    return _SURROGATE.sub("", text)


def sammaan(text: str) -> str:
    """Emoji become their descriptions, and nothing else changes (Upadhyay, Srivatsa and Mamidi 2022)."""
    with emojis.LIBRARY:
        import emoji

        return emoji.replace_emoji(raw(text), lambda _, data: f" {data['en'].strip(':').replace('_', ' ')} ")


def nozza(text: str) -> str:
    """Lower case, placeholders, emoji descriptions, and no numbers or punctuation (Nozza 2022).

    The paper lists the removal first, which would leave no URL, mention or emoticon to find.
    """
    text = raw(text).lower()
    for pattern, tag in ((URL, "URL"), (MENTION, "USER"), (_EMOTICON, "EMOTICON")):
        text = pattern.sub(f" \0{tag} ", text)
    text = sammaan(text)
    words = "".join(" " if unicodedata.category(char)[0] in "NPS" else char for char in text).lower().split()
    return " ".join(f"<{word[1:]}>" if word[0] == "\0" else word for word in words)
