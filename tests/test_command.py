"""The real command, on the shipped model."""

import base64
import json
import os
import pty
import re
import shutil
import subprocess
import sys
import termios
import tomllib

import pytest
from running import HARMLESS, HOMOPHOBIC, PROGRAM, ROOT, TRANSPHOBIC, hpt, jsonl, verdicts

from hptclassify.cli import COMMANDS
from hptclassify.cli.label import label
from hptclassify.cli.manual import manual
from hptclassify.stream.lines import MAX_LINE

THREE = jsonl(HARMLESS, HOMOPHOBIC, TRANSPHOBIC)


def labels(result):
    return [verdict["label"] for verdict in verdicts(result.stdout)]


def on_terminal(stream, *args, **options):
    """Run with one stream on a terminal, and return the result and what the terminal showed."""
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 100))
    result = hpt(*args, **{stream: theirs}, **options)
    os.write(theirs, b"<end>")
    shown = b""
    while not shown.endswith(b"<end>"):
        shown += os.read(ours, 65536)
    return result, shown.removesuffix(b"<end>")


def test_the_example_file():
    path = ROOT / "examples" / "comments.jsonl"
    result = hpt("--vote", "weighted", input=path.read_bytes())
    assert (result.returncode, result.stderr) == (0, b"")
    assert labels(result) == ["none", "none", "homophobic", "transphobic", "none", "none", "none", None, None]
    first, *_, last = verdicts(result.stdout)
    assert (list(first), last) == (["label", "score", "lang", "model"], {"label": None, "skipped": "no text"})
    for before, after in zip(path.read_bytes().splitlines(), result.stdout.splitlines(), strict=True):
        assert after.startswith(before[:-1] + b',"hpt":{')


def test_it_runs_with_no_environment_and_leaves_nothing_behind(tmp_path):
    result = hpt(
        input=THREE + '{"text":"நன்றி"}'.encode(),
        env={"LANG": "C", "HOME": str(tmp_path), "TMPDIR": str(tmp_path)},
        cwd=tmp_path,
    )
    assert (labels(result), result.stderr) == (["none", "homophobic", "transphobic", "none"], b"")
    assert not list(tmp_path.iterdir())
    assert hpt(input=THREE, env={"HOME": "/nonexistent"}).stdout == result.stdout.rsplit(b"\n", 2)[0] + b"\n"


