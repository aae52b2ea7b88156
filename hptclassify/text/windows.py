"""Cut a long comment into windows of about one sentence, the length that models know best."""

import re
from collections.abc import Iterator

from hptclassify.text.clean import clean
from hptclassify.text.markup import visible

_SENTENCE_END = re.compile(r"(?<=[.!?]) ")


def _overlapping(run: str, size: int) -> Iterator[str]:
    """Windows over text with no sentence ends. They overlap by half, so a short sentence is whole in one of them."""
    start = 0
    while len(run) - start > size:
        end = run.rfind(" ", start + size // 2, start + size)
        yield run[start : end if end > 0 else start + size]
        start = run.find(" ", start + size // 3, start + size // 2 + 1) + 1 or start + size // 2
    yield run[start:]


def windows(text: str, limit: int) -> list[str]:
    """The distinct windows of a raw text, cleaned. Their sizes follow `limit`, the longest text judged whole."""
    found = [""]
    for line in dict.fromkeys(visible(text).splitlines()):
        for sentence in _SENTENCE_END.split(clean(line)):
            if len(sentence) > limit * 3 // 8:
                # Past the limit it is no sentence, but many with no punctuation between them.
                found += [*_overlapping(sentence, limit * 3 // 20 if len(sentence) > limit else limit // 4), ""]
            elif len(found[-1]) + len(sentence) < limit // 10:  # too short to stand alone
                found[-1] = f"{found[-1]} {sentence}".strip()
            else:
                found.append(sentence)
    return list(dict.fromkeys(filter(None, found)))
