"""Cut input into chunks of whole lines, as they arrive."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from hptclassify.errors import InputError, os_errors_as
from hptclassify.records.jsonl import MAX_LINE
from hptclassify.records.reading import STDIN, Reader


class Chunk(Struct, array_like=True):
    """Whole lines, each with its newline. A line past the limit comes as a `head`, any `middle`s and a `tail`."""

    file: str
    line: int  # the number of the first
    data: bytes
    part: Literal["lines", "head", "middle", "tail"] = "lines"
    paths: tuple[str, ...] | None = None  # of the text, where they differ from those that the user gave
    is_table: bool = False


def stat_inputs(names: Sequence[str]) -> list[os.stat_result]:
    """Fail before anything is written if an input cannot be read."""
    results = []
    for name in names:
        with os_errors_as(InputError, f"read {name}"):
            if name == STDIN and sys.stdin is None:
                raise InputError("cannot read standard input: it is closed")
            results.append(os.fstat(0) if name == STDIN else Path(name).stat())
            if name != STDIN and not stat.S_ISFIFO(results[-1].st_mode):
                Path(name).open("rb").close()
    return results


def _ended(blocks: Iterable[bytes]) -> Iterator[bytes]:
    last = b"\n"
    for last in filter(None, blocks):
        yield last
    if not last.endswith(b"\n"):
        yield b"\n"


def split(name: str, blocks: Iterable[bytes], limit: int = MAX_LINE) -> Iterator[Chunk]:
    """Blocks must be no longer than `limit`. Parts of a long line are multiples of 3 bytes, so their base64 joins."""
    pending, line, overlong = bytearray(), 1, False
    for block in _ended(blocks):
        end = block.find(b"\n")
        if overlong or len(pending) + (len(block) if end < 0 else end) > limit:
            pending += block if end < 0 else block[:end]
            whole = len(pending) - len(pending) % 3
            yield Chunk(name, line, bytes(pending[:whole]), "middle" if overlong else "head")
            del pending[:whole]
            overlong = end < 0
            if overlong:
                continue
            yield Chunk(name, line, bytes(pending) + b"\n", "tail")
            pending, line, block = bytearray(), line + 1, block[end + 1 :]
        end = block.rfind(b"\n") + 1
        if end:
            yield Chunk(name, line, b"".join((pending, block[:end])))
            pending, line = bytearray(), line + block.count(b"\n")
        pending += block[end:]


def read_chunks(name: str, paths: tuple[str, ...], size: int) -> Iterator[Chunk]:
    reader = Reader(name, paths, size=size)
    for chunk in split(name, reader.blocks()):
        chunk.paths, chunk.is_table = None if reader.paths == paths else reader.paths, reader.is_table
        yield chunk
