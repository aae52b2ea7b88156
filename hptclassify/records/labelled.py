"""Read labelled comments."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hptclassify.errors import DataError, UsageError
from hptclassify.labels import ANTI_LGBT, HOMOPHOBIC, NONE, TRANSPHOBIC
from hptclassify.records.fields import find_text
from hptclassify.records.reading import Reader, read_records
from hptclassify.records.spreadsheet import restored

DECISION = "decision"  # the column that a reviewer fills in. A row where it is empty is undecided.
LABEL_KEYS = (DECISION, "label", "category", "class", "labels", "gold")
_SPELLINGS = {
    NONE: "none nonantilgbtcontent nonantilgbt nonantilgbtqcontent noneoftheabove neither normal neutral nothate "
    "nonhate nonhateful harmless",
    HOMOPHOBIC: "homophobic homophobia",
    TRANSPHOBIC: "transphobic transphobia",
    ANTI_LGBT: "antilgbt antilgbtq antilgbtcontent queerphobic queerphobia",
}
_LABELS = {spelling: label for label, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_KEYS = {"n": NONE, "h": HOMOPHOBIC, "t": TRANSPHOBIC}  # what the review page's keys stand for, for decisions only
_TWO_VALUES = (("0", "1"), ("false", "true"), ("no", "yes"))


@dataclass(frozen=True)
class Example:
    text: str
    label: int  # an index into GOLD_LABELS
    fields: dict[str, Any] = field(default_factory=dict)  # with keys in lower case


def _spelling(value: object) -> str:
    return str(value).strip().lower().removesuffix(".0")


def label_index(value: object) -> int | None:
    """The index into GOLD_LABELS of a label in any of its spellings."""
    return _LABELS.get(re.sub(r"[\W_]", "", value.lower())) if isinstance(value, str) else None


def parse_label_map(text: str) -> dict[str, int]:
    """`0=none,1=anti_lgbt` as a table from a file's values to labels."""
    mapped = {}
    for pair in filter(None, text.split(",")):
        value, _, name = pair.rpartition("=")
        if not value or (label := label_index(name)) is None:
            raise UsageError(f"--labels takes VALUE=LABEL pairs, as in 0=none,1=anti_lgbt, not {pair!r}")
        mapped[_spelling(value)] = label
    return mapped


def _unknown(value: object) -> str:
    harmless, hostile = next((pair for pair in _TWO_VALUES if _spelling(value) in pair), (None, None))
    pairs = f"{harmless}=none,{hostile}=anti_lgbt" if harmless else "VALUE=LABEL,..."
    return f"unknown label {value!r}; use none, homophobic, transphobic or anti_lgbt, or map it with --labels {pairs}"


def read_labelled(path: Path, text_paths: Sequence[str] = (), mapped: Mapping[str, int] = {}) -> list[Example]:
    """`mapped` gives labels for the file's own values. A queue's undecided rows are left out."""
    examples, reader = [], Reader(str(path), text_paths, LABEL_KEYS)
    for number, record in read_records(reader):
        fields = {key.strip().lower(): value for key, value in record.items()}
        where, key = f"{path}, line {number}", next((key for key in LABEL_KEYS if key in fields), None)
        if key is None:
            raise DataError(f"{where}: no label column ({', '.join(LABEL_KEYS)}) among {', '.join(map(repr, record))}")
        value = fields[key]
        if key == DECISION and (value is None or _spelling(value) in ("", "skip")):
            continue
        known = {**_KEYS, **mapped} if key == DECISION else mapped
        if (label := known.get(_spelling(value), label_index(value))) is None:
            raise DataError(f"{where}: {_unknown(value)}")
        if (text := find_text(record, reader.paths)) is None:
            raise DataError(f"{where}: no text among the fields {', '.join(map(repr, record))}")
        if reader.is_table:
            text = (restored(text) if key == DECISION else text).strip()
            fields = {name: cell.strip() if isinstance(cell, str) else cell for name, cell in fields.items()}
        examples.append(Example(text, label, fields))
    if not any(example.text for example in examples):
        raise DataError(f"{path}: no labelled comments")
    return examples
