"""Undo gzip, bzip2, xz and zstd, as the bytes arrive."""

import io
from collections.abc import Iterator
from itertools import chain
from typing import Any

from hptclassify.errors import DataError

_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bzip2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x50\x2a\x4d\x18": "zstd",
}
_LONGEST_SIGNATURE = 8
_REDDIT_WINDOW = 31  # bits. zstd refuses windows past 27 unless it is told otherwise.


class _Stream(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self.blocks, self.rest = filter(None, blocks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self.rest = self.rest or memoryview(next(self.blocks, b""))
        count = min(len(buffer), len(self.rest))
        buffer[:count], self.rest = self.rest[:count], self.rest[count:]
        return count


def peek(blocks: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    """Enough of the start to know a format by, and all the blocks again."""
    head = b""
    while len(head) < _LONGEST_SIGNATURE and b"\n" not in head and (block := next(blocks, None)) is not None:
        head += block
    return head, chain([head], blocks)


def _open(kind: str, stream: Any) -> Any:
    if kind == "zstd":
        from compression import zstd

        return zstd.open(stream, options={zstd.DecompressionParameter.window_log_max: _REDDIT_WINDOW})
    import bz2
    import gzip
    import lzma

    return {"gzip": gzip, "bzip2": bz2, "xz": lzma}[kind].open(stream)


def decompressed(name: str, blocks: Iterator[bytes], size: int) -> Iterator[bytes]:
    """Blocks of at most `size` bytes. Input that is not compressed passes untouched."""
    head, blocks = peek(blocks)
    kind = next((kind for signature, kind in _SIGNATURES.items() if head.startswith(signature)), None)
    if not kind:
        yield from blocks
        return
    file, block = _open(kind, _Stream(blocks)), b""
    try:
        while part := file.read1(size - len(block)):
            block += part
            if len(block) > size // 2:  # small blocks would make small batches
                yield block
                block = b""
    except Exception as error:  # each library has errors of its own
        yield block
        raise DataError(f"{name} is cut short or damaged, so it was not read to its end ({kind}: {error})") from None
    yield block
