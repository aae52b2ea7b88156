"""Find the comment in a record."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from hptclassify.records import platforms

Record = dict[str, Any]

_REMOVED = re.compile(rf"\s*+(?:{'|'.join(platforms.REMOVED)})\s*+", re.IGNORECASE)
_CUT_RETWEET = re.compile(r"RT @\w+: .*…", re.DOTALL)
_ATTACHED_KEYS = frozenset(path.partition(".")[0] for path in platforms.ATTACHED)
_MAX_DEPTH = 5


def _lowered(record: Record) -> Record:
    """The record with a lower-case copy of each key. Most records need none, and are returned as they are."""
    return record if "".join(record).islower() else {key.lower(): value for key, value in record.items()} | record


def _within(fields: Record, path: str) -> Iterator[Any]:
    key, _, rest = path.partition(".")
    for name, tail in ((path, ""), (path.lower(), ""), (key, rest), (key.lower(), rest)):
        if name in fields:
            return values_at(fields[name], tail)
    return iter(())


def values_at(value: Any, path: str) -> Iterator[Any]:
    """The values at a dotted path. A number picks from a list; any other key is looked up in each of its items."""
    key, _, rest = path.partition(".")
    if not path:
        yield value
    elif isinstance(value, dict):
        yield from _within(_lowered(value), path)
    elif isinstance(value, list) and key.isdecimal():
        yield from values_at(value[int(key)], rest) if int(key) < len(value) else ()
    elif isinstance(value, list):
        for item in value:
            yield from values_at(item, path) if isinstance(item, dict) else ()


def _text(value: Any) -> str | None:
    """A value's text: empty for a removed comment, and None for a value that is not text."""
    if isinstance(value, str):
        return "" if "[" in value[:4] and _REMOVED.fullmatch(value) else value
    if not isinstance(value, list):
        return None
    if all(isinstance(part, str) for part in value):
        return "\n".join(value)
    # Telegram cuts a formatted message into plain strings and objects, even inside a word.
    parts = [part.get("text") if isinstance(part, dict) and "type" in part else part for part in value]
    return "".join(map(str, parts)) if all(isinstance(part, str) for part in parts) else None


def _joined(texts: Sequence[str | None]) -> str | None:
    return None if all(text is None for text in texts) else "\n".join(filter(None, texts))


def _retweeted(tweet: Record, included: Sequence[Any]) -> Iterator[Any]:
    """The original of a retweet from X's API v2, spelt out either in place or among the response's `includes`."""
    references = tweet["referenced_tweets"]
    for reference in references if isinstance(references, list) else ():
        if isinstance(reference, dict) and reference.get("type") == "retweeted":
            yield reference
            yield from (
                other for other in included if isinstance(other, dict) and other.get("id") == reference.get("id")
            )


def _candidates(fields: Record, depth: int, included: Sequence[Any]) -> Iterator[str | None]:
    """The texts that a record may hold, the most telling first."""
    if "includes" in fields:
        included = [item for items in _within(fields, "includes.tweets") if isinstance(items, list) for item in items]

    def inside(value: Any) -> str | None:
        return _search(value, depth + 1, included) if isinstance(value, dict) and depth < _MAX_DEPTH else None

    if "referenced_tweets" in fields:
        yield from map(inside, _retweeted(fields, included))
    for key in platforms.ORIGINALS:
        if key in fields:
            yield inside(fields[key])
    for key in platforms.TEXT_KEYS:
        if key in fields:
            # Exports write null for keys that they do not use, so only at `text` does it mean an empty comment.
            text = "" if key == "text" and fields[key] is None else _text(fields[key])
            heading = _text(fields.get(platforms.HEADINGS[key])) if key in platforms.HEADINGS else None
            yield f"{heading}\n{text or ''}" if heading else text
            yield inside(fields[key])
    for path in platforms.NESTED:
        found = list(_within(fields, path))
        if "." in path and found and all(isinstance(value, str) for value in found):
            yield _joined(list(map(_text, found)))
        elif len(found) == 1:
            yield inside(found[0])


def _search(record: Record, depth: int, included: Sequence[Any]) -> str | None:
    fields, found = _lowered(record), None
    for text in _candidates(fields, depth, included):
        found = found if text is None else text
        if text and not text.isspace():
            break
    else:
        found = found and ""
    if _ATTACHED_KEYS.isdisjoint(fields):
        return found
    return _joined([found, *(_text(value) for path in platforms.ATTACHED for value in _within(fields, path))])


def text_at(record: Record, path: str) -> str | None:
    """The text at a path that a user has named. A list's items are judged together."""
    return _joined(["" if value is None else _text(value) for value in values_at(record, path)])


def find_text(record: Record, paths: Sequence[str] = ()) -> str | None:
    """The comment's text: empty if its field is empty or removed, and None if the record has no such field.

    With `paths`, the texts at all of them are judged together. Without, the first usual field that has text wins.
    """
    return _joined([text_at(record, path) for path in paths]) if paths else _search(record, 0, ())


def is_cut_retweet(text: str) -> bool:
    return text.endswith("…") and bool(_CUT_RETWEET.fullmatch(text))


def page_in(record: Record, paths: Sequence[str]) -> str | None:
    """The start of a path that runs through a list of separate comments, each with an `id`, if there is one."""
    for path in paths:
        keys = path.split(".")
        for end in range(1, len(keys)):
            for items in values_at(record, start := ".".join(keys[:end])) if not keys[end].isdecimal() else ():
                if isinstance(items, list) and sum(isinstance(item, dict) and "id" in item for item in items) > 1:
                    return start
    return None


def flattened(record: Record, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """A record's values by their dotted paths, as `--field` takes them."""
    for key, value in record.items():
        if isinstance(value, dict) and value and depth < _MAX_DEPTH:
            yield from ((f"{key}.{path}", inner) for path, inner in flattened(value, depth + 1))
        else:
            yield key, value
