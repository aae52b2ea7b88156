"""Messages for people. Whatever they quote from a file stays text."""

import logging
import sys
import unicodedata
from collections.abc import Sequence
from contextlib import suppress


def harmless(text: str) -> str:
    """The text with control characters spelled out, so that it cannot command a terminal."""
    return "".join(ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs") else char for char in text)


def complain(message: str) -> None:
    if sys.stderr:
        with suppress(OSError):
            print(("\r\x1b[K" if sys.stderr.isatty() else "") + f"hptclassify: {harmless(message)}", file=sys.stderr)


def inform(message: str) -> None:
    """Only a person is told that all went well. Cron would mail it."""
    if sys.stderr and sys.stderr.isatty():
        complain(message)


class Complaints(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(record.getMessage())


def table(rows: Sequence[Sequence[object]], left: int = 1) -> str:
    """Aligned columns: the first `left` to the left, the rest to the right."""
    cells = [
        [harmless(f"{cell:.3f}" if isinstance(cell, float) else "-" if cell is None else str(cell)) for cell in row]
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(row))
        for row in cells
    )
    return "\n".join(line.rstrip() for line in lines)
