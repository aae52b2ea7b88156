"""Parquet and xlsx files to one JSON object for each row."""

import datetime
import warnings
from collections.abc import Collection
from itertools import chain, islice
from typing import Any, BinaryIO

import msgspec

from hptclassify.errors import DataError, needs_extra
from hptclassify.records.tables import TITLE_ROWS, Columns, Numbered, header_row

_BATCH, _BUFFER = 1000, 2**20  # rows and bytes of a Parquet file in hand at once


def parquet_records(file: BinaryIO) -> Numbered:
    with needs_extra("tables"):
        import pyarrow
        from pyarrow import compute, parquet

    def plain(column: Any) -> Any:  # Python's times stop at microseconds
        return compute.cast(column, pyarrow.string()) if getattr(column.type, "unit", "") == "ns" else column

    encode = msgspec.json.Encoder(enc_hook=str).encode
    batches = parquet.ParquetFile(file, buffer_size=_BUFFER, pre_buffer=False).iter_batches(_BATCH, use_threads=False)
    tables = (pyarrow.table(list(map(plain, batch.columns)), batch.schema.names) for batch in batches)
    return enumerate((encode(row).decode() for table in tables for row in table.to_pylist()), 1)


def workbook_records(name: str, file: BinaryIO, known: Collection[str]) -> Numbered:
    """The rows of every sheet that has a known column. A formula gives the value that it last showed."""
    with needs_extra("tables"):
        import openpyxl
        from openpyxl.utils.escape import unescape

    def plain(cell: Any) -> Any:
        if isinstance(cell, datetime.date | datetime.time):
            return cell.isoformat()
        return "" if cell is None else unescape(cell) if isinstance(cell, str) else cell

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions that it does not read
    headed, seen = False, []
    for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs record too small a size, which would cut rows off
        rows = ([plain(cell) for cell in row] for row in sheet.iter_rows(values_only=True))
        top = list(islice(rows, TITLE_ROWS))
        seen += next(([str(cell) for cell in row] for row in top if any(row)), [])
        if (index := header_row(top, known)) is not None:
            headed, columns = True, Columns(top[index], known, f"{name}, sheet {sheet.title}")
            for number, row in enumerate(chain(top[index + 1 :], rows), index + 2):
                yield number, columns.record(row)
    if not headed:
        raise DataError(f"no sheet of {name} has a text column. Seen: {', '.join(seen[:40])}. Name it with --field")
