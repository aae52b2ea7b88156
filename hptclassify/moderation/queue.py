"""Choose the comments that people should review, and write them as CSV or as a page."""

import base64
import csv
import hashlib
import heapq
import io
import json
import random
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from hptclassify.errors import DataError
from hptclassify.moderation.results import Result
from hptclassify.records import platforms
from hptclassify.records.fields import find_text, flattened
from hptclassify.records.labelled import DECISION
from hptclassify.records.reading import Reader, read_records
from hptclassify.records.spreadsheet import defused

_PAGE = Path(__file__).parent / "page"
_LONGEST_CELL = 32_000  # characters. Excel spills a longer cell into new rows.
# `adapt` would take a column with one of these names for the decision or the comment.
_RESERVED = {DECISION, *platforms.TEXT_KEYS, *platforms.HEADINGS.values(), *platforms.NESTED, *platforms.ATTACHED} - {
    "title"
}


class Item(NamedTuple):
    text: str
    hpt: dict[str, Any]
    fields: dict[str, str]  # the record's own, by dotted path, less any that only repeats the text


def choose(results: Iterable[Result], top: int | None, sample: int | None, everything: bool) -> list[Result]:
    """The flags, or the `top` most likely with the flags among them first, or a random `sample`, or everything."""
    judged = (result for result in results if result.label or (everything and result.record))
    if sample:  # left in random order, so that any first part of it is a random sample too
        rng = random.Random(0)
        return heapq.nlargest(sample, judged, key=lambda _: rng.random())
    if top:
        judged = (result for result in heapq.nlargest(top, judged, key=lambda result: (result.flagged, result.score)))
    return sorted(
        (result for result in judged if top or everything or result.flagged), key=lambda result: -result.score
    )


def _cell(value: Any) -> str:
    return value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)


def items(results: Sequence[Result], paths: Sequence[str]) -> list[Item]:
    queue = []
    for result in results:
        if (text := find_text(result.record, paths)) is None and result.label:
            keys = ", ".join(path for path, _ in flattened(result.record))
            raise DataError(f"cannot find the text among {keys}. Give the --field that labelling had")
        own = ((path, value) for path, value in flattened(result.record) if value != text)
        fields = {f"own.{path}" if path.lower() in _RESERVED else path: _cell(value) for path, value in own}
        queue.append(Item(text or "", result.hpt, fields))
    return queue


def as_csv(queue: Sequence[Item]) -> bytes:
    """With a byte order mark, without which Excel reads UTF-8 as the system's own code page."""
    first, last = ("label", "score", "words"), ("lang", "on_topic", "model", "skipped")
    names = list({name: None for item in queue for name in item.fields})
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(
        map(defused, [DECISION, "text", *(f"hpt.{key}" for key in first), *names, *(f"hpt.{key}" for key in last)])
    )
    for item in queue:
        hpt = item.hpt | {"words": " | ".join(item.hpt.get("words", ()))}
        row = ["", item.text, *map(hpt.get, first), *map(item.fields.get, names), *map(hpt.get, last)]
        writer.writerow(defused(_cell(value).replace("\0", "")[:_LONGEST_CELL]) for value in row)
    return file.getvalue().encode("utf-8-sig", "replace")


def as_page(queue: Sequence[Item]) -> bytes:
    """One file that loads nothing else. The comments are JSON data in it, and its script sets them only as text."""
    data = json.dumps([item._asdict() for item in queue], separators=(",", ":")).replace("<", "\\u003c")
    page, style, script = ((_PAGE / f"queue.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    name = hashlib.sha256(data.encode()).hexdigest()[:16]  # under which the browser keeps the progress
    return page.format(style=style, script=script, digest=digest, name=name, data=data).encode()


def holds_decisions(path: Path) -> bool:
    if not path.is_file():
        return False
    with suppress(DataError):
        return any(record.get(DECISION) for _, record in read_records(Reader(str(path))))
    return False
