"""Cut a long cleaned comment into windows of about the length that models train on."""

import re
from collections.abc import Iterator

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
    """The text itself if it has at most `limit` characters. Otherwise its distinct windows, of whole sentences."""
    if len(text) <= limit:
        return [text]
    size = limit // 3
    found = [""]
    for sentence in _SENTENCE_END.split(text):
        if len(sentence) > size * 3 // 2:
            found += [*_overlapping(sentence, size), ""]
        elif len(found[-1]) + len(sentence) < size:
            found[-1] = f"{found[-1]} {sentence}".lstrip()
        else:
            found.append(sentence)
    return list(dict.fromkeys(filter(None, found)))
