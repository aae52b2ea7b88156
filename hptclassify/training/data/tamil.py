"""Tamil training rows made from other rows, so that stance learnt in English carries over, in both scripts."""

import random
import re
from collections.abc import Iterator
from functools import cache

from hptclassify.text.romanise import Spelling
from hptclassify.training.data.rows import Row
from hptclassify.training.data.templates import shipped

_LONGEST = 110  # characters
_COVERED = 0.75  # the share of a row's words that the glossary must have
_KEPT_ENGLISH = 0.1  # the chance that a word stays in English all the same, as it does in real comments
_SPOKEN = 0.6  # the share of rows that get the endings of speech
_MUST = re.compile("(?<=[க-ஹ]) வேண்டும்")  # speech joins it to the infinitive before it
_CLAUSE = re.compile(r"[^.,!?;:\"]++|.", re.DOTALL)
_PLACES = ("words", "verbs", "endings")  # in the order of a Tamil clause

# How people type Tamil on a Latin keyboard: a stop is voiced inside a word unless it is doubled or bare.
_CONSONANTS = "k n s nj t n th n p m y r l v zh l r n j sh s h sh"
_VOWELS = ("a aa i ee u oo e e ai o o au", "a a i i u u e e ai o o au")
_SPELLINGS = [Spelling(_CONSONANTS.split(), vowels.split()) for vowels in _VOWELS]
_VOICED = re.compile(r"(?<=[aeiounm])(?:k|th|t|p)(?=[aeiou])")
_VOICES = {"k": "g", "th": "dh", "t": "d", "p": "b"}
TAMIL_WORD = re.compile("[\u0b80-\u0bff]+")


def _glossary() -> dict[str, tuple[int, list[str]]]:
    """Each English word or phrase, with its place in the clause and its Tamil forms."""
    table = shipped("glossary-ta.toml")
    entries = dict.fromkeys(table["dropped"].split(), (0, [""]))
    for place, name in enumerate(_PLACES):
        for line in filter(None, table[name].split("\n")):
            english, tamil = line.split(" = ")
            entries |= dict.fromkeys(english.split(","), (place, tamil.split(",")))
    return entries


def glosses() -> dict[str, tuple[str, bool]]:
    """Each Tamil word of the glossary, with its English and whether it is a noun or the like, which keeps its stem."""
    entries = reversed(_glossary().items())
    return {
        form: (english, not place)
        for english, (place, forms) in entries
        for form in forms
        if TAMIL_WORD.fullmatch(form)
    }


@cache
def _spoken_endings() -> list[tuple[str, list[str]]]:
    lines = (line.split(" = ") for line in shipped("glossary-ta.toml")["spoken"].split("\n") if line)
    return [(written, spoken.split(",")) for written, spoken in lines]


def spoken_forms(word: str) -> list[str]:
    """The word with the endings that speech, and so most comments, have in place of its written one."""
    for written, spoken in _spoken_endings():
        if word.endswith(written):
            return [word.removesuffix(written) + ending for ending in spoken]
    return []


def _as_spoken(text: str, rng: random.Random) -> str:
    text = _MUST.sub(lambda _: rng.choice(("ணும்", "ணும்", " வேணும்")), text)
    return TAMIL_WORD.sub(lambda word: rng.choice([word[0], *2 * spoken_forms(word[0])]), text)


def code_switch(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Put a short English row into Tamil word by word, with its verbs last. The grammar is poor; the stance is kept."""
    glossary = _glossary()
    phrases = sorted((phrase for phrase in glossary if " " in phrase), key=len, reverse=True)
    word = re.compile(rf"(?:{'|'.join(phrases)})\b|[\w']+|\S")

    def covered(text: str) -> bool:
        words = [found for found in word.findall(text.lower()) if found[0].isalpha()]
        return len(words) > 1 and sum(found in glossary for found in words) >= _COVERED * len(words)

    def translated(clause: re.Match[str]) -> str:
        entries = [(found, *glossary.get(found, (0, [found]))) for found in word.findall(clause[0])]
        entries.sort(key=lambda entry: entry[1])
        said = (found if rng.random() < _KEPT_ENGLISH else rng.choice(forms) for found, _, forms in entries)
        return " " * clause[0].startswith(" ") + " ".join(filter(None, said))

    fitting = [row for row in rows if len(row.text) < _LONGEST and covered(row.text)]
    for kind, share in (("hostile", 0.4), ("lgbt_benign", 0.35), ("other_hate", 0.17), ("benign", 0.08)):
        group = [row for row in fitting if row.kind == kind]
        for row in rng.choices(group, k=round(count * share)) if group else ():
            text = _CLAUSE.sub(translated, row.text.lower())
            yield row._replace(text=_as_spoken(text, rng) if rng.random() < _SPOKEN else text)


def _typed(text: str, spelling: Spelling, voiced: bool) -> str:
    def word(found: re.Match[str]) -> str:
        latin = spelling(found[0]).replace("ss", "ch")
        return (_VOICED.sub(lambda stop: _VOICES[stop[0]], latin) if voiced else latin).replace("thth", "th")

    return TAMIL_WORD.sub(word, text)


def transliterate(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Type a row that is in Tamil script in Latin letters, in one of the ways that people do."""
    fitting = [row for row in rows if TAMIL_WORD.search(row.text)]
    for row in rng.sample(fitting, min(count, len(fitting))):
        yield row._replace(text=_typed(row.text, rng.choice(_SPELLINGS), voiced=rng.random() < 0.6))
