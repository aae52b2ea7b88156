"""Any file of comments as JSONL. The content decides the format, never the file's name."""

import codecs
import io
import os
import re
import select
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any, BinaryIO

from hptclassify.errors import DataError, HptError, InputError, os_errors_as
from hptclassify.records import jsonl
from hptclassify.records.compression import decompressed, peek
from hptclassify.records.decoding import utf8_chunks
from hptclassify.records.documents import Document, Text, has_own_text
from hptclassify.records.platforms import TEXT_KEYS
from hptclassify.records.tables import TITLE_ROWS, Lines, Numbered, find_layout, lines_of, table_records

STDIN = "-"
BLOCK = 2**17  # bytes

_LOOK = 2**16  # bytes, within which a file must show that it is not JSONL
_PARQUET, _ZIP, _LZ4, _OLD_EXCEL = b"PAR1", b"PK\x03\x04", b"\x04\x22\x4d\x18", b"\xd0\xcf\x11\xe0"
_X_ARCHIVE = re.compile(rb"\s*+window\.YTD\.[\w.]++\s*+=")
_OBJECT_LINE = re.compile(rb'^(?:\xef\xbb\xbf)?[ \t]*+\{[ \t]*+".*+', re.MULTILINE)
_ARRAY = re.compile(rb"\s*+\[\s*+(?:\{|\]\s*+$)")
_INDENTED = re.compile(rb'\s*+\{\s*?[\r\n]\s*+"|\s*+\{.*[,{\[][ \t\r]*+\n(?:[ \t]++["{]|\{.*\},)')


def _arrivals(file: BinaryIO, size: int) -> Iterator[bytes]:
    """Wait for some bytes, then take whatever else is ready, up to `size`."""
    while True:
        select.select([file], [], [])  # a parent may have left the pipe non-blocking
        block = b""
        while len(block) < size and select.select([file], [], [], 0)[0]:
            more = file.read(size - len(block))
            if more == b"":
                yield block
                return
            block += more or b""
        yield block


def _parsed(line: bytes) -> dict[str, Any] | None:
    with suppress(jsonl.BrokenLine):
        return jsonl.parse(jsonl.trim(line))
    return None


