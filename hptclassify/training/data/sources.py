"""Read one of a recipe's files as training rows."""

import random
from collections.abc import Iterator
from pathlib import Path

from hptclassify.errors import DataError
from hptclassify.labels import HOMOPHOBIC, NONE, TRANSPHOBIC
from hptclassify.records.labelled import Example, label_index, parse_label_map, read_labelled
from hptclassify.records.reading import Reader, read_records
from hptclassify.text.papers import raw
from hptclassify.text.scripts import main_script
from hptclassify.training.data.rows import Row
from hptclassify.training.data.templates import harmless_rows
from hptclassify.training.recipe import Source

# The probability that each grade stands for: clearly harmless, probably harmless, probably hostile, clearly hostile.
_GRADES = {"0": 0.0, "1": 0.25, "2": 0.8, "3": 1.0}
# What corpora put in place of names, links and numbers. A model must not learn to tell corpora apart by them.
_PLACEHOLDERS = {
    **dict.fromkeys(("<user>", "[USER]", "<handle replaced>"), " @user "),
    **dict.fromkeys((" URL", "[URL]", "<url>"), " http "),
    **{"<number>": "2", "<percent>": "5%", "[NAME]": "Sam", "[RELIGION]": "religious"},
}


def _mlma(path: Path) -> Iterator[Row]:
    """MLMA's tweets about sexual orientation, mapped as in Nozza 2022."""
    for number, record in read_records(Reader(str(path), ["tweet"])):
        if not {"tweet", "sentiment", "target"} <= record.keys():
            raise DataError(f"{path}, line {number}: MLMA has the columns tweet, sentiment and target")
        if record["target"] == "sexual_orientation":
            hostile = TRANSPHOBIC if "trans" in record["tweet"] else HOMOPHOBIC
            yield Row.of(record["tweet"], NONE if record["sentiment"] == "normal" else hostile)


def _grade(example: Example, key: str, path: Path) -> float | None:
    value = example.fields.get(key)
    if value in (None, ""):
        return None
    if str(value) not in _GRADES:
        raise DataError(f"{path}: {key} must be 0, 1, 2 or 3, not {value!r}")
    return _GRADES[str(value)]


def _row(example: Example, source: Source, path: Path) -> Row:
    text, kind = raw(example.text), example.fields.get("kind")
    for old, new in (source.replace | _PLACEHOLDERS).items():
        text = text.replace(old, new)
    row = Row.of(text, example.label, kind if kind in ("lgbt_benign", "other_hate") else "benign")
    if source.on_topic:
        hostile = example.label != NONE
        return row._replace(alone=None if hostile else 0.0, on_topic=float(hostile), about=None)
    if (alone := _grade(example, "grade", path)) is None:
        return row
    # Graded comments come from threads on the topic, so one with no identity term may still be about it.
    row = row._replace(alone=alone, on_topic=None if row.on_topic is None else alone, about=row.about or None)
    if (on_topic := _grade(example, "topic_grade", path)) is None:
        return row
    label = example.label or label_index(example.fields.get("topic_label")) or NONE
    return row._replace(label=label, kind="hostile" if label else row.kind, on_topic=max(on_topic, alone))


def read_source(source: Source, folder: Path, rng: random.Random) -> Iterator[Row]:
    path = folder / source.path
    if source.reader == "templates":
        yield from harmless_rows(source.path, folder, source.rows, rng)
    elif source.reader == "mlma":
        yield from _mlma(path)
    else:
        for example in read_labelled(path, mapped=parse_label_map(source.labels)):
            wanted = all(str(example.fields.get(key.lower())) == value for key, value in source.where.items())
            if wanted and (not source.script or source.script == main_script(example.text)):
                yield _row(example, source, path)
