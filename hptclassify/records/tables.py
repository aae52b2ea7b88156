"""Tables, as spreadsheets save them and people type them, to one JSON object for each row."""

import csv
import json
import re
import sys
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from hptclassify.errors import DataError
from hptclassify.records.platforms import TEXT_KEYS

TITLE_ROWS = 50  # the most that may stand above the header
_SEPARATORS = "\t,;|"
_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)|[^\r\n]++")
_LONGEST_ROW = 2**24  # characters. Past this, a quote has been left open.
_ENCODER = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str)

Numbered = Iterator[tuple[int, str]]  # lines of JSONL, each with the number of the line or row that it came from


class Layout(NamedTuple):
    titles: int  # lines above the header
    separator: str
    padded: bool  # with a space after each separator
    quoted: bool


def lines_of(text: str) -> list[str]:
    return _LINE.findall(text)


def _folded(cell: Any) -> str:
    return "" if cell is None else str(cell).strip().lower()


def header_row(rows: Sequence[Sequence[Any]], known: Collection[str]) -> int | None:
    """The first row that names a known column. A title such as "Comment" gives way to a wider row just under it."""
    named = [(i, sum(map(bool, row))) for i, row in enumerate(rows) if any(_folded(cell) in known for cell in row)]
    wider = (index for index, width in named if width > 1 and index <= named[0][0] + 3)
    return next(wider, named[0][0]) if named else None


def _cells(lines: Iterable[str], layout: Layout) -> Iterator[list[str]]:
    csv.field_size_limit(sys.maxsize)
    quoting: Any = csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE
    reader = csv.reader(lines, delimiter=layout.separator, quoting=quoting, strict=True, skipinitialspace=layout.padded)
    for cells in reader:
        if layout.separator == "\t" and any("\t" in cell and "\n" in cell for cell in cells):
            raise csv.Error("two stray quotes have joined rows")
        yield cells


def _is_quoted(lines: list[str], layout: Layout, whole: bool) -> bool:
    """Spreadsheets quote their TSV files and most programs do not, so one that fails as quoted is taken to be plain."""
    try:
        deque(_cells(lines, layout), 0)
    except csv.Error as error:
        return layout.separator != "\t" or (not whole and "end of data" in str(error))
    return True


def find_layout(lines: list[str], known: Collection[str], whole: bool) -> Layout | None:
    """The layout of a table that starts with these lines, if they hold a header.

    That is a row with a known column. Failing that, it is a row of names over rows of as many cells.
    """
    top = ["" if line.lstrip().startswith(("{", "[")) else line for line in lines[:TITLE_ROWS]]
    named, plain = [], []
    for separator in _SEPARATORS:
        rows = [
            next(csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True), []) for line in top
        ]
        if (index := header_row(rows, known)) is not None:
            named.append((len(rows[index]) < 2, index, -len(rows[index]), _SEPARATORS.index(separator)))
        widths = [len(row) for row in rows[:4]]
        names = widths and all(re.fullmatch(r"(?:[^\W\d][\w .()/-]{0,40})?", cell) for cell in rows[0])
        if names and len(widths) > 1 and len(set(widths)) == 1 and widths[0] > 1:
            plain.append((False, 0, -widths[0], _SEPARATORS.index(separator)))
    if not (named or plain):
        return None
    single, index, _, at = min(named or plain)
    separator = "," if single else _SEPARATORS[at]
    layout = Layout(index, separator, f"{separator} " in lines[index], quoted=True)
    return layout._replace(quoted=_is_quoted(lines[index:], layout, whole))


class Columns:
    """Makes records of the rows under one header. `separator` is None for a table that is not text."""

    def __init__(self, header: Sequence[Any], known: Collection[str], where: str, separator: str | None = None) -> None:
        names = ["" if cell is None else str(cell).strip() for cell in header]
        self.width, self.separator = len(names), separator
        while len(names) > 1 and not names[-1]:
            names.pop()
        self.folded = list(map(_folded, names))
        if repeated := [name for name in self.folded if name in known and self.folded.count(name) > 1]:
            raise DataError(f"{where}: two columns are named {repeated[0]!r}")
        self.names = [
            name if name and name not in names[:index] else f"{name or 'column'}_{index + 1}"
            for index, name in enumerate(names)
        ]

    def _overfull(self, cells: Sequence[Any]) -> str:
        """Cells past a last column of text are the rest of an unquoted comment. Past the header they are a fault."""
        last = len(self.names) - 1
        extra = {f"column_{index + 1}": cell for index, cell in enumerate(cells) if index > last and _folded(cell)}
        if self.separator and (self.folded[last] in TEXT_KEYS or not last):
            parts = [cell for cell in cells[last:] if cell.strip()]
            text = " ".join(map(str.strip, parts)) if self.separator == "\t" else self.separator.join(parts)
            return _ENCODER.encode(dict(zip(self.names, [*cells[:last], text], strict=True)))
        if self.separator and any(map(_folded, cells[self.width :])):
            return self.separator.join(cells).replace("\n", " ")  # not JSON, and so a broken line
        return _ENCODER.encode(dict(zip(self.names, cells, strict=False)) | extra)

    def record(self, cells: Sequence[Any]) -> str:
        """Nothing for an empty row or a repeated header."""
        folded = map(_folded, cells)
        if (first := next(folded, "")) in ("", self.folded[0]):
            row = [first, *folded]
            if not any(row) or row[: len(self.folded)] == self.folded:
                return ""
        if any(map(_folded, cells[len(self.names) :])):
            return self._overfull(cells)
        return _ENCODER.encode(dict(zip(self.names, cells, strict=False)))


class Lines:
    """The lines of arriving text. Those that were taken for one row can be put back."""

    def __init__(self, texts: Iterator[str]) -> None:
        self.texts, self.rest = texts, ""
        self.ready: deque[str] = deque()
        self.taken: list[str] = []
        self.length = 0

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        while not self.ready:
            if (text := next(self.texts, None)) is None:
                if not self.rest:
                    raise StopIteration
                lines, self.rest = [self.rest], ""
            else:
                lines = lines_of(self.rest + text)
                self.rest = lines.pop() if lines and not lines[-1].endswith("\n") else ""
            self.ready.extend(lines)
        self.taken.append(self.ready.popleft())
        self.length += len(self.taken[-1])
        if self.length > _LONGEST_ROW and len(self.taken) > 1:
            raise StopIteration
        return self.taken[-1]

    def done(self) -> int:
        count, self.taken, self.length = len(self.taken), [], 0
        return count

    def put_back_all_but_first(self) -> str:
        self.ready.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]
        return self.taken[0]


def table_records(name: str, lines: Lines, layout: Layout, known: Collection[str]) -> Numbered:
    """A row that is badly quoted is passed on as its first line, a broken one, and reading goes on from its second."""
    deque(islice(lines, layout.titles), 0)
    header: list[str] = []
    with suppress(csv.Error):
        header = next(_cells(lines, layout))
    where = f"{name}, line {layout.titles + 1}"
    if not header:
        raise DataError(f"{where}: badly quoted header")
    columns = Columns(header, known, where, layout.separator)
    number = 1 + lines.done()
    while True:
        try:
            for cells in _cells(lines, layout):
                yield number, columns.record(cells)
                number += lines.done()
            return
        except csv.Error:
            line = lines.put_back_all_but_first().rstrip("\r\n")
            yield number, columns.record(line.split("\t")) if layout.separator == "\t" else line
            number += lines.done()
