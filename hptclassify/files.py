"""Tell whether a file has changed, and replace one whole."""

import os
import shutil
import zlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from hptclassify.errors import UsageError


def checksum(path: Path, length: int = 2**63) -> int:
    """The CRC-32 of a file, or of its first `length` bytes."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(min(1 << 20, length - file.tell())):
            crc = zlib.crc32(block, crc)
    return crc


def write_whole(path: Path, content: bytes) -> None:
    """A kill leaves the old content or the new, never part of one. A file that is replaced keeps its permissions."""
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("wb") as file:
        with suppress(FileNotFoundError):
            shutil.copymode(path, partial)
        file.write(content)
    partial.replace(path)


def refuse_to_replace(output: Path, inputs: Iterable[Path]) -> None:
    """Links count, and so does standard input, which is named `-`."""
    for source in inputs:
        with suppress(OSError):
            if os.path.samestat(output.stat(), os.fstat(0) if str(source) == "-" else source.stat()):
                raise UsageError(f"{output} is also the input: write to another file")
