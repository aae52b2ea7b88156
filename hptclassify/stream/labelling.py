"""A chunk of input bytes to its output bytes. This is all that a worker does."""

import base64
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import msgspec
from msgspec import Struct

from hptclassify.records import jsonl
from hptclassify.records.fields import Record, find_text, flattened, is_cut_retweet, page_in, text_at
from hptclassify.records.jsonl import MAX_LINE
from hptclassify.records.reading import reader_fault
from hptclassify.stream.lines import Chunk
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


def _fault(record: Record, text: str | None, paths: tuple[str, ...]) -> str | None:
    """Why a record's text cannot be judged as one comment."""
    if text and len(text) > MAX_TEXT:
        return f"text longer than the limit of {MAX_TEXT:,} characters"
    if paths and (page := page_in(record, paths)):
        return f"{page} is a list of separate comments; give each its own line with jq -c '.{page}[]'"
    return None


@dataclass(frozen=True)
class Labeller:
    classify: Callable[[list[str], list[str] | None], Sequence[Answer]]  # of texts and their contexts
    fields: tuple[str, ...] = ()
    context: str | None = None
    only_flagged: bool = False
    strict: bool = False

    def _note_fields(self, chunk: Chunk, records: list[Record], tally: Tally) -> None:
        named = [("--field", *pair) for pair in zip(self.fields, chunk.paths or self.fields, strict=True)]
        named += [("--context", self.context, self.context)] if self.context else []
        for option, given, path in named:
            if any(text_at(record, path) is not None for record in records):
                tally.matched.append(f"{option} {given}")

    def __call__(self, chunk: Chunk) -> Result:
        if chunk.part != "lines":
            return self._overlong(chunk)
        tally, paths = Tally(), chunk.paths or self.fields
        output: list[bytes] = []
        waiting: list[tuple[int, bytes]] = []  # each good line, with its place in the output
        records: list[Record] = []
        texts: list[str] = []
        for number, raw in enumerate(chunk.data.split(b"\n"), chunk.line):
            if not (line := jsonl.trim(raw)):
                continue
            try:
                record = jsonl.parse(line)
            except jsonl.BrokenLine as broken:
                error = reader_fault(chunk.is_table, str(broken))
                written = jsonl.error_record(error, chunk.file, number, raw.removesuffix(b"\r"))
            else:
                text = find_text(record, paths)
                if text is None and jsonl.is_error_record(record):
                    error, written = "the error record of an earlier run", line + b"\n"
                elif fault := _fault(record, text, paths):
                    error, written = fault, jsonl.splice(line, record, jsonl.error_value(fault, chunk.file, number))
                else:
                    if text is not None:
                        tally.keys[chunk.file] = None
                    elif tally.wants_keys(chunk.file):
                        tally.note_keys(chunk.file, [path for path, _ in flattened(record)])
                    waiting.append((len(output), line))
                    records.append(record)
                    texts.append(text or "")
                    output.append(b"")
                    continue
            tally.note_broken(chunk.file, number, error)
            if self.strict:
                break
            if not self.only_flagged:
                output.append(written)

        contexts = [text_at(record, self.context) or "" for record in records] if self.context else None
        answers = self.classify(texts, contexts)
        for (place, line), record, answer in zip(waiting, records, answers, strict=True):
            if answer.flagged or not self.only_flagged:
                output[place] = jsonl.splice(line, record, msgspec.json.encode(answer))
        self._note_fields(chunk, records, tally)
        tally.cut_retweets = sum(map(is_cut_retweet, texts))
        tally.labels = dict(Counter(answer.label for answer in answers if answer.label))
        tally.skipped = dict(Counter(answer.skipped for answer in answers if answer.skipped))
        return Result(b"".join(output), tally)

    def _overlong(self, chunk: Chunk) -> Result:
        tally = Tally()
        output = base64.b64encode(chunk.data.removesuffix(b"\n"))
        if chunk.part == "head":
            error = f"line longer than the limit of {MAX_LINE >> 20} MiB"
            tally.note_broken(chunk.file, chunk.line, error)
            output = jsonl.long_record_start(error, chunk.file, chunk.line, chunk.data) + output
        elif chunk.part == "tail":
            output += jsonl.LONG_RECORD_END
        return Result(b"" if self.strict or self.only_flagged else output, tally)
