"""The splitter and the splicer, with a stand-in for the model."""

import base64
import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hptclassify.ensemble.verdict import Verdict
from hptclassify.records.decoding import utf8_chunks
from hptclassify.stream.labelling import MAX_TEXT, Labeller
from hptclassify.stream.lines import split
from hptclassify.stream.ordering import ordered_map

HPT = b'"hpt":{"label":"none"}}'
KEYS = st.sampled_from(["text", "hpt", "id", '"hpt":', "a\\"]) | st.text(max_size=3)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats(allow_nan=False) | st.text() | st.sampled_from(['"hpt":{', "},", "\\"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)
RECORDS = st.dictionaries(KEYS, VALUES, max_size=4)
LINES = st.binary(max_size=30) | RECORDS.map(lambda record: json.dumps(record).encode())


def run(data, cuts=(), limit=2**20):
    labeller = Labeller(lambda texts, contexts: [Verdict("none")] * len(texts))
    edges = sorted({0, len(data), *(cut % (len(data) + 1) for cut in cuts), *range(0, len(data), limit)})
    blocks = utf8_chunks(data[start:end] for start, end in pairwise(edges))
    return b"".join(labeller(chunk).output for chunk in split("-", blocks, limit))


def original(error):
    return base64.b64decode(error["raw_base64"]) if "raw_base64" in error else error["raw"].encode()


@settings(max_examples=300)
@given(st.lists(LINES, max_size=8), st.lists(st.integers(0)), st.sampled_from([20, 2**20]))
def test_any_bytes_give_one_json_line_for_each_line(lines, cuts, limit):
    data = b"\n".join([b"", *lines])
    numbered = [(n, line) for n, line in enumerate(data.split(b"\n"), 1) if line.strip(b" \t\r") or len(line) > limit]
    *output, rest = run(data, cuts, limit).split(b"\n")
    assert rest == b""
    for (number, line), written in zip(numbered, output, strict=True):
        hpt = json.loads(written.decode())["hpt"]
        if "error" in hpt:
            assert (hpt["line"], original(hpt).removesuffix(b"\r")) == (number, line.removesuffix(b"\r"))
        elif "hpt" not in json.loads(line):
            assert written.startswith(line.rstrip()[:-1])


@given(st.lists(LINES, max_size=8), st.lists(st.integers(0)))
def test_the_way_that_bytes_arrive_changes_nothing(lines, cuts):
    data = b"\n".join([b"", *lines])
    assert run(data, cuts) == run(data)


@given(RECORDS, st.sampled_from([(",", ":"), (" , ", " : ")]), st.booleans())
def test_hpt_comes_last_and_once(record, separators, ascii_only):
    output = run(json.dumps(record, separators=separators, ensure_ascii=ascii_only).encode())
    pairs = json.loads(output, object_pairs_hook=list)
    assert [key for key, _ in pairs] == [*(key for key in record if key != "hpt"), "hpt"]
    assert json.loads(output) == record | {"hpt": {"label": "none"}}
    assert run(output) == output


@pytest.mark.parametrize(
    "start",
    [
        b'{"n":1.10,"big":123456789012345678901234567890,"text":"hi"',
        b'{"n":' + b"9" * 5000 + b',"text":"hi"',
        b'{"n":NaN,"m":-Infinity,"e":1e999,"text":"hi"',
        b'{"text":"cut \\ud83d"',
        '{"text":"a\u2028b\x85c"'.encode(),
        b' { "text" : "a", "text" : "\\u0062" ',
    ],
)
def test_a_records_bytes_are_kept(start):
    assert run(start + b"}\n") == start + b"," + HPT + b"\n"


@pytest.mark.parametrize(
    "line", [b'{"hpt":1,"n":1.10}', b'{"n":1.10,"hpt":{"a":[{"b":"}"}]}}', b'{"h\\u0070t":1,"n":1.10,"hpt":2}']
)
def test_an_old_hpt_is_replaced(line):
    assert run(line) == b'{"n":1.10,' + HPT + b"\n"


@pytest.mark.parametrize(
    "line",
    [
        b'{"id":9,"text":"cut o',
        b'{"text":"caf\xe9"}',
        b"\0" * 64,
        b"[1]",
        b'"text"',
        b"null",
        b'{"a":' * 5000 + b"1" + b"}" * 5000,
        b"{}{}",
    ],
)
def test_a_broken_line_can_be_recovered(line):
    output = run(b'{"text":"a"}\n' + line + b'\n{"text":"b"}\n')
    before, error, after = (json.loads(written)["hpt"] for written in output.splitlines())
    assert before == after == {"label": "none"}
    assert (error["label"], error["file"], error["line"], original(error)) == (None, "-", 2, line)
    assert run(output) == output


@given(st.sampled_from(["utf-8-sig", "utf-16", "utf-16-be"]), st.lists(st.integers(0)))
def test_saved_forms_match_a_clean_file(encoding, cuts):
    lines = ['{"text":"a 🌈"}', '{"text":"நன்றி"}']
    saved = ("\ufeff" * (encoding == "utf-16-be") + "\r\n\r\n".join(lines)).encode(encoding)
    assert run(saved, cuts) == run("\n".join([*lines, ""]).encode())


def test_joined_files_keep_their_byte_order_marks_out_of_the_way():
    assert run('{"a":1}\n'.encode("utf-8-sig") * 2) == (b'{"a":1,' + HPT + b"\n") * 2


def test_text_past_the_limit_is_refused_and_kept():
    record = {"text": "a" * (MAX_TEXT + 1)}
    written = json.loads(run(json.dumps(record).encode(), limit=2**24))
    assert written["text"] == record["text"]
    assert "limit of 1,000,000 characters" in written["hpt"]["error"]


def test_reading_stays_a_bounded_way_ahead():
    read = []

    def items():
        for item in range(200):
            read.append(item)
            yield item

    for item, result in ordered_map([str, str], items()):
        assert result == str(item)
        assert len(read) <= item + 6
    assert len(read) == 200
