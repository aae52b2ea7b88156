"""Read one line as a record, and add `hpt` to its own bytes."""

import base64
import codecs
import json
import re
from itertools import accumulate
from typing import Any

import orjson

KEY = "hpt"
MAX_LINE = 16 * 2**20  # bytes
_DEEPEST = 1024  # levels of nesting, as in orjson. The slower parser would go as deep as the stack allows.
_SPACE = b" \t\r"
_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"|[{}\[\],]')
_NESTING = {b"{": 1, b"[": 1, b"}": -1, b"]": -1}
_SHOWN = 300  # bytes of an overlong line that also appear as text


class BrokenLine(Exception):
    pass


def trim(line: bytes) -> bytes:
    """Files joined with `cat` bring their byte order marks along."""
    return line.removeprefix(codecs.BOM_UTF8).rstrip(_SPACE)


def parse(line: bytes) -> dict[str, Any]:
    try:
        record = orjson.loads(line)
    except orjson.JSONDecodeError:
        # The slower parser also takes NaN, huge numbers and the lone surrogates of tweets cut in mid-emoji.
        try:
            record = json.loads(line.decode(), parse_int=float)
            if max(accumulate(_NESTING.get(token[0], 0) for token in _TOKEN.finditer(line)), default=0) > _DEEPEST:
                raise RecursionError
        except UnicodeDecodeError as error:
            raise BrokenLine(f"invalid UTF-8 at byte {error.start + 1}") from None
        except json.JSONDecodeError as error:
            raise BrokenLine(f"invalid JSON: {error.msg.removesuffix(' at')} at column {error.colno}") from None
        except RecursionError:
            raise BrokenLine("nested too deeply") from None
    if not isinstance(record, dict):
        raise BrokenLine("not a JSON object")
    return record


def _without_key(line: bytes) -> bytes:
    """The object's bytes less each top-level member named `hpt`, however that name is escaped."""
    opening = start = line.index(b"{") + 1
    members, depth, name = [], 0, None
    for token in _TOKEN.finditer(line, start):
        symbol = token[0]
        if depth == 0 and symbol in (b",", b"}"):
            if name != KEY:
                members.append(line[start : token.start()])
            start, name = token.end(), None
        elif name is None:
            name = json.loads(symbol)
        else:
            depth += _NESTING.get(symbol, 0)
    return line[:opening] + b",".join(members) + b"}"


def splice(line: bytes, record: dict[str, Any], value: bytes) -> bytes:
    """The trimmed line that `record` was parsed from, with `value` as its last member."""
    relabelled = KEY in record
    if relabelled:
        line = _without_key(line)
    return b'%b%b"hpt":%b}\n' % (line[:-1], b"," if len(record) > relabelled else b"", value)


def is_error_record(record: dict[str, Any]) -> bool:
    """Such a record is all that is left of a broken line, so labelling it again must not replace it."""
    return len(record) == 1 and isinstance(record.get(KEY), dict) and "raw" in record[KEY]


def error_value(error: str, file: str, line: int, **more: str) -> bytes:
    name = file.encode(errors="backslashreplace").decode()
    return orjson.dumps({"label": None, "error": error, "file": name, "line": line, **more})


def error_record(error: str, file: str, line: int, raw: bytes) -> bytes:
    """`raw` gives the line back. If it is not UTF-8, `raw_base64` has the exact bytes."""
    text = raw.decode(errors="replace")
    exact = {} if text.encode() == raw else {"raw_base64": base64.b64encode(raw).decode()}
    return b'{"hpt":%b}\n' % error_value(error, file, line, raw=text, **exact)


LONG_RECORD_END = b'"}}\n'


def long_record_start(error: str, file: str, line: int, head: bytes) -> bytes:
    """An error record up to the start of its base64, for a line that is never held whole."""
    value = error_value(error, file, line, raw=head[:_SHOWN].decode(errors="replace"), raw_base64="")
    return b'{"hpt":' + value.removesuffix(b'"}')
