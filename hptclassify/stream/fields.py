"""Find the comment in a record."""

from collections.abc import Iterator
from typing import Any

# In order of preference, and in lower case: keys match in any letter case.
TEXT_KEYS = (
    *("full_text", "fulltext", "textoriginal", "text", "body", "comment", "content", "message", "comment_text"),
    *("commenttext", "comment_body", "textdisplay", "rawcontent", "tweet", "tweet_text", "selftext", "caption", "msg"),
)
_NESTED = (
    "snippet.toplevelcomment",  # YouTube Data API: a thread
    "snippet.displaymessage",  # YouTube live chat
    "snippet",  # YouTube Data API: a comment or a reply
    "commit.record",  # Bluesky Jetstream
    "payload.record",
    "record",  # Bluesky post views
    "post.record",
    "data",  # X API v2, Reddit listings
)
# Where X keeps the whole of a post whose `text` is cut short, and Mastodon the post that was boosted.
_WHOLE = ("retweeted_status", "note_tweet", "extended_tweet", "reblog")
_HEADINGS = {"selftext": "title", "content": "spoiler_text", "text": "spoiler_text"}
_REMOVED = frozenset({"[deleted]", "[removed]", "[ removed by reddit ]"})
_MAX_DEPTH = 5


def _lowered(record: dict[str, Any]) -> dict[str, Any]:
    return {key.lower(): value for key, value in record.items()} | record


def _at(value: Any, path: str) -> Iterator[Any]:
    """The values at a dotted path. A number picks from a list; any other key is looked up in each of its items."""
    key, _, rest = path.partition(".")
    if not path:
        yield from value if isinstance(value, list) else [value]
    elif isinstance(value, dict):
        fields = _lowered(value)
        for name, tail in ((path, ""), (path.lower(), ""), (key, rest), (key.lower(), rest)):
            if name in fields:
                yield from _at(fields[name], tail)
                break
    elif isinstance(value, list) and key.isdecimal():
        yield from _at(value[int(key)], rest) if int(key) < len(value) else ()
    elif isinstance(value, list):
        for item in value:
            yield from _at(item, path) if isinstance(item, dict) else ()


def _text(value: Any) -> str | None:
    """A field's text: empty for null or a removed comment, None for a value that is not text."""
    if isinstance(value, str):
        return "" if len(value) < 32 and value.strip().lower() in _REMOVED else value
    return "" if value is None else None


def _candidates(record: dict[str, Any], depth: int) -> Iterator[str | None]:
    fields = _lowered(record)

    def inside(value: Any) -> Iterator[str | None]:
        if isinstance(value, dict) and depth < _MAX_DEPTH:
            yield from _candidates(value, depth + 1)

    for key in _WHOLE:
        if key in fields:
            yield from inside(fields[key])
    for key in TEXT_KEYS:
        if key in fields:
            text = _text(fields[key])
            heading = _text(fields.get(_HEADINGS.get(key, ""))) if key in _HEADINGS else None
            yield f"{heading}\n{text or ''}" if heading else text
            yield from inside(fields[key])
    for path in _NESTED:
        for value in _at(fields, path) if not isinstance(fields.get(path), list) else ():
            yield from [value] if isinstance(value, str) and "." in path else inside(value)


def find_text(record: dict[str, Any], paths: tuple[str, ...] = ()) -> str | None:
    """The comment's text: empty if its field is empty or removed, and None if the record has no such field.

    With `paths`, the texts at all of them are judged together. Without, the first usual field that has text wins.
    """
    if paths:
        texts = [text for path in paths for value in _at(record, path) if (text := _text(value)) is not None]
        return "\n".join(filter(None, texts)) if texts else None
    found = None
    for text in _candidates(record, 0):
        if text is not None:
            if text.strip():
                return text
            found = ""
    return found


def key_paths(record: dict[str, Any], depth: int = 0) -> list[str]:
    """Dotted paths to a record's values, as `--field` takes them."""
    paths = []
    for key, value in record.items():
        inner = key_paths(value, depth + 1) if isinstance(value, dict) and depth < _MAX_DEPTH else []
        paths += [f"{key}.{path}" for path in inner] or [key]
    return paths
