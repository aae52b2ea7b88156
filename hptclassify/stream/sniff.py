"""Recognise a whole file that is not JSONL, and say how to convert it."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

from hptclassify.errors import DataError
from hptclassify.stream.fields import TEXT_KEYS, find_text
from hptclassify.stream.lines import STDIN, Chunk
from hptclassify.stream.records import BrokenLine, parse

_LOOK = 2**16  # bytes
_SIGNATURES = {
    b"\x1f\x8b": ("gzip-compressed", "gzip -dc {}"),
    b"\x28\xb5\x2f\xfd": ("zstd-compressed", "zstd -dc --long=31 {}"),
    b"BZh": ("bzip2-compressed", "bzip2 -dc {}"),
    b"\xfd7zXZ": ("xz-compressed", "xz -dc {}"),
    b"\x04\x22\x4d\x18": ("lz4-compressed", "lz4 -dc {}"),
    b"PK\x03\x04": ("a zip archive (save a spreadsheet as CSV first)", "unzip -p {}"),
    b"PAR1": ("a Parquet file", "duckdb -jsonlines -c \"from '{}'\""),
    b"window.YTD.": ("an X archive", "sed '1s/^[^[]*//' {} | jq -c '.[]'"),
}
_YT_DLP = re.compile(rb'\s*\{\s*"id":.*?"(?:formats|thumbnails)":\s*\[|\s*\{.*?"extractor(?:_key)?":', re.DOTALL)
_RECORD = re.compile(rb"^\{.*\}\s*$", re.MULTILINE)
_ARRAY = re.compile(rb'\s*\[\s*(?:[{"]|\]\s*$|$)')
_INDENTED = re.compile(rb'\s*+\{(?:.*[,{\[])?[ \t\r]*+\n[ \t]++"|\s*+\{\s*+$')
_SEPARATORS = {",": "--icsv", "\t": "--itsv", ";": "--icsv --ifs ';'"}
_COLUMN = re.compile(r"[\w.-]+(?: [\w.-]+){0,2}")


def _table(head: bytes) -> tuple[str, str] | None:
    for number, line in enumerate(head.decode(errors="replace").split("\n")[:5]):
        for separator, flags in _SEPARATORS.items():
            names = [name.strip(' "\r').lower() for name in line.rstrip(separator + "\r").split(separator)]
            headed = any(name in TEXT_KEYS for name in names) or (len(names) > 1 and all(map(_COLUMN.fullmatch, names)))
            if headed and not line.lstrip().startswith(("{", "[", '"text":')):
                source = (
                    f"tail -n +{number + 1} {{}} | mlr {flags} --ojsonl -S cat"
                    if number
                    else f"mlr {flags} --ojsonl -S cat {{}}"
                )
                return ("a TSV file" if separator == "\t" else "a CSV file"), source
    return None


def _diagnose(head: bytes, first: bytes) -> tuple[str, str] | None:
    """What the file is and the command that converts it, if it looks like anything but JSONL."""
    for signature, diagnosis in _SIGNATURES.items():
        if head.startswith(signature):
            return diagnosis
    with suppress(BrokenLine):
        if find_text(parse(first)) is not None:
            return None
    if re.search(rb"\}\r+\{", first):
        return "made of lines that end in CR", "tr '\\r' '\\n' < {}"
    indented = _INDENTED.match(head)
    document = head if indented else first
    if _YT_DLP.match(document) and (b'"comments"' in document or b'"formats"' in document):
        return "a yt-dlp .info.json file", "jq -c '.comments[]' {}"
    if _RECORD.search(head) and first.strip() != b"[":
        return None
    if _ARRAY.match(head):
        return "a JSON array", "jq -c '.[]' {}"
    if indented:
        items = re.search(rb'^\s{1,4}"(items|data|comments|messages)":\s*\[', head, re.MULTILINE)
        return "an indented JSON document", f"jq -c '.{items[1].decode() + '[]' if items else ''}' {{}}"
    return _table(head)


def only_jsonl(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """One file's chunks. Those at its start are held back only while they look like another format."""
    held, head, diagnosis = [], b"", None
    for chunk in chunks:
        if not head and not chunk.data.strip():
            yield chunk
            continue
        held.append(chunk)
        head += chunk.data[:_LOOK]
        diagnosis = _diagnose(head, held[0].data.lstrip().partition(b"\n")[0])
        if not diagnosis or head.count(b"\n") > 2 or len(head) >= _LOOK:
            break
    if diagnosis:
        name = held[0].file
        command = diagnosis[1].format("FILE" if name == STDIN else shlex.quote(name))
        raise DataError(
            f"{'the input' if name == STDIN else name} is {diagnosis[0]}, not JSONL. Use: {command} | hptclassify"
        )
    yield from chain(held, chunks)
