"""Write whole lines to a pipe, a terminal or a file."""

import os
import select
import stat
from collections.abc import Iterator
from contextlib import nullcontext, suppress

from hptclassify.errors import OutputError, os_errors_as
from hptclassify.records.jsonl import LONG_RECORD_END
from hptclassify.stream.lines import Chunk
from hptclassify.stream.signals import Interrupts
from hptclassify.stream.tally import Tally

_GLANCE = 0.2  # seconds


def _atomic_parts(data: bytes) -> Iterator[bytes]:
    """Runs of whole lines that a pipe takes all or nothing of, and any longer line by itself."""
    start = 0
    while start < len(data):
        end = data.rfind(b"\n", start, start + select.PIPE_BUF) + 1 or data.find(b"\n", start) + 1 or len(data)
        yield data[start:end]
        start = end


class Output:
    """An open descriptor. A subclass adds what only a named file can do."""

    def __init__(self, descriptor: int, name: str, interrupts: Interrupts) -> None:
        self.descriptor, self.name, self.interrupts = descriptor, name, interrupts
        self.tally = Tally()
        self.regular = stat.S_ISREG(os.fstat(descriptor).st_mode)
        self._inside_line = False

    def remaining(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """The input that is still to be labelled."""
        return chunks

    def _check_stalled(self) -> None:
        try:
            self.interrupts.check_stalled()
        except BaseException:
            self._inside_line = False  # nothing can finish the line for a reader that takes no more
            raise

    def _send(self, data: bytes) -> None:
        done = 0
        try:
            while done < len(data):
                # A pipe that is ready takes PIPE_BUF bytes without blocking, so the wait is here, where it can end.
                if self.regular or select.select([], [self.descriptor], [], _GLANCE)[1]:
                    with suppress(BlockingIOError):
                        end = len(data) if self.regular else done + select.PIPE_BUF
                        done += os.write(self.descriptor, memoryview(data)[done:end])
                        self.interrupts.made_progress()
                else:
                    self._check_stalled()
        except OSError:
            if self.regular:  # a full disk: take back the part of a line that fitted
                with suppress(OSError):
                    end = os.lseek(self.descriptor, 0, os.SEEK_CUR)
                    os.ftruncate(self.descriptor, end - (done - data.rfind(b"\n", 0, done) - 1))
            self._inside_line = False
            raise

    def write(self, chunk: Chunk, data: bytes, tally: Tally) -> None:
        with os_errors_as(OutputError, f"write to {self.name}"):
            for part in [data] if self.regular and data else _atomic_parts(data):
                # A signal may cut in on an atomic write, even one that a stalled reader has blocked.
                atomic = not self.regular and len(part) <= select.PIPE_BUF and chunk.part == "lines"
                with nullcontext() if atomic else self.interrupts.held():
                    self._send(part)
                    self._inside_line = not part.endswith(b"\n")
        self.tally.add(tally)

    def finish(self, complete: bool) -> None:
        """All that will be written is written. It is not `complete` if `--strict` stopped the run."""

    def close(self) -> None:
        if self._inside_line and select.select([], [self.descriptor], [], 5 * _GLANCE)[1]:
            with suppress(OSError):
                self._send(LONG_RECORD_END)
