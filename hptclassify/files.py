"""Tell whether a file has changed, and replace one whole."""

import zlib
from pathlib import Path


def checksum(path: Path, length: int = 2**63) -> int:
    """The CRC-32 of a file, or of its first `length` bytes."""
    crc = 0
    with path.open("rb") as file:
        while block := file.read(min(1 << 20, length - file.tell())):
            crc = zlib.crc32(block, crc)
    return crc


def write_whole(path: Path, content: bytes) -> None:
    """A kill leaves the old content or the new, never part of one."""
    partial = path.with_name(path.name + ".partial")
    partial.write_bytes(content)
    partial.replace(path)
