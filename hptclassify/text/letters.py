"""Fold disguised letters to the ones that a reader sees, and leave other scripts and their vowel signs alone."""

import re
import unicodedata
from functools import cache

from anyascii import anyascii

# Accents, strike-throughs, variation selectors and blank fillers. Marks that belong to a script are not here.
DECORATION = (
    "[\u0300-\u036f\u0483-\u0489\u115f\u1160\u17b4\u17b5\u180b-\u180f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff"
    "\u3164\ufe00-\ufe0f\ufe20-\ufe2f\uffa0\ufffc\ufffd\U000e0100-\U000e01ef]"
)
_DECORATION = re.compile(DECORATION)
# Greek, Cyrillic, Armenian, Cherokee and Lisu: the alphabets with letters that pass for Latin ones.
_BORROWED = re.compile("[\u0370-\u058f\u13a0-\u13ff\ua4d0-\ua4ff\uab70-\uabbf]")
_ENCLOSED = re.compile(r"(?:REGIONAL INDICATOR SYMBOL|.+ LATIN \w+) LETTER [A-Z]")
_LATIN = re.compile("[a-zA-Z]")
_MIXED = re.compile(f"[a-zA-Z]{_BORROWED.pattern}|{_BORROWED.pattern}[a-zA-Z]")


def _fold(char: str) -> str:
    category, name = unicodedata.category(char), unicodedata.name(char, "")
    if char.isspace() or char == "\u2800":
        return " "
    if category in ("Cc", "Cf", "Cs", "Co") or _DECORATION.match(char):
        return ""
    if _ENCLOSED.fullmatch(name):
        return name[-1]
    if "LATIN" in name or category[0] == "P":
        return anyascii(char)
    plain = unicodedata.normalize("NFKC", char)
    return char if plain == char else plain.translate(_FOLDED)


class _Folded(dict[int, str]):
    """A table for str.translate that fills itself."""

    def __missing__(self, code: int) -> str:
        if len(self) > 20_000:
            self.clear()
        folded = self[code] = _fold(chr(code))
        return folded


_FOLDED = _Folded()


@cache
def _lookalike(char: str) -> str:
    """The Latin letter that Unicode's confusables list gives for a borrowed one, else the letter itself."""
    from confusable_homoglyphs.confusables import confusables_data

    twins = [twin["c"] for form in (char, char.upper()) for twin in confusables_data.get(form, ())]
    letter = next((twin for twin in twins if _LATIN.fullmatch(twin)), char)
    return "i" if letter == "l" and char != "ӏ" else letter  # the list files capital I under l


def _unmask(text: str) -> str:
    """Fold borrowed letters in text that is Latin at heart: mostly Latin, or with both alphabets inside one word."""
    if _MIXED.search(text) or len(_LATIN.findall(text)) > len(_BORROWED.findall(text)):
        return _BORROWED.sub(lambda letter: _lookalike(letter[0]), text)
    return text


def plain_letters(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    text = text.translate(_FOLDED)
    return _unmask(text) if _BORROWED.search(text) else text
