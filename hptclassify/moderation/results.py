"""Read labelled output."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hptclassify.errors import DataError
from hptclassify.labels import LABELS, NONE
from hptclassify.records import jsonl
from hptclassify.records.fields import Record
from hptclassify.records.reading import Reader, read_lines

_CUT_OFF = {"label": None, "error": "not a record"}


class Result(NamedTuple):
    record: Record  # without `hpt`
    hpt: dict[str, Any]

    @property
    def label(self) -> str | None:
        return label if (label := self.hpt.get("label")) in LABELS else None

    @property
    def flagged(self) -> bool:
        return self.hpt.get("label") in LABELS[NONE + 1 :]

    @property
    def score(self) -> float:
        """Below any real score if no model judged the comment."""
        return score if isinstance(score := self.hpt.get("score"), int | float) else -1.0


def read_results(paths: Sequence[Path]) -> Iterator[Result]:
    """A line that is not a record, such as the last of a run that was killed, counts as broken."""
    for path in paths:
        reader = Reader(str(path))
        for number, line in read_lines(reader):
            try:
                record = jsonl.parse(line)
            except jsonl.BrokenLine:
                yield Result({}, _CUT_OFF)
                continue
            if not isinstance(hpt := record.pop(jsonl.KEY, None), dict):
                raise DataError(f"{reader.shown}, line {number}: not labelled. Run hptclassify on the file first")
            yield Result(record, hpt)