def test_labelling_on_a_cpu_imports_nothing_heavy():
    imported = hpt("--device", "cpu", input=THREE, env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr.decode().split()
    assert "onnxruntime" in imported
    assert not {"torch", "transformers", "huggingface_hub", "sklearn", "hptclassify.training"} & set(imported)
    assert b"numpy" not in hpt("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr


def test_files_and_standard_input_in_order(tmp_path):
    (tmp_path / "a").write_bytes(jsonl(HOMOPHOBIC).rstrip())
    (tmp_path / "b").write_bytes(b"\n{cut")
    result = hpt("a", "-", "b", input=jsonl(HARMLESS), cwd=tmp_path)
    assert (result.returncode, labels(result)) == (65, ["homophobic", "none", None])
    assert (verdicts(result.stdout)[2]["file"], verdicts(result.stdout)[2]["line"]) == ("b", 2)


def test_empty_input():
    result = hpt(input=b"\n \n")
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")


def test_only_flagged():
    assert labels(hpt("--only-flagged", input=THREE + b'{"body":"[deleted]"}')) == ["homophobic", "transphobic"]


def test_details_show_how_the_vote_went():
    for verdict in verdicts(hpt("--details", input=THREE).stdout):
        assert sum(verdict["probabilities"].values()) == pytest.approx(1, abs=1e-4)
        assert len(verdict["votes"]) >= 3
        sums = {
            said: sum(verdict["weights"][m] for m, vote in verdict["votes"].items() if vote == said)
            for said in verdict["votes"].values()
        }
        assert verdict["label"] == max(sums, key=sums.get)


def test_field_and_lang():
    record = json.dumps({"text": HARMLESS, "a": {"b": HOMOPHOBIC}}).encode()
    assert labels(hpt("--field", "a.b", input=record)) == ["homophobic"]
    assert verdicts(hpt("--lang", "ta-en", input=record).stdout)[0]["lang"] == "ta-en"


def test_many_broken_lines_give_few_messages():
    result = hpt(input=THREE + b'{"cut\n' * 5000 + THREE)
    assert (result.returncode, len(labels(result))) == (65, 5006)
    assert len(result.stderr.splitlines()) <= 6
    assert b"5,000 broken lines" in result.stderr


def test_strict_stops_at_the_first_broken_line():
    result = hpt("--strict", input=THREE + b"{cut\n" + THREE)
    assert (result.returncode, len(labels(result))) == (65, 3)
    assert b"line 4" in result.stderr


def test_a_line_past_the_limit_is_refused_and_recoverable():
    line = b'{"text":"' + b"a" * (MAX_LINE + 300_000) + b'"}'
    result = hpt(input=THREE + line + b"\n" + THREE)
    error = verdicts(result.stdout)[3]
    assert (result.returncode, len(labels(result)), error["error"]) == (65, 7, "line longer than the limit of 16 MiB")
    assert base64.b64decode(error["raw_base64"]) == line


def test_records_with_no_text_are_no_error_among_others():
    result = hpt(input=b'{"kind":"identity"}\n{"body":"[deleted]"}\n{"text":""}\n')
    assert (result.returncode, labels(result), result.stderr) == (0, [None] * 3, b"")


def test_no_text_field_anywhere_fails_and_names_the_keys():
    result = hpt(input=b'{"id":1,"post":{"words\\u001b[2J":"hi"}}\n' * 3)
    assert (result.returncode, labels(result)) == (65, [None] * 3)
    assert b"Keys seen: id, post.words\\x1b[2J." in result.stderr
    assert b"--field" in result.stderr


def test_a_file_with_no_text_among_others_is_named(tmp_path):
    (tmp_path / "good").write_bytes(THREE)
    (tmp_path / "bad").write_bytes(b'{"caption":null,"words":"hi"}')
    result = hpt("good", "bad", cwd=tmp_path)
    assert (result.returncode, len(labels(result))) == (65, 4)
    assert b"no record in bad has a text field. Keys seen: caption, words" in result.stderr


@pytest.mark.parametrize("option", ["--field", "--context"])
def test_a_path_that_never_matches_is_named(option):
    result = hpt("--field", "text", option, "titel", input=THREE)
    assert (result.returncode, result.stderr) == (65, f"hptclassify: no record has text at {option} titel\n".encode())


def test_only_flagged_says_what_went_unread():
    result = hpt("--only-flagged", input=jsonl(HARMLESS, "这个视频很好看", "RT @sam: it was a very long…"))
    assert (result.returncode, result.stdout) == (0, b"")
    assert b"1 of 3 comments went unread" in result.stderr
    assert b"1 retweets were cut short" in result.stderr


def test_a_page_of_comments_never_gets_one_label():
    page = (
        json.dumps({"data": [{"id": "1", "text": HARMLESS}, {"id": "2", "text": HOMOPHOBIC}], "meta": {}}).encode()
        + b"\n"
    )
    result = hpt("--field", "data.text", input=page)
    assert (result.returncode, labels(result)) == (0, ["none", "homophobic"])
    result = hpt("--field", "data.text", input=page * 2)
    assert (result.returncode, labels(result), b"jq -c '.data[]'" in result.stderr) == (65, [None, None], True)


def test_context_chooses_the_question_for_each_record():
    titles = ["Our town's first Pride parade", "Ten-minute lemon rice", None, HOMOPHOBIC]
    texts = ["These people are freaks."] * 3 + [HARMLESS]
    data = "\n".join(
        json.dumps({"text": text, "video": {"title": title}}) for text, title in zip(texts, titles, strict=True)
    )
    said = verdicts(hpt("--context", "video.title", input=data.encode()).stdout)
    assert [(verdict["label"] != "none", verdict.get("on_topic")) for verdict in said] == [
        (True, True),
        (False, None),
        (False, None),
        (False, True),
    ]
    assert verdicts(hpt("--on-topic", input=data.encode()).stdout)[1] == said[0]


def test_a_later_file_that_cannot_be_read_stops_the_run_before_any_output(tmp_path):
    (tmp_path / "good").write_bytes(b'{"id":1,"text":"hi","formats":["short"],"comments":3}')
    (tmp_path / "bad").write_bytes(b'{"text":"a"}\r{"text":"b"}\r')
    assert labels(hpt("good", cwd=tmp_path)) == ["none"]
    result = hpt("good", "bad", "good", cwd=tmp_path)
    assert (result.returncode, result.stdout, b"tr '" in result.stderr) == (65, b"", True)


@pytest.mark.parametrize("first", [b"[1, 2]", b'[{"a":1}]', b"{", b"oops, sorry"])
def test_a_broken_first_line_is_only_a_broken_line(first):
    assert labels(hpt(input=first + b"\n" + THREE)) == [None, "none", "homophobic", "transphobic"]


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["--vote", "loudest"], 2, b"--vote"),
        (["--threshold", "nan"], 2, b"threshold"),
        (["--resume"], 2, b"-o FILE"),
        (["missing.jsonl"], 66, b"missing.jsonl"),
        (["."], 66, b"directory"),
        (["--model", "nothing"], 69, b"no model nothing"),
        (["--model", "nobody/nothing"], 69, b"with a network"),
        (["-o", "/no/such/folder/out"], 74, b"/no/such/folder/out"),
        (["train", "nothing", "--data", ".", "--dry-run"], 66, b"shipped: default"),
    ],
)
def test_user_errors(args, status, message):
    result = hpt(*args, input=THREE)
    assert (result.returncode, result.stdout) == (status, b"")
    assert message in result.stderr
    assert b"Traceback" not in result.stderr


