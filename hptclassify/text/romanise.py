"""One phonetic spelling for Tamil in either script, so that the two Tamil tracks share their data and their tokens."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

_CONSONANTS = "கஙசஞடணதநபமயரலவழளறனஜஷஸஹஶ"
_VOWELS, _SIGNS = "அஆஇஈஉஊஎஏஐஒஓஔ", "்ாிீுூெேைொோௌ"
_DIGRAPHS = {"zh": "l", "th": "t", "dh": "t", "ch": "s", "sh": "s", "ee": "i", "oo": "u"}
_UNVOICED = str.maketrans("gdbjzwcq", "ktpssvkk")  # Tamil spelling does not mark voicing
_DOUBLED = re.compile(r"([a-z])\1+")
_WORD = re.compile("[a-z]+|[\u0b80-\u0bff]+")


class Spelling:
    """Writes Tamil script in Latin letters, given the sounds of its consonants and vowels in alphabetical order."""

    def __init__(self, consonants: Sequence[str], vowels: Sequence[str]) -> None:
        # A consonant carries an "a" (written \1 here) unless a sign (led by \2) follows it.
        self.table = str.maketrans(
            {letter: sound + "\1" for letter, sound in zip(_CONSONANTS, consonants, strict=True)}
            | {sign: "\2" + sound for sign, sound in zip(_SIGNS, ["", *vowels[1:]], strict=True)}
            | dict(zip(_VOWELS, vowels, strict=True))
        )

    def __call__(self, text: str) -> str:
        return text.translate(self.table).replace("\1\2", "").replace("\1", "a").replace("\2", "")


_PHONETIC = Spelling("knsntntnpmyrlvllrnssshs", [*"aaiiuuee", "ai", "o", "o", "au"])


def romanise(cleaned: str) -> str:
    for spelling, sound in _DIGRAPHS.items():
        cleaned = cleaned.replace(spelling, sound)
    return _DOUBLED.sub(r"\1", _PHONETIC(cleaned.translate(_UNVOICED)))


def sounds(word: str) -> str:
    """A Tamil word as a grafted vocabulary spells it: phonetically, and in capitals to keep it apart from English."""
    return romanise(word).replace("ஃ", "").upper()


def respeller(is_english: Callable[[str], bool]) -> Callable[[str], str]:
    """A function that spells the Tamil words of a cleaned text by their sounds, and leaves the English ones."""

    @lru_cache(2**15)
    def respelt(word: str) -> str:
        english = word.isascii() and (is_english(word) or (len(word) > 5 and is_english(word.removesuffix("s"))))
        return word if english else sounds(word)

    return lambda cleaned: _WORD.sub(lambda word: respelt(word[0]), cleaned)
