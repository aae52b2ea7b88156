"""Training rows made from other rows. They exist only while training runs."""

import random
import re
from collections.abc import Callable, Iterator

from hptclassify.labels import ANTI_LGBT, HOMOPHOBIC, NONE, TRANSPHOBIC
from hptclassify.training.data.rows import Row
from hptclassify.training.data.tamil import code_switch, transliterate
from hptclassify.training.data.templates import fill, shipped

_SHORT = 200  # characters
_CLAIM = re.compile(r"([\w ]{3,30}?) (are|is|should) ([\w ]{3,50})[.!]?", re.IGNORECASE)
# A second clause, a negation or a slur would still be hostile after the verb is negated.
_NOT_SIMPLE = re.compile(
    r"\b(?:not?|never|nothing|and|but|so|if|why|how|what|because|that|i|fag\w*|trann\w+|dykes?)\b", re.I
)
_FIRST_PERSON = re.compile(r"\b(?:i|im|me|my|we|us|our|fellow)\b", re.IGNORECASE)


def _any_of(terms: list[str]) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(sorted(terms, key=len, reverse=True))})\b", re.IGNORECASE)


def _shuffled(rows: list[Row], rng: random.Random) -> list[Row]:
    return rng.sample(rows, len(rows))


def _brief(rows: list[Row]) -> list[Row]:
    """The rows that leave room for more words around them."""
    return [row for row in rows if len(row.text) < _SHORT * 0.6]


def _claims(rows: list[Row]) -> list[tuple[Row, re.Match[str]]]:
    """The hostile rows that say one simple thing of an LGBT+ group, as subject, verb and the rest."""
    lgbt = _any_of(shipped("terms.toml")["lgbt"])
    claims = [(row, match) for row in rows if row.hostile and (match := _CLAIM.fullmatch(row.text))]
    return [(row, match) for row, match in claims if lgbt.search(match[1]) and not _NOT_SIMPLE.search(row.text)]


