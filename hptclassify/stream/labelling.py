"""A chunk of input bytes to its output bytes. This is all that a worker does."""

import base64
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import msgspec
from msgspec import Struct

from hptclassify.stream import records
from hptclassify.stream.fields import find_text, key_paths
from hptclassify.stream.lines import MAX_LINE, Chunk
from hptclassify.stream.tally import Tally

MAX_TEXT = 1_000_000  # characters


class Answer(Protocol):
    """Anything that msgspec can encode, with these attributes."""

    @property
    def label(self) -> str | None: ...
    @property
    def skipped(self) -> str | None: ...
    @property
    def flagged(self) -> bool: ...


class Result(Struct, array_like=True):
    output: bytes
    tally: Tally


@dataclass(frozen=True)
class Labeller:
    classify: Callable[[list[str]], Sequence[Answer]]
    fields: tuple[str, ...] = ()
    only_flagged: bool = False
    strict: bool = False

    def __call__(self, chunk: Chunk) -> Result:
        if chunk.part != "lines":
            return self._overlong(chunk)
        tally = Tally()
        output: list[bytes] = []
        waiting: list[tuple[int, bytes, dict[str, Any]]] = []
        texts: list[str] = []
        for number, raw in enumerate(chunk.data.split(b"\n"), chunk.line):
            line = records.trim(raw)
            if not line:
                continue
            try:
                record = records.parse(line)
            except records.BrokenLine as broken:
                error = str(broken)
                written = records.error_record(error, chunk.file, number, raw.removesuffix(b"\r"))
            else:
                text = find_text(record, self.fields)
                tally.found_text |= text is not None
                if text is None and records.is_error_record(record):
                    error, written = "the error record of an earlier run", line + b"\n"
                elif text and len(text) > MAX_TEXT:
                    error = f"text longer than the limit of {MAX_TEXT:,} characters"
                    written = records.splice(line, record, records.error_value(error, chunk.file, number))
                else:
                    if not tally.found_text:
                        tally.note_keys(key_paths(record))
                    waiting.append((len(output), line, record))
                    texts.append(text or "")
                    output.append(b"")
                    continue
            tally.note_broken(chunk.file, number, error)
            if self.strict:
                break
            if not self.only_flagged:
                output.append(written)

        answers = self.classify(texts)
        for (place, line, record), answer in zip(waiting, answers, strict=True):
            if answer.flagged or not self.only_flagged:
                output[place] = records.splice(line, record, msgspec.json.encode(answer))
        tally.labels = dict(Counter(answer.label for answer in answers if answer.label))
        tally.skipped = dict(Counter(answer.skipped for answer in answers if answer.skipped))
        return Result(b"".join(output), tally)

    def _overlong(self, chunk: Chunk) -> Result:
        tally = Tally()
        output = base64.b64encode(chunk.data.removesuffix(b"\n"))
        if chunk.part == "head":
            error = f"line longer than the limit of {MAX_LINE >> 20} MiB"
            tally.note_broken(chunk.file, chunk.line, error)
            output = records.long_record_start(error, chunk.file, chunk.line, chunk.data) + output
        elif chunk.part == "tail":
            output += records.LONG_RECORD_END
        return Result(b"" if self.strict or self.only_flagged else output, tally)