@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("whole.*", lambda path: path.write_bytes(path.read_bytes()[:-1] + b"?"), b"does not match its checksum"),
        ("router.*", lambda path: path.unlink(), b"router."),
        ("manifest.json", lambda path: path.write_text("{"), b"manifest.json"),
        ("manifest.json", lambda path: path.write_text('{"format": 99}'), b"upgrade hptclassify"),
        (
            "manifest.json",
            lambda path: path.write_text(path.read_text().replace('"window": 480', '"window": 0')),
            b"window",
        ),
        (
            "manifest.json",
            lambda path: path.write_text(path.read_text().replace('"seats": [', '"seats": [], "x": [')),
            b"seats",
        ),
    ],
)
def test_a_damaged_or_newer_folder_is_refused_by_name(tiny, tmp_path, pattern, damage, message):
    copy = shutil.copytree(tiny, tmp_path / "copy")
    damage(next(copy.glob(pattern)))
    result = hpt("--model", copy, input=THREE)
    assert (result.returncode, result.stdout) == (69, b"")
    assert str(copy).encode() in result.stderr
    assert message in result.stderr


def test_a_terminal_gets_a_bar_and_a_summary():
    _, shown = on_terminal("stderr", input=THREE + b'{"text":""}')
    assert b"lines/s]" in shown
    assert b"1 none, 1 homophobic, 1 transphobic, 1 skipped (1 no text), 0 broken" in shown
    assert on_terminal("stderr", "-q", input=THREE)[1] == b""


def test_help_and_no_hang_when_input_is_a_terminal():
    result, _ = on_terminal("stdin")
    assert result.returncode == 2
    assert b"Usage:" in result.stderr


def test_info():
    shown = hpt("info").stdout.decode()
    manifest = json.loads(hpt("info", "--json").stdout)
    assert all(len(manifest["tracks"][lang]["on_topic"]["seats"]) >= 3 for lang in ("en", "ta", "ta-en"))
    assert all(name in shown for name in manifest["members"])


@pytest.mark.parametrize(
    ("words", "expected"), [("--vo", "--vote"), ("--vote w", "weighted"), ("tr", "train"), ("train --dr", "--dry-run")]
)
def test_completion(words, expected):
    environment = {
        "_HPTCLASSIFY_COMPLETE": "bash_complete",
        "COMP_WORDS": f"hptclassify {words}",
        "COMP_CWORD": str(len(words.split())),
    }
    assert hpt(env=environment).stdout.decode().split() == [f"plain,{expected}"]


def test_the_man_page_is_current():
    assert (ROOT / "man" / "hptclassify.1").read_text() == manual() + "\n", (
        "python -m hptclassify.cli.manual > man/hptclassify.1"
    )


def test_every_option_is_documented():
    docs = "".join(path.read_text() for path in (ROOT / "docs").glob("*.md"))
    options = {name for command in (label, *COMMANDS.values()) for option in command.params for name in option.opts}
    assert [name for name in options if name.startswith("--") and name not in docs] == []


def test_the_wheel_runs_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    assert next(tmp_path.glob("*.whl")).stat().st_size < 90_000_000
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "site", "zip")
    assert list(tmp_path.glob("site/*.data/data/share/man/man1/hptclassify.1"))
    assert (tmp_path / "site/hptclassify/training/recipes/written/harmless.toml").exists()
    options = {"env": {"PYTHONPATH": str(tmp_path / "site")}, "cwd": tmp_path}
    assert str(tmp_path).encode() in subprocess.check_output([PROGRAM, "info"], **options)
    assert labels(hpt(input=THREE, **options)) == ["none", "homophobic", "transphobic"]


def test_the_install_for_cpus_lists_every_dependency_but_torchs():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    listed = [line for line in (ROOT / "requirements-cpu.txt").read_text().splitlines() if not line.startswith("#")]
    assert listed == [line for line in dependencies if not re.match("torch|transformers|accelerate", line)]