class Reader:
    """One file. A table's or a document's records come out on the line that they started on, or one after another.

    `paths` name the text, and `columns` are other names by which a table's header can be known.
    """

    def __init__(self, name: str, paths: Sequence[str] = (), columns: Collection[str] = (), size: int = BLOCK) -> None:
        self.name, self.size, self.given = name, size, tuple(paths)
        self.shown = "the input" if name == STDIN else name
        self.known = {*(path.lower() for path in paths or TEXT_KEYS), *columns}
        self.is_table = False
        self._document: Document | None = None

    @property
    def paths(self) -> tuple[str, ...]:
        """The paths of the text within the records that have been read."""
        return self._document.paths if self._document else self.given

    def blocks(self) -> Iterator[bytes]:
        """UTF-8 JSONL, in blocks of at most `size` bytes that need not end with a line."""
        source = 0 if self.name == STDIN else self.name
        with (
            os_errors_as(InputError, f"read {self.name}"),
            open(source, "rb", buffering=0, closefd=self.name != STDIN) as file,
        ):
            head, blocks = peek(decompressed(self.shown, _arrivals(file, self.size), self.size))
            if head.startswith((_LZ4, _OLD_EXCEL)):
                fix = (
                    f"Use: lz4 -dc {self._quoted} | hptclassify" if head.startswith(_LZ4) else "Save it as xlsx or CSV"
                )
                raise DataError(f"{self.shown} is in a format that cannot be read. {fix}")
            if head.startswith((_PARQUET, _ZIP)):
                # Both are read from their end, so a pipe or a compressed copy has to be held in memory.
                direct = file.seekable() and os.pread(file.fileno(), 4, 0) == head[:4]
                yield from self._binary(head, io.BufferedReader(file) if direct else io.BytesIO(b"".join(blocks)))
            else:
                yield from self._textual(utf8_chunks(blocks))

    @property
    def _quoted(self) -> str:
        return "FILE" if self.name == STDIN else shlex.quote(self.name)

    def _encoded(self, records: Numbered, starved: Callable[[], bool] = lambda: False) -> Iterator[bytes]:
        """Blank lines keep each record at its number. A block ends early when the next record has yet to arrive."""
        parts: list[str] = []
        length, line = 0, 1

        def cut() -> Iterator[bytes]:
            block = "".join(parts).encode(errors="surrogateescape")
            return (block[start : start + self.size] for start in range(0, len(block), self.size))

        try:
            for number, record in records:
                parts.append("\n" * (number - line) + record + "\n")
                length, line = length + len(record), max(number, line) + 1
                if length > self.size * 0.9 or starved():  # fuller blocks make fuller batches
                    yield from cut()
                    parts, length = [], 0
        except DataError:
            yield from cut()
            raise
        yield from cut()

    def _binary(self, head: bytes, file: BinaryIO) -> Iterator[bytes]:
        from hptclassify.records.binary_tables import parquet_records, workbook_records

        self.is_table = True
        try:
            if head.startswith(_PARQUET):
                yield from self._encoded(parquet_records(file))
                return
            import zipfile

            if "xl/workbook.xml" not in zipfile.ZipFile(file).namelist():
                fix = f"Save a spreadsheet as xlsx or CSV, or use: unzip -p {self._quoted} MEMBER | hptclassify"
                raise DataError(f"{self.shown} is a zip archive. {fix}")
            yield from self._encoded(workbook_records(self.shown, file, self.known))
        except HptError:
            raise
        except Exception as error:  # each library has errors of its own
            raise DataError(f"{self.shown} is cut short or damaged ({type(error).__name__}: {error})") from None

    def _is_document(self, head: bytes, ended: bool) -> bool | None:
        """Whether text that starts so is one JSON document and not JSONL, or None if it is too short to tell."""
        first, newline, rest = head.lstrip().partition(b"\n")
        if _X_ARCHIVE.match(head) or _ARRAY.match(head):
            # An array on a line of its own, with a record under it, is a broken line of JSONL.
            return not (first.rstrip().endswith(b"]") and _parsed(rest.partition(b"\n")[0]))
        if not first.startswith(b"{"):
            return False
        if not (newline or ended):
            return self._overlong_is_document(first) if len(head) > jsonl.MAX_LINE else None
        if (record := _parsed(first)) is None:
            self._refuse_cr(first)
            awaits_second_line = first.rstrip()[-1:] in b",{[" and not ended and b"\n" not in rest
            return None if awaits_second_line else bool(_INDENTED.match(head[:_LOOK]))
        # A lone line that holds a list of comments is a document. With a second line it is the first record of many.
        if rest.strip() or has_own_text(record, self.given) or not re.search(rb"\[\s*\{", first):
            return False
        return True if ended else None

    def _overlong_is_document(self, line: bytes) -> bool:
        """A line past the limit is a document if it holds a list of objects, with no comment's text before it."""
        start = line[:200].split(b"[")[0].lower()
        return b"[{" in line[:_LOOK].replace(b" ", b"") and not any(f'"{key}":'.encode() in start for key in self.known)

    def _refuse_cr(self, line: bytes) -> None:
        if re.search(rb"\}\r+\{", line):
            raise DataError(
                f"{self.shown} has lines that end in CR. Use: tr '\\r' '\\n' < {self._quoted} | hptclassify"
            )

    def _textual(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        held: list[bytes] = []
        head, ended, document = b"", False, None
        while not ended:
            try:
                block = next(blocks, None)
            except DataError as error:  # damaged compression: what came before it is still read
                block, blocks = None, _raising(error)
            ended = block is None
            held.append(block or b"")
            head += held[-1]
            if len(head) > _LOOK and not ended and b"\n" not in held[-1] and len(head) <= jsonl.MAX_LINE:
                continue
            if (document := self._is_document(head, ended)) is None:
                continue
            if document or len(head) >= _LOOK or head.count(b"\n") > TITLE_ROWS or self._has_record(head, ended):
                break
        if document:
            start = prefix.end() if (prefix := _X_ARCHIVE.match(head)) else 0
            text = Text(codecs.iterdecode(chain([head[start:]], blocks), "utf-8", "surrogateescape"))
            self._document = Document(self.shown, text, self.given)
            yield from self._encoded(enumerate(self._document.records(), 1), lambda: len(text.text) - text.at < 3)
            return
        blocks = chain(held, blocks)
        if not self._has_record(head, ended):
            top = lines_of(head[: 16 * _LOOK].decode(errors="replace"))
            if layout := find_layout(top if ended else top[:-1], self.known, ended):
                self.is_table, lines = True, Lines(codecs.iterdecode(blocks, "utf-8", "surrogateescape"))
                yield from self._encoded(table_records(self.shown, lines, layout, self.known), lambda: not lines.ready)
                return
        yield from blocks

    @staticmethod
    def _has_record(head: bytes, ended: bool) -> bool:
        """One line that is a JSON object makes a file JSONL, whatever stands above it."""
        whole = head if ended else head[: head.rfind(b"\n") + 1]
        return any(_parsed(line[0]) is not None for line in _OBJECT_LINE.finditer(whole)) or whole.strip() == b"{}"


def _raising(error: Exception) -> Iterator[bytes]:
    yield b""
    raise error


def read_lines(reader: Reader) -> Iterator[tuple[int, bytes]]:
    """Each line that is not blank, with its number."""
    number, pending = 0, bytearray()
    for block in chain(reader.blocks(), [b"\n"]):
        pending += block
        if b"\n" in block:
            *lines, rest = bytes(pending).split(b"\n")
            yield from ((at, line) for at, line in enumerate(map(jsonl.trim, lines), number + 1) if line)
            number, pending = number + len(lines), bytearray(rest)


def read_records(reader: Reader) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each record with its line number, for commands that cannot go on past a broken line."""
    for number, line in read_lines(reader):
        try:
            yield number, jsonl.parse(line)
        except jsonl.BrokenLine as broken:
            raise DataError(f"{reader.shown}, line {number}: {reader_fault(reader.is_table, str(broken))}") from None


def reader_fault(is_table: bool, fault: str) -> str:
    """Why a line is broken, in the terms of the file that it came from."""
    if not is_table:
        return fault
    return "not UTF-8 text; save the file as CSV UTF-8" if "UTF-8" in fault else "badly quoted cell, or too many cells"
