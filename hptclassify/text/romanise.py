"""One phonetic spelling for Tamil in either script, so that the two Tamil tracks can share their data."""

import re

from hptclassify.text.clean import clean

_CONSONANTS = dict(zip("கஙசஞடணதநபமயரலவழளறனஜஷஸஹஶ", "knsntntnpmyrlvllrnssshs", strict=True))
_VOWELS = dict(zip("அஆஇஈஉஊஎஏஐஒஓஔ", [*"aaiiuuee", "ai", "o", "o", "au"], strict=True))
_SIGNS = dict(zip("ாிீுூெேைொோௌ்", [*"aiiuuee", "ai", "o", "o", "au", ""], strict=True))
# A consonant carries an "a" (written \1 here) unless a sign (led by \2) follows it.
_SCRIPT = str.maketrans(
    {letter: sound + "\1" for letter, sound in _CONSONANTS.items()}
    | {sign: "\2" + sound for sign, sound in _SIGNS.items()}
    | _VOWELS
)
_DIGRAPHS = {"zh": "l", "th": "t", "dh": "t", "ch": "s", "sh": "s", "ee": "i", "oo": "u"}
_UNVOICED = str.maketrans("gdbjzwcq", "ktpssvkk")  # Tamil spelling does not mark voicing
_DOUBLED = re.compile(r"([a-z])\1+")


def romanise(text: str) -> str:
    text = clean(text)
    for spelling, sound in _DIGRAPHS.items():
        text = text.replace(spelling, sound)
    text = text.translate(_UNVOICED).translate(_SCRIPT).replace("\1\2", "").replace("\1", "a").replace("\2", "")
    return _DOUBLED.sub(r"\1", text)
