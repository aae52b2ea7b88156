"""Send each part of a comment to a language whose members can read it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from hptclassify.ensemble.languages import OTHER_LANGUAGE, OTHER_SCRIPT, Languages
from hptclassify.ensemble.segments import Segment
from hptclassify.text.clean import normalise, written_words
from hptclassify.text.markup import visible
from hptclassify.text.windows import windows

NO_TEXT = "no text"


@dataclass(slots=True)
class Comment:
    text: str
    segments: list[tuple[str, Segment]] = field(default_factory=list)  # each with its language; the main one's first
    windowed: bool = False
    unread: str | None = None  # why it cannot be called harmless; its segments may still flag it


def _parts(text: str, limit: int) -> list[tuple[Segment, str]]:
    """The comment whole, or its windows, each with the words that its author wrote."""
    shown = visible(text)
    pairs = [(text, shown)] if len(shown) <= limit else [(window, window) for window in windows(shown, limit)]
    segments = ((Segment(raw, normalise(part)), part) for raw, part in pairs)
    return [(segment, written_words(part, segment.cleaned)) for segment, part in segments if segment.cleaned]


def route(texts: Sequence[str], languages: Languages, limit: int) -> list[Comment]:
    """`limit` is the length of the longest text that is judged whole."""
    parts = [_parts(text, limit) for text in texts]
    readings = iter(languages.read([words for part in parts for _, words in part]))
    comments = []
    for text, part in zip(texts, parts, strict=True):
        comments.append(comment := Comment(text, windowed=len(part) > 1, unread=None if part else NO_TEXT))
        unread = []
        for segment, _ in part:
            main, stretches = next(readings)
            if main in (OTHER_LANGUAGE, OTHER_SCRIPT):
                unread.append(main)
            else:
                comment.segments.append((main, segment))
            comment.segments += [(lang, Segment(words, words)) for lang, words in stretches]
        if unread and 2 * len(unread) >= len(part):
            comment.unread = unread[0]
        if comment.windowed:
            counts = Counter(lang for lang, _ in comment.segments)
            comment.segments.sort(key=lambda pair: -counts[pair[0]])
    return comments
