"""Cut a long comment into windows of about one sentence, the length that models know best."""

import re
from collections.abc import Iterator

from hptclassify.text.clean import without_links
from hptclassify.text.emojis import JOINERS, PICTURES
from hptclassify.text.letters import DECORATION

_SENTENCE_END = re.compile(r"(?<=[.!?]) ")
_CLAUSE_END = re.compile(r"\s*\n\s*|(?<=[.!?;]) +| (?=I (?:\w+ )?(?:think|believe) )")
_QUOTATION = re.compile(r"[\"“‘:]|(?<!\w)'")
_INVISIBLE = re.compile(f"[\u00ad\u200b\u200c\u200e\u200f\u2060-\u2064\ufeff]++|(?<={DECORATION}){DECORATION}++")
_REPEATED = re.compile(r"(.)\1\1\1++")
_EMOJI_WALL = re.compile(f"([{PICTURES}][{PICTURES}{JOINERS} ]{{15}})[{PICTURES}{JOINERS} \U0001f1e6-\U0001f1ff]++")


def _without_padding(line: str) -> str:
    """Whatever takes up room and is not read, so that it cannot push a sentence's words into different windows."""
    if not line.isascii():
        line = _EMOJI_WALL.sub(r"\1 ", _INVISIBLE.sub("", line))
    return " ".join(_REPEATED.sub(r"\1\1\1", without_links(line)).split())


def _overlapping(run: str, size: int) -> Iterator[str]:
    """Windows over text with no sentence ends. They overlap by half, so a short sentence is whole in one of them."""
    start = 0
    while len(run) - start > size:
        end = run.rfind(" ", start + size // 2, start + size)
        yield run[start : end if end > 0 else start + size]
        start = run.find(" ", start + size // 3, start + size // 2 + 1) + 1 or start + size // 2
    yield run[start:]


def windows(shown: str, limit: int) -> list[str]:
    """The distinct windows of a visible text. Their sizes follow `limit`, the longest text that is judged whole.

    The last is the text's opening, of that length, since a hostile argument may have no one hostile sentence.
    """
    lines = [line for line in map(_without_padding, dict.fromkeys(shown.splitlines())) if line]
    whole = "\n".join(lines)
    if sum(map(len, lines)) <= limit:
        return [whole]
    found = [""]
    for line in lines:
        for sentence in _SENTENCE_END.split(line):
            if len(sentence) > limit * 5 // 8:
                # Past the limit it is no sentence, but many with no punctuation between them.
                found += [*_overlapping(sentence, limit // 8 if len(sentence) > limit else limit // 2), ""]
            elif len(found[-1]) + len(sentence) < limit // 10:  # too short to stand alone
                found[-1] = f"{found[-1]} {sentence}".strip()
            else:
                found.append(sentence)
    return list(dict.fromkeys(filter(None, [*found, next(_overlapping(whole, limit))])))


def clauses(shown: str) -> list[str]:
    """The lines and clauses of a text that has several. One with a quotation has none: its parts may be another's."""
    parts = [] if _QUOTATION.search(shown) else _CLAUSE_END.split(shown.strip())
    return [part for part in parts if part.count(" ") >= 2] if len(parts) > 1 else []
