"""Which scripts a text is written in."""

import unicodedata
from collections import Counter
from functools import lru_cache

LATIN = "Latin"


@lru_cache(maxsize=20_000)
def script_of(char: str) -> str:
    """The first word of a letter's Unicode name, such as Latin or Tamil. Anything but a letter has no script."""
    return unicodedata.name(char, "Unknown").split()[0].title() if unicodedata.category(char)[0] in "LM" else ""


def letters_by_script(text: str) -> Counter[str]:
    counts = Counter(map(script_of, text))
    del counts[""]
    return counts


def main_script(text: str) -> str:
    return max((counts := letters_by_script(text)), key=counts.__getitem__, default=LATIN)
