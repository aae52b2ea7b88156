"""JSON that is not JSONL: an array, indented records, or a document that holds one list of comments.

Each record keeps its own spelling of numbers and strings. Only the line breaks and indents between its tokens go.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec

from hptclassify.errors import DataError
from hptclassify.records.fields import find_text, page_in, values_at
from hptclassify.records.platforms import REPLIES

_SPACE = re.compile(r"[ \t\r\n]*+")
_BREAK = re.compile(r"[\r\n][ \t\r\n]*+")
_DECODER = json.JSONDecoder(parse_int=lambda digits: int(digits) if len(digits) < 100 else 0)
_LONGEST_RECORD, _LONGEST_LONE_RECORD = (
    2**24,
    2**20,
)  # characters: of a list's item, and of a value that may be a document
_PROBES = 200  # items with no text, after which a list is taken not to be of comments
_DEEPEST = 4  # levels down to the list
_SIDE_LISTS = ("includes", "errors")  # X's API sends tweets and messages there that are not the ones asked for


class _TooLong(Exception):
    pass


class Text:
    """Arriving JSON, read a value or a mark at a time."""

    def __init__(self, texts: Iterator[str]) -> None:
        self.texts, self.text, self.at = texts, "", 0

    def _more(self, wanted: int = 1) -> bool:
        parts, count = [self.text[self.at :]], 0
        while count < wanted and (text := next(self.texts, None)) is not None:
            parts.append(text)
            count += len(text)
        self.text, self.at = "".join(parts), 0
        return count > 0

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._more():
                return self.text[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        found = self.peek() == mark
        self.at += found
        return found

    def value(self, limit: int = _LONGEST_RECORD, consume: bool = True) -> tuple[Any, str]:
        """The next value and its source, on one line."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
                if isinstance(value, dict | list | str) or len(self.text) - end > 2:
                    break
                if not self._more():  # a number at the very end may be the start of a longer one
                    value, end = _DECODER.raw_decode(self.text)
                    break
            except (json.JSONDecodeError, RecursionError) as error:
                if len(self.text) - self.at > limit:
                    raise _TooLong from None
                if not self._more(len(self.text) - self.at):
                    raise ValueError(getattr(error, "msg", "nested too deeply")) from None
        source = _BREAK.sub("", self.text[self.at : end])
        self.at = end if consume else self.at
        return value, source

    def members(self, closing: str) -> Iterator[None]:
        """Step into an array or object, and stop before each of its members, which the caller must read."""
        self.at += 1
        while not self.take(closing):
            yield None
            if not self.take(",") and self.peek() != closing:
                raise ValueError(f"Expecting ',' or '{closing}'")


def _is_listing(item: Any) -> bool:
    return isinstance(item, dict) and item.get("kind") == "Listing"  # Reddit's wrapper around a list


def _with_replies(item: Any, source: str, paths: Sequence[str]) -> Iterator[str]:
    if not _is_listing(item):
        yield source
    for path in ("data.children",) if _is_listing(item) else REPLIES if '"replies"' in source else ():
        for replies in values_at(item, path):
            for reply in replies if isinstance(replies, list) else ():
                if isinstance(reply, dict) and find_text(reply, paths) is not None:
                    yield from _with_replies(reply, msgspec.json.encode(reply).decode(), paths)


class Document:
    """`paths` name the text in each item. If they start with the path of the list, that start is dropped from them."""

    def __init__(self, name: str, text: Text, paths: Sequence[str]) -> None:
        self.name, self.text, self.given, self.paths = name, text, paths, tuple(paths)
        self.list_at: str | None = None

    def _items(self, at: str) -> Iterator[str]:
        """A list's items, if it is the top one or it turns out to hold comments."""
        paths = tuple(path[len(at) + 1 :] if path.lower().startswith(f"{at.lower()}.") else path for path in self.given)
        waiting: list[tuple[Any, str]] = []
        chosen = not at
        for _ in self.text.members("]"):
            item, source = self.text.value()
            if not chosen and len(waiting) >= _PROBES:
                continue
            waiting.append((item, source))
            if not chosen and isinstance(item, dict) and find_text(item, paths) is not None:
                if self.list_at not in (None, at):
                    raise DataError(
                        f"{self.name} holds two lists of comments, and only {self.list_at} was read. "
                        f"For the other, use: jq -c '.{at}[]' | hptclassify"
                    )
                chosen, self.list_at, self.paths = True, at, paths
            while chosen and waiting:
                yield from _with_replies(*waiting.pop(0), paths)

    def _walk(self, at: str, depth: int) -> Iterator[str]:
        mark = self.text.peek()
        if mark == "[" and at not in _SIDE_LISTS:
            yield from self._items(at)
        elif mark == "{" and depth < _DEEPEST and at not in _SIDE_LISTS:
            for _ in self.text.members("}"):
                key, _source = self.text.value()
                if not self.text.take(":"):
                    raise ValueError("Expecting ':'")
                yield from self._walk(f"{at}.{key}" if at else str(key), depth + 1)
        else:
            self.text.value()

    def _top_value(self) -> Iterator[str]:
        """An object is one record if it has text of its own and no `comments`, or if it holds no list of comments."""
        value, source = None, ""
        try:
            if self.text.peek() != "[":
                value, source = self.text.value(_LONGEST_LONE_RECORD, consume=False)
        except (_TooLong, ValueError):
            pass  # walking through it saves the items before any fault
        if isinstance(value, dict) and has_own_text(value, self.given) and not isinstance(value.get("comments"), list):
            yield from _with_replies(*self.text.value(), self.given)
            return
        found = self.text.peek() == "["
        for record in self._walk("", 0):
            found = True
            yield record
        if not found and not source:
            raise DataError(f"{self.name} holds no list of comments. Name their text with --field PATH")
        if not found:
            yield source

    def records(self) -> Iterator[str]:
        count = 0
        try:
            while self.text.peek():
                if not self.text.take(";"):  # it ends the files of an X archive
                    for record in self._top_value():
                        count += 1
                        yield record
        except (ValueError, _TooLong, RecursionError) as error:
            fault = str(error).removesuffix(" at") or "a value is broken or too long"
            raise DataError(
                f"{self.name} is not valid JSON after record {count:,} ({fault}), and the rest was not read"
            ) from None


def has_own_text(record: dict[str, Any], paths: Sequence[str]) -> bool:
    return find_text(record, paths) is not None and not page_in(record, paths)
