"""`-o FILE`: one writer at a time, and a bookmark from which `--resume` goes on."""

import fcntl
import os
import stat
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from hptclassify.errors import OutputError, UsageError, os_errors_as
from hptclassify.files import checksum, write_whole
from hptclassify.stream.lines import Chunk
from hptclassify.stream.output import Output
from hptclassify.stream.signals import Interrupts
from hptclassify.stream.tally import Tally


class Span(Struct):
    """The first `length` bytes of a stream."""

    length: int = 0
    crc: int = 0

    def extend(self, data: bytes) -> None:
        self.length, self.crc = self.length + len(data), zlib.crc32(data, self.crc)


class Bookmark(Struct):
    """It holds no comment text. `read` always ends at the end of a line."""

    run: dict[str, str]  # all else that decides the output, by the name that a refusal gives it
    read: Span = msgspec.field(default_factory=Span)
    written: Span = msgspec.field(default_factory=Span)
    tally: Tally = msgspec.field(default_factory=Tally)
    aside: bool = False  # whether the output goes to a second file, which takes FILE's place at the end


def _but_for_results(line: bytes) -> bytes:
    return line.rpartition(b'"hpt":')[0]


class FileOutput(Output):
    """A file that holds something stays whole until its replacement is complete. It may be the input, through a pipe.

    A finished run removes its bookmark. Resuming without one labels everything again, and checks the result against
    what the file holds before it adds any more. Unless results are `exact`, as on a CPU, it checks only the records.
    """

    def __init__(self, path: Path, run: dict[str, str], resume: bool, exact: bool, interrupts: Interrupts) -> None:
        self.path, self.exact = path, exact
        self.bookmark_path, self.aside_path = (path.with_name(f".{path.name}.{end}") for end in ("resume", "partial"))
        self.created, self.started, self.to_check = not path.exists(), False, 0
        with os_errors_as(OutputError, f"write to {path}"):
            super().__init__(os.open(path, os.O_RDWR | os.O_CREAT, 0o666), str(path), interrupts)
            try:
                fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise OutputError(f"another run is writing to {path}") from None
            status = os.fstat(self.descriptor)
            self.bookmark = Bookmark(run, aside=status.st_size > 0 and not resume)
            if resume and not self.created:
                self._recall()
            if self.bookmark.aside:  # the first descriptor stays open, and keeps the lock
                self.descriptor = os.open(self.aside_path, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, 0o600)
                with suppress(PermissionError):
                    os.fchown(self.descriptor, status.st_uid, status.st_gid)
                os.fchmod(self.descriptor, stat.S_IMODE(status.st_mode))
        self.tally = self.bookmark.tally

    def _refusal(self, reason: str) -> UsageError:
        return UsageError(
            f"cannot resume {self.path}: {reason}. Without --resume, the run starts again and replaces it"
        )

    def _recall(self) -> None:
        try:
            saved = msgspec.json.decode(self.bookmark_path.read_bytes(), type=Bookmark)
        except (FileNotFoundError, msgspec.DecodeError):
            self.to_check = self.path.stat().st_size
            return
        if changed := [name for name, value in self.bookmark.run.items() if saved.run.get(name) != value]:
            raise self._refusal(f"the stopped run had a different {' and '.join(changed)}")
        written = self.aside_path if saved.aside else self.path
        if written.exists() and checksum(written, saved.written.length) == saved.written.crc:
            self.bookmark = saved
        elif saved.aside:
            self.bookmark.aside = True
        else:  # a power cut can leave the bookmark ahead of the file
            self.to_check = self.path.stat().st_size

    def remaining(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        done, seen = msgspec.structs.replace(self.bookmark.read), Span()
        while seen.length < done.length and (chunk := next(chunks, None)):
            skipped, rest = chunk.data[: done.length - seen.length], chunk.data[done.length - seen.length :]
            seen.extend(skipped)
            if rest and seen == done:
                yield msgspec.structs.replace(chunk, line=chunk.line + skipped.count(b"\n"), data=rest)
        if seen != done:
            raise self._refusal("the stopped run had a different input")
        yield from chunks

    def _save(self) -> None:
        write_whole(self.bookmark_path, msgspec.json.encode(self.bookmark))

    def _start(self) -> None:
        """Cut the file back to the bookmark. A fresh run first replaces any older bookmark."""
        if not self.started:
            if not self.bookmark.written.length:
                self._save()
            os.ftruncate(self.descriptor, self.bookmark.written.length)
            os.lseek(self.descriptor, 0, os.SEEK_END)
            self.started = True

    def _unwritten(self, data: bytes) -> bytes:
        """`data` less the part that the file is found to hold already."""
        with self.path.open("rb") as file:
            file.seek(self.bookmark.written.length)
            lines = data.splitlines(keepends=True)
            for index, line in enumerate(lines):
                if not self.to_check:
                    return b"".join(lines[index:])
                there = file.readline() if line.endswith(b"\n") else file.read(len(line))
                if not there.endswith(b"\n") and not self.exact and line.endswith(b"\n"):
                    if _but_for_results(line).startswith(there[: len(_but_for_results(line))]):
                        self.to_check = 0  # the line that was cut is written afresh
                        return b"".join(lines[index:])
                elif line.startswith(there) or (not self.exact and _but_for_results(line) == _but_for_results(there)):
                    self.bookmark.written.extend(there)
                    self.to_check -= len(there)
                    if not there.endswith(b"\n") and len(there) < len(line):
                        return b"".join(lines[index:])[len(there) :]
                    continue
                raise self._refusal("it was written from a different input, model or options")
        return b""

    def write(self, chunk: Chunk, data: bytes, tally: Tally) -> None:
        with self.interrupts.held(), os_errors_as(OutputError, f"write to {self.path}"):
            if self.to_check:
                data = self._unwritten(data)
            if not self.to_check:
                self._start()
            super().write(chunk, data, tally)
            self.bookmark.read.extend(chunk.data)
            self.bookmark.written.extend(data)
            if self.started and chunk.data.endswith(b"\n"):
                self._save()

    def finish(self, complete: bool) -> None:
        if self.to_check:
            raise self._refusal("it was written from a different input, model or options")
        with self.interrupts.held(), os_errors_as(OutputError, f"write to {self.path}"):
            self._start()
            os.fsync(self.descriptor)
            if self.bookmark.aside and not complete:
                self.aside_path.unlink()
            elif self.bookmark.aside:
                self.aside_path.replace(self.path)
            self.bookmark_path.unlink(missing_ok=True)

    def close(self) -> None:
        super().close()
        if self.created and not self.started:
            self.path.unlink(missing_ok=True)
        if self.bookmark.aside and not self.started and not self.bookmark.written.length:
            self.aside_path.unlink(missing_ok=True)
