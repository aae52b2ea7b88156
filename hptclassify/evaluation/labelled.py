"""Read labelled comments from JSONL, CSV or TSV."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hptclassify.errors import DataError, InputError, os_errors_as
from hptclassify.labels import ANTI_LGBT, HOMOPHOBIC, NONE, TRANSPHOBIC
from hptclassify.stream.decoding import utf8_chunks
from hptclassify.stream.fields import TEXT_KEYS, find_text

LABEL_KEYS = ("label", "category", "class", "labels", "gold")
_SPELLINGS = {
    NONE: "none nonantilgbtcontent nonantilgbt nonantilgbtqcontent noneoftheabove neither normal neutral nothate "
    "nonhate nonhateful harmless",
    HOMOPHOBIC: "homophobic homophobia",
    TRANSPHOBIC: "transphobic transphobia",
    ANTI_LGBT: "antilgbt antilgbtq antilgbtcontent queerphobic queerphobia",
}
_LABELS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings.split()}

_JSON = re.compile(r"(?:\s*+[^\n]*\n)??\s*+\[?\s*+\{")  # an object on one of the first two lines

Numbered = Iterator[tuple[int, dict[str, Any]]]


@dataclass(frozen=True)
class Example:
    text: str
    label: int  # an index into GOLD_LABELS
    fields: dict[str, Any] = field(default_factory=dict)


def _json_records(content: str, path: Path) -> Numbered:
    if re.match(r"\s*+\[\s*+\{", content):
        raise DataError(f"{path} is a JSON array, not JSONL; `jq -c '.[]'` converts it")
    for number, line in enumerate(io.StringIO(content, newline=None), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise DataError(f"{path}, line {number}: not one JSON object ({error})") from None
        if not isinstance(record, dict):
            raise DataError(f"{path}, line {number}: not a JSON object")
        yield number, record


def _header(lines: list[str], path: Path, label_keys: Iterable[str]) -> tuple[int, str, list[str]]:
    """The line, separator and names of the first row that has a label column. Rows above it are titles."""
    for number, line in enumerate(lines[:50]):
        for separator in "\t,;|":
            names = [
                name.strip().lower()
                for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            ]
            if len(names) > 1 and set(names) & set(label_keys):
                while not names[-1]:
                    names.pop()
                return number, separator, names
    raise DataError(f"{path}: no header row with a label column ({', '.join(label_keys)}) beside a text column")


def _rows(lines: list[str], separator: str) -> list[tuple[int, list[str]]]:
    """Cells by line. The organisers' TSV files quote nothing, so a TSV that fails as quoted is read that way."""
    reader = csv.reader(lines, delimiter=separator, strict=True, skipinitialspace=True)
    rows, start = [], 1
    try:
        for cells in reader:
            if separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
                raise csv.Error("two stray quotes have joined rows")
            rows.append((start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        if separator != "\t":
            raise csv.Error(f"line {start}: badly quoted cell ({error})") from None
        return [(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    return rows


def _table_records(content: str, path: Path, label_keys: Iterable[str]) -> Numbered:
    lines = io.StringIO(content, newline=None).readlines()
    top, separator, names = _header(lines, path, label_keys)
    repeated = [name for name in names if names.count(name) > 1 and name in (*TEXT_KEYS, *label_keys)]
    if repeated:
        raise DataError(f"{path}, line {top + 1}: two columns are named {repeated[0]!r}")
    for number, cells in _rows(["\n"] * (top + 1) + lines[top + 1 :], separator):
        # Cells past the last named column are the rest of an unquoted comment.
        last = len(names) - 1
        glue = " " if separator == "\t" else separator
        spilled = glue.join(cell.strip() if glue == " " else cell for cell in cells[last:] if cell.strip())
        values = [cell.strip() for cell in (*cells[:last], spilled)]
        if any(values) and [value.lower() for value in values] != names:
            yield number, dict(zip(names, values, strict=False))


def read_records(path: Path, label_keys: Iterable[str] = LABEL_KEYS) -> Numbered:
    """Each record with its line number. The content decides the format, not the file's name."""
    with os_errors_as(InputError, f"read {path}"):
        data = sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
    csv.field_size_limit(sys.maxsize)
    try:
        content = b"".join(utf8_chunks(iter([data]))).decode()
        if _JSON.match(content):
            yield from _json_records(content, path)
        else:
            yield from _table_records(content, path, label_keys)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}: not UTF-8 text; save the file as UTF-8 CSV, TSV or JSONL") from None
    except csv.Error as error:
        raise DataError(f"{path}, {error}") from None


def read_labelled(path: Path, text_paths: tuple[str, ...] = ()) -> list[Example]:
    examples = []
    for number, record in read_records(path):
        fields = {key.strip().lower(): value for key, value in record.items()}
        text = find_text(record, text_paths)
        value = next((fields[key] for key in LABEL_KEYS if key in fields), "")
        label = _LABELS.get(re.sub(r"[\W_]", "", value.lower())) if isinstance(value, str) else None
        if label is None:
            raise DataError(
                f"{path}, line {number}: unknown label {value!r}; use none, homophobic, transphobic or anti_lgbt"
            )
        if text is None:
            raise DataError(f"{path}, line {number}: no text among the fields {', '.join(map(repr, record))}")
        examples.append(Example(text, label, fields))
    if not any(example.text for example in examples):
        raise DataError(f"{path}: no labelled comments")
    return examples