def swap(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Put an LGBT+ group in the place of the one group that a row speaks of.

    Hate at that group becomes anti-LGBT+ and harmless talk stays harmless, so the term alone predicts nothing. A copy
    that names nobody ("these people") is hostile only under a post about LGBT+ people.
    """
    terms = shipped("terms.toml")
    tied, lgbt = _any_of(terms["tied"]), _any_of(terms["lgbt"])
    forms = terms["other"].keys()
    patterns = {group: {form: _any_of(terms[group][form]) for form in forms} for group in ("other", "gay")}
    made = 0
    for row in _shuffled(rows, rng):
        if len(row.text) > _SHORT or row.label > HOMOPHOBIC or made >= count:
            continue
        group = "gay" if row.kind in ("hostile", "lgbt_benign") else "other"
        marked, found = row.text, []
        for number, pattern in enumerate(patterns[group].values()):
            found += pattern.findall(marked)
            marked = pattern.sub(chr(number + 1), marked)
        if len({term.lower()[:3] for term in found}) != 1 or tied.search(marked) or lgbt.search(marked):
            continue
        hostile = row.kind in ("hostile", "other_hate")
        for target in ("trans",) if group == "gay" else ("gay", "trans"):
            text = marked.translate({n + 1: rng.choice(terms[target][form]) for n, form in enumerate(forms)})
            made += 1
            yield Row.of(text, NONE if not hostile else HOMOPHOBIC if target == "gay" else TRANSPHOBIC)
        if group == "other" and "\2" not in marked and "\3" not in marked:
            text = marked.replace("\1", rng.choice(terms["unnamed"]))
            yield Row(text, ANTI_LGBT if hostile else NONE, row.kind, 0.0, float(hostile), 0.0)


def quote(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Quote a row and take a stand on it. Quoting hate to object to it is harmless; agreeing with it is not."""
    frames = shipped("frames.toml")
    short = [row for row in rows if len(row.text) < _SHORT // 2]
    hostile = [row for row in short if row.hostile]
    for _ in range(count if hostile else 0):
        stance = rng.choices(("object", "agree", "agree harmlessly"), (5, 3, 1))[0]
        row = rng.choice(short if stance == "agree harmlessly" else hostile)
        opening, closing = rng.choice(frames["marks"])
        reaction = rng.choice(frames[stance.split()[0]])
        text = rng.choice(frames["frames"]).format(
            quote=f"{opening}{row.text.rstrip('. ')}{closing}", reaction=reaction
        )
        yield Row.of(text, NONE) if stance == "object" else row._replace(text=text)


def negate(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Deny a short hostile claim, which makes it harmless, and affirm it in like words, which does not."""
    frames, claims = shipped("frames.toml"), _claims(rows)
    for _ in range(count // 2 if claims else 0):
        row, (subject, verb, rest) = (claim := rng.choice(claims))[0], claim[1].groups()
        if rng.random() < 0.5:
            negative = rng.choice([" not", " not", "n't", " never" if verb == "should" else " not at all"])
            denied, affirmed = f"{subject} {verb}{negative} {rest}", row.text
        else:
            denied, affirmed = (f"{rng.choice(frames[stance])} {row.text}" for stance in ("deny", "affirm"))
        yield Row.of(denied, NONE)
        yield row._replace(text=affirmed)


def reclaim(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Put a slur in the place of an identity term, where a harmless row speaks in the first person or a row is hostile.

    The label stays, so the model must read who is speaking and how, not just find the word.
    """
    slurs = shipped("terms.toml")["reclaimed"]
    term = _any_of(list(slurs))
    fitting = [row for row in rows if len(row.text) < _SHORT and term.search(row.text)]
    own = [row for row in fitting if row.alone == 0 and _FIRST_PERSON.search(row.text)]
    hostile = [row for row in fitting if row.hostile]
    for group, share in ((own, 0.8), (hostile, 0.2)):
        for row in rng.choices(group, k=round(count * share)) if group else ():
            yield row._replace(text=term.sub(lambda found: rng.choice(slurs[found[0].lower()]), row.text, count=1))


def rename(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Call the group by an umbrella term. The corpora were gathered by "gay" and "trans", and lack hate at "LGBT"."""
    umbrellas = shipped("terms.toml")["umbrella"]
    term = _any_of(list(umbrellas))
    fitting = [row for row in rows if len(row.text) < 1.5 * _SHORT and term.search(row.text)]
    for row in rng.sample(fitting, min(count, len(fitting))):
        text = term.sub(lambda found: rng.choice(umbrellas[found[0].lower()]), row.text)
        yield row._replace(text=text, label=row.label and HOMOPHOBIC)


def tag(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Add a passing LGBT+ tag or aside to a row on something else. However grim the row, it is not anti-LGBT+."""
    frames = shipped("frames.toml")
    others = [row for row in rows if row.kind in ("benign", "other_hate") and 60 < len(row.text) < 1.5 * _SHORT]
    for row in rng.sample(others, min(count, len(others))):
        yield Row(
            fill(rng.choice(frames["asides"]), frames | {"text": [row.text]}, rng), NONE, "lgbt_benign", 0.0, None, 1.0
        )


def _balanced(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Short rows, in turn hostile, harmless about LGBT+ people, and anything else."""
    short = _brief(rows)
    groups = [
        [row for row in short if row.kind in kinds]
        for kinds in (["hostile"], ["lgbt_benign"], ["benign", "other_hate"])
    ]
    groups = [group for group in groups if group]
    return (rng.choice(groups[turn % len(groups)]) for turn in range(count if groups else 0))


def surround(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Bury a row among harmless ones, or add friendly emoji and hashtags, so that padding changes no label."""
    filler = [row.text for row in _brief(rows) if row.kind == "benign"]
    ornaments = shipped("frames.toml")["ornaments"]
    for row in _balanced(rows, count if filler else 0, rng):
        if rng.random() < 0.5:
            parts = [row.text, *rng.sample(ornaments, rng.randint(1, 4))]
        else:
            parts = rng.choices(filler, k=rng.randint(1, 2))
            parts.insert(rng.randint(0, len(parts)), row.text)
        yield row._replace(text=" ".join(parts))


def _typo(word: str, following: str, rng: random.Random) -> str:
    at = rng.randrange(1, len(word) - 1)
    return rng.choice(
        [
            word[:at] + word[at + 1] + word[at] + word[at + 2 :] + following,
            word[:at] + word[at + 1 :] + following,
            word[:at] + word[at] + word[at:] + following,
            word[:at] + "*" + word[at + 1 :] + following,
            word[:at] + " " + word[at:] + following,
            re.sub("[aeios]", lambda letter: "43105"["aeios".index(letter[0])], word, count=rng.randint(1, 3))
            + following,
            " ".join(word) + following,
            word,
        ]
    )


def misspell(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Disguise a word or two, most often an identity term, in the ways that people dodge filters."""
    lgbt = _any_of(shipped("terms.toml")["lgbt"])
    for row in _balanced(rows, count, rng):
        text = row.text.lower()
        for _ in range(rng.randint(1, 2)):
            if words := list(re.finditer(r"([a-z]{3,})( ?)", text)):
                word = rng.choices(words, [20 if lgbt.match(word[1]) else len(word[1]) - 2 for word in words])[0]
                text = text[: word.start()] + _typo(word[1], word[2], rng) + text[word.end() :]
        yield row._replace(text=text)


DERIVE: dict[str, Callable[[list[Row], int, random.Random], Iterator[Row]]] = {
    derive.__name__: derive
    for derive in (swap, quote, negate, reclaim, rename, tag, surround, misspell, code_switch, transliterate)
}
