"""Training rows made from other rows. They exist only while training runs."""

import random
import re
from collections.abc import Callable, Iterator

from hptclassify.labels import HOMOPHOBIC, NONE, TRANSPHOBIC
from hptclassify.training.rows import UNLABELLED, Row
from hptclassify.training.written import fill, shipped

_SHORT = 200  # characters
_CLAUSE = re.compile(r".{20,}?(?:[.!?,;]+\s+|$)", re.DOTALL)
_CLAIM = re.compile(r"([\w ]{3,30}?) (are|is|should) ([\w ]{3,50})[.!]?", re.IGNORECASE)
# A second clause, a negation or a slur would still be hostile after the verb is negated.
_NOT_SIMPLE = re.compile(
    r"\b(?:not?|never|nothing|and|but|so|if|why|how|what|because|that|i|fag\w*|trann\w+|dykes?)\b", re.I
)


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

    Hate at that group becomes anti-LGBT+ and harmless talk stays harmless, so the term alone predicts nothing.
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
        for target in ("trans",) if group == "gay" else ("gay", "trans"):
            text = marked.translate({n + 1: rng.choice(terms[target][form]) for n, form in enumerate(forms)})
            made += 1
            if row.kind in ("hostile", "other_hate"):
                yield Row(text, HOMOPHOBIC if target == "gay" else TRANSPHOBIC, "hostile")
            else:
                yield Row(text, NONE, "lgbt_benign")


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
        yield Row(text, NONE, "lgbt_benign") if stance == "object" else row._replace(text=text)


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
        yield Row(denied, NONE, "lgbt_benign")
        yield row._replace(text=affirmed)


def ask(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Turn a short hostile claim into a question that pushes it (hostile), or one that challenges it (harmless)."""
    frames, claims = shipped("frames.toml"), _claims(rows)
    for row, claim in rng.choices(claims, k=count) if claims else ():
        pushes = rng.random() < 0.67
        parts = dict(zip(("subject", "verb", "rest"), claim.groups(), strict=True))
        text = rng.choice(frames["push" if pushes else "challenge"]).format(**parts)
        yield row._replace(text=text) if pushes else Row(text, NONE, "lgbt_benign")


def voice(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Have an LGBT+ speaker say a row. Naming oneself, even with a slur, neither makes it hostile nor excuses it."""
    frames, slots = shipped("frames.toml")["voices"], shipped("harmless.toml")["slots"]
    short = _brief(rows)
    for row in rng.sample(short, min(count, len(short))):
        text = fill(rng.choice(frames), slots | {"text": [row.text]}, rng)
        yield row._replace(text=text, kind="hostile" if row.hostile else "lgbt_benign")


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
    """Bury a row among harmless ones, so that neither padding nor length changes a label."""
    filler = [row.text for row in _brief(rows) if row.kind == "benign"]
    for row in _balanced(rows, count if filler else 0, rng):
        parts = rng.choices(filler, k=rng.randint(1, 4))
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


def excerpt(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """A few clauses in a row from a longer comment. They may not mean what the whole does, so a teacher labels them."""
    clauses = [(row, parts) for row in rows if len(parts := _CLAUSE.findall(row.text)) > 1]
    weights = [(1 if row.kind == "benign" else 2) * min(len(parts), 6) for row, parts in clauses]
    for row, parts in rng.choices(clauses, weights, k=count) if clauses else ():
        length = rng.randint(1, min(3, len(parts) - 1))
        start = rng.randint(0, len(parts) - length)
        yield row._replace(text="".join(parts[start : start + length]).strip()[:_SHORT], label=UNLABELLED)


def mention(rows: list[Row], count: int, rng: random.Random) -> Iterator[Row]:
    """Make a row about anyone speak of LGBT+ people. It may then be kind, neutral or cruel, so a teacher labels it."""
    terms = shipped("terms.toml")
    anyone, lgbt = _any_of(terms["anyone"]), _any_of(terms["lgbt"])
    fitting = [row for row in rows if len(row.text) < _SHORT and anyone.search(row.text) and not lgbt.search(row.text)]
    for row in rng.sample(fitting, min(count, len(fitting))):
        group = rng.choice(terms[rng.choice(("gay", "trans"))]["plural"])
        yield row._replace(text=anyone.sub(group, row.text, count=1), label=UNLABELLED)


DERIVE: dict[str | None, Callable[[list[Row], int, random.Random], Iterator[Row]]] = {
    "swap": swap,
    "quote": quote,
    "negate": negate,
    "ask": ask,
    "voice": voice,
    "surround": surround,
    "misspell": misspell,
    "excerpt": excerpt,
    "mention": mention,
}
