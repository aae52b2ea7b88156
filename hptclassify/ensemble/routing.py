"""Send each part of a comment to a language whose members can read it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hptclassify.ensemble.languages import OTHER_LANGUAGE, OTHER_SCRIPT, Languages, Reading
from hptclassify.ensemble.segments import Segment
from hptclassify.text.clean import normalise, written_words
from hptclassify.text.markup import visible
from hptclassify.text.windows import windows

NO_TEXT = "no text"


@dataclass(slots=True)
class Comment:
    text: str
    shown: str  # the text without its markup
    segments: list[Segment] = field(default_factory=list)  # those in its main language come first
    windowed: bool = False
    unread: str | None = None  # why it cannot be called harmless; its segments may still flag it


class _Part(NamedTuple):
    """A whole comment or one window of it, before its language is known."""

    raw: str
    cleaned: str
    words: str  # only those that its author wrote


def _parts(comment: Comment, limit: int) -> list[_Part]:
    whole = len(comment.shown) <= limit
    pairs = [(comment.text, comment.shown)] if whole else [(part, part) for part in windows(comment.shown, limit)]
    return [_Part(raw, cleaned, written_words(shown, cleaned)) for raw, shown in pairs if (cleaned := normalise(shown))]


def _place(comment: Comment, parts: Sequence[_Part], readings: Iterator[Reading]) -> None:
    """Give the comment a segment for each part that can be read, and for each stretch in another language."""
    unread = []
    for part in parts:
        main, stretches = next(readings)
        if main in (OTHER_LANGUAGE, OTHER_SCRIPT):
            unread.append(main)
        else:
            comment.segments.append(Segment(part.raw, main, part.cleaned))
        comment.segments += [Segment(words, lang, words) for lang, words in stretches]
    if 2 * len(unread) >= len(parts):
        comment.unread = unread[0] if unread else NO_TEXT
    if len(parts) > 1:
        comment.windowed, counts = True, Counter(segment.lang for segment in comment.segments)
        comment.segments.sort(key=lambda segment: -counts[segment.lang])


def route(texts: Sequence[str], languages: Languages, limit: int) -> list[Comment]:
    """`limit` is the length of the longest text that is judged whole."""
    comments = [Comment(text, visible(text)) for text in texts]
    parts = [_parts(comment, limit) for comment in comments]
    readings = iter(languages.read([part.words for own in parts for part in own]))
    for comment, own in zip(comments, parts, strict=True):
        _place(comment, own, readings)
    return comments
