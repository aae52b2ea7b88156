"""Every format comes out as the same records."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma
import re
import subprocess
import tempfile
from compression import zstd

import openpyxl
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet
from running import HARMLESS, HOMOPHOBIC, PATIENCE, ROOT, hpt, start, verdicts

from hptclassify.errors import DataError
from hptclassify.records.fields import find_text
from hptclassify.records.reading import Reader, read_lines, read_records

ROWS = [{"id": "007", "Comment": ' two\nlines, "quoted" '}, {"id": "1.10", "Comment": "நன்றி 🌈"}]
JSONL = "".join(json.dumps(row) + "\n" for row in ROWS).encode()


def read(content, paths=(), size=2**17, using=read_records):
    with tempfile.NamedTemporaryFile() as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        return [record for _, record in using(Reader(file.name, paths, size=size))]


def table(rows=ROWS, **options):
    file = io.StringIO()
    csv.writer(file, **options).writerows([list(rows[0]), *(row.values() for row in rows)])
    return file.getvalue()


def workbook(*sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet_file(rows):
    file = io.BytesIO()
    parquet.write_table(pyarrow.Table.from_pylist(rows), file)
    return file.getvalue()


def long_window(data):
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    return compressor.compress(data) + compressor.flush()


FORMS = {
    "csv": table(),
    "excel": table(delimiter=";").encode("utf-8-sig"),
    "unicode text": table(delimiter="\t").encode("utf-16"),
    "titled": "Comments of March\r\n,\r\n" + table() + ",\r\n\r\n",
    "sep line": "sep=;\n" + table(delimiter=";"),
    "gzip": gzip.compress(JSONL[:9]) + gzip.compress(JSONL[9:]),
    "bzip2": bz2.compress(JSONL),
    "xz csv": lzma.compress(table().encode()),
    "zstd": long_window(JSONL),
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "array by lines": "[\n" + ",\n".join(map(json.dumps, ROWS)) + "\n]",
    "indented records": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "page": json.dumps({"data": ROWS, "includes": {"tweets": [{"text": "other"}]}, "meta": {"count": 2}}),
    "yt-dlp": json.dumps({"id": "x", "formats": [{"url": "u"}], "tags": ["a"], "comments": ROWS, "n": 12345}),
    "chat export": json.dumps({"name": "chat", "members": [{"name": "a"}], "messages": ROWS}, indent=1),
    "x archive": "window.YTD.tweets.part0 = " + json.dumps(ROWS, indent=2),
    "parquet": parquet_file(ROWS),
    "xlsx": workbook(
        [["Notes"]],
        [["March"], [], ["id", "Comment"], list(ROWS[0].values()), [None]],
        [["id", "Comment"], list(ROWS[1].values())],
    ),
}


@pytest.mark.parametrize("size", [7, 2**17])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_records(form, size):
    assert read(FORMS[form], size=size) == ROWS


@pytest.mark.parametrize("form", ["excel", "zstd", "indented array", "parquet", "xlsx"])
def test_a_pipe_is_read_as_a_file_is(form):
    result = hpt(input=FORMS[form].encode() if isinstance(FORMS[form], str) else FORMS[form])
    assert (result.returncode, result.stderr) == (0, b"")
    assert [json.loads(line) | {"hpt": 0} for line in result.stdout.splitlines()] == [row | {"hpt": 0} for row in ROWS]


CELLS = st.text(
    st.characters(exclude_categories=["Cs"], exclude_characters="\t") | st.sampled_from(',;"\n\r {}'), max_size=12
)


@given(
    st.lists(st.tuples(st.integers(0).map(str), CELLS), min_size=1, max_size=6),
    st.sampled_from(",;\t|"),
    st.integers(1, 50),
)
def test_any_cells_survive_a_table(cells, separator, size):
    rows = [{"id": number, "text": text} for number, text in cells]
    assert read(table(rows, delimiter=separator), size=size) == rows


@given(
    st.lists(st.fixed_dictionaries({"text": st.text(), "n": st.floats(allow_nan=False) | st.integers()}), max_size=5),
    st.sampled_from([None, 0, 2]),
    st.integers(1, 50),
)
def test_any_items_survive_a_document(rows, indent, size):
    assert read(json.dumps(rows, indent=indent), size=size) == rows
    assert not rows or read(json.dumps({"n": 1.25e30, "items": rows}, indent=indent), size=size) == rows


def test_an_items_own_spelling_is_kept():
    assert read('[\n {"n": 1.10,\n  "text": "\\u0061"}\n]', using=read_lines) == [b'{"n": 1.10,"text": "\\u0061"}']


def test_typed_cells_keep_their_types():
    row = {"text": "a", "n": 3, "when": datetime.datetime(2024, 3, 1, 9, 30)}
    assert (
        read(parquet_file([row]))
        == read(workbook([list(row), list(row.values())]))
        == [row | {"when": "2024-03-01T09:30:00"}]
    )


def test_a_named_column_finds_the_header():
    assert read("Export\nid,Words\n1,hi\n", ["words"]) == [{"id": "1", "Words": "hi"}]


def test_a_stray_quote_or_byte_costs_one_row_and_loses_none():
    result = hpt(input=b'id,text\n1,"open\n2,fine\n3,caf\xe9\n4,"also fine"\n')
    said = verdicts(result.stdout)
    assert (result.returncode, [verdict["label"] for verdict in said]) == (65, [None, "none", None, "none"])
    assert (said[0]["raw"], said[0]["line"], said[2]["line"]) == ('1,"open', 2, 4)
    assert b"line 4: not UTF-8" in result.stderr


@pytest.mark.parametrize("content", [gzip.compress(JSONL)[:-4], json.dumps([*ROWS, {"text": "cut"}])[:-6].encode()])
def test_a_file_that_is_cut_short_gives_its_records_and_says_so(content):
    result = hpt(input=content)
    assert (result.returncode, len(verdicts(result.stdout)), b"not read" in result.stderr) == (65, 2, True)


def test_two_lists_of_comments_are_not_taken_for_one():
    with pytest.raises(DataError, match=r"jq -c '\.b\[\]'"):
        read(json.dumps({"a": ROWS, "b": ROWS}))


@pytest.mark.parametrize("count", [1, 2])
def test_jsonl_with_a_video_downloaders_keys_is_still_jsonl(count):
    record = {"id": "x", "title": "hi", "thumbnails": [{"url": "u"}], "comments": 3}
    assert read((json.dumps(record) + "\n") * count, ["title"]) == [record] * count


def test_log_lines_at_the_start_of_a_slow_pipe_are_only_broken_lines():
    data = b"INFO,starting up\nINFO,message\nINFO,ready\n" + JSONL
    assert read(data, size=5, using=read_lines) == data.splitlines()


def test_a_table_on_a_pipe_is_labelled_as_it_comes():
    with start() as process:
        process.stdin.write(b"id,text\n" + b"1,lovely\n" * 60)
        assert [json.loads(process.stdout.readline())["id"] for _ in range(60)] == ["1"] * 60
        process.stdin.write(b"2,later\n")
        assert json.loads(process.stdout.readline())["id"] == "2"


def listing(*children):
    return {"kind": "Listing", "data": {"children": list(children)}}


def comment(body, *replies):
    return {"kind": "t1", "data": {"body": body, "replies": listing(*replies) if replies else ""}}


def test_a_reddit_thread_gives_every_reply_directly_and_by_the_documented_recipe():
    post = {"kind": "t3", "data": {"title": "a post", "selftext": ""}}
    thread = json.dumps(
        [
            listing(post),
            listing(
                comment(HARMLESS, comment("second", comment(HOMOPHOBIC))), {"kind": "more", "data": {"children": ["x"]}}
            ),
        ]
    )
    (recipe,) = re.findall(r"jq -c '(.*\"t1\".*)' thread.json", (ROOT / "docs/input.md").read_text())
    piped = subprocess.check_output(["jq", "-c", recipe], input=thread.encode(), timeout=PATIENCE)
    for content in (thread, piped):
        assert [find_text(record).strip() for record in read(content)] == ["a post", HARMLESS, "second", HOMOPHOBIC]


def test_the_documented_recipe_makes_a_page_of_retweets_whole():
    page = {
        "data": [
            {"id": "2", "text": "RT @a: wh…", "referenced_tweets": [{"type": "retweeted", "id": "1"}]},
            {"id": "3", "text": "own"},
        ],
        "includes": {"tweets": [{"id": "1", "text": "whole"}]},
    }
    (recipe,) = re.findall(r"jq -c '(.*includes.*)' page.json", (ROOT / "docs/input.md").read_text())
    piped = subprocess.check_output(["jq", "-c", recipe], input=json.dumps(page).encode(), timeout=PATIENCE)
    assert [find_text(record) for record in read(piped)] == ["whole", "own"]


def test_an_unquoted_separator_never_cuts_a_comment_in_silence():
    assert read("id,text\n1,one, two\n") == [{"id": "1", "text": "one, two"}]
    assert read("text,id,\none,1,a note\n") == [{"text": "one", "id": "1", "column_3": "a note"}]
    with pytest.raises(DataError, match=r"line 2: .* too many cells"):
        read("text,id\none, two,1\n")
