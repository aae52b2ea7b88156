"""Pipes, signals, output files and resuming."""

import json
import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from running import HARMLESS, HOMOPHOBIC, PATIENCE, ask, hpt, jsonl, many, start, verdicts, wait_until

DATA = many(9000) + b"{cut\n" + many(3000)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "in.jsonl").write_bytes(DATA)
    return tmp_path / "in.jsonl"


def half_done(tiny, out, *options):
    """A run that has written the first lines of DATA and is waiting for more."""
    process = start("--model", tiny, "-o", out, *options)
    process.stdin.write(DATA[:5000])
    bookmark = out.with_name(f".{out.name}.resume")
    wait_until(lambda: bookmark.exists() and json.loads(bookmark.read_bytes())["read"]["length"])
    return process


def test_each_answer_comes_before_the_next_line():
    with start() as process:
        assert [ask(process, text)["label"] for text in (HARMLESS, HOMOPHOBIC, HARMLESS)] == [
            "none",
            "homophobic",
            "none",
        ]
        if Path("/proc").exists():
            assert not [link for link in Path(f"/proc/{process.pid}/fd").iterdir() if "socket" in str(link.readlink())]
    assert process.returncode == 0


def test_a_closed_pipe_ends_quietly(source):
    with start(source) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("closed", [[1], [0, 1], [0, 1, 2]])
def test_closed_standard_streams_lose_no_record(tmp_path, closed):
    source, out = tmp_path / "in.jsonl", tmp_path / "out.jsonl"
    source.write_bytes(jsonl(HARMLESS))
    options = {"preexec_fn": lambda: [os.close(number) for number in closed]}
    assert hpt(source, **options).returncode == 74
    assert hpt(source, "-o", out, **options).returncode == 0
    assert [verdict["label"] for verdict in verdicts(out.read_bytes())] == ["none"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_whole_lines_even_in_a_full_pipe(source, number):
    with start(source) as process:
        output = process.stdout.read(10)
        process.send_signal(number)
        assert process.wait(PATIENCE) == 128 + number
        output += process.stdout.read()
        assert (output[-1:], process.stderr.read()) == (b"\n", b"")
    assert 0 < len(verdicts(output)) < 9000


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs Linux's thread ids")
@pytest.mark.parametrize("idle", [True, False], ids=["idle input", "full output"])
def test_a_signal_that_another_thread_receives_still_stops_the_run(source, idle):
    with start(*[] if idle else [source]) as process:
        try:
            assert ask(process, HARMLESS) if idle else process.stdout.read(10)
            tasks = Path(f"/proc/{process.pid}/task")
            wait_until(lambda: all("(sleeping)" in (task / "status").read_text() for task in tasks.iterdir()))
            os.kill(max(int(task.name) for task in tasks.iterdir() if int(task.name) != process.pid), signal.SIGTERM)
            assert process.wait(PATIENCE) == 143
        finally:
            process.kill()


def test_a_signal_waits_for_a_long_line_to_end():
    with start() as process:
        process.stdin.write(json.dumps({"text": "hi", "pad": "x" * 500_000}).encode() + b"\n")
        output = process.stdout.read(10)
        process.terminate()
        assert len(verdicts(output + process.stdout.read())) == 1
    assert process.returncode == 143


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full")
def test_a_full_device():
    with Path("/dev/full").open("wb") as full:
        result = hpt(input=jsonl(HARMLESS), stdout=full)
    assert (result.returncode, result.stderr) == (
        74,
        b"hptclassify: cannot write to standard output: No space left on device\n",
    )


def test_a_file_that_fills_up_keeps_whole_lines_and_resumes(tiny, source, tmp_path):
    command = ("--model", tiny, source, "-o", tmp_path / "out")
    result = hpt(*command, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)))
    assert (result.returncode, len(result.stderr.splitlines())) == (74, 1)
    assert (tmp_path / "out").read_bytes().endswith(b"}}\n")
    hpt(*command, "--resume")
    assert (tmp_path / "out").read_bytes() == hpt("--model", tiny, source).stdout


def test_the_input_is_never_overwritten(source, tmp_path):
    os.link(source, tmp_path / "link")
    with source.open("rb") as reading, source.open("ab") as appending:
        results = [
            hpt(source, "-o", tmp_path / "link"),
            hpt("-o", source, stdin=reading),
            hpt(source, stdout=appending),
        ]
    assert [result.returncode for result in results] == [2, 2, 2]
    assert source.read_bytes() == DATA


@pytest.mark.parametrize("args", [["missing"], ["--model", "nothing"], ["--device", "abacus"], []])
def test_a_failed_start_leaves_the_file_as_it_was(tmp_path, args):
    (tmp_path / "old").write_bytes(b"precious")
    for name in ("old", "new"):
        assert hpt("-o", tmp_path / name, *args, input=b"PK\x03\x04 not a workbook").returncode != 0
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"old": b"precious"}


def test_a_finished_run_replaces_the_file_and_leaves_nothing_else(tmp_path):
    (tmp_path / "out").write_bytes(b"old\n" * 1000)
    assert hpt("-o", tmp_path / "out", input=jsonl(HARMLESS)).returncode == 0
    assert len(verdicts((tmp_path / "out").read_bytes())) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_two_runs_cannot_write_one_file(tiny, tmp_path):
    with half_done(tiny, tmp_path / "out") as first:
        second = hpt("-o", tmp_path / "out", input=jsonl(HARMLESS))
        first.stdin.write(DATA[5000:])
    assert (second.returncode, b"another run" in second.stderr) == (74, True)
    assert len(verdicts((tmp_path / "out").read_bytes())) == 12_001


@pytest.mark.parametrize("options", [[], ["--only-flagged"]])
def test_killed_again_and_again_it_ends_with_the_same_bytes(tiny, source, tmp_path, options):
    source.write_bytes(DATA.replace(HOMOPHOBIC.encode(), b"the video was zorp today"))
    command, out, rng = ("--model", tiny, source, *options), tmp_path / "out", random.Random(0)
    expected = hpt(*command)
    assert expected.stdout
    for share in (0, 0.1, 0.4, 0.7):
        with start(*command, "-o", out, "--resume") as process:
            wait_until(lambda share=share: out.exists() and out.stat().st_size >= share * len(expected.stdout))
            time.sleep(rng.random() / 50)
            process.kill()
    for _ in range(2):  # the second finds the work done
        resumed = hpt(*command, "-o", out, "--resume")
        assert (resumed.returncode, resumed.stderr) == (65, expected.stderr)
        assert out.read_bytes() == expected.stdout


def test_resuming_a_strict_run_does_not_pass_the_broken_line(tiny, source, tmp_path):
    for _ in range(2):
        assert hpt("--model", tiny, source, "--strict", "-o", tmp_path / "out", "--resume").returncode == 65
        assert len(verdicts((tmp_path / "out").read_bytes())) == 9000


def test_resuming_from_a_pipe_drops_a_torn_line(tiny, tmp_path):
    with half_done(tiny, tmp_path / "out") as process:
        process.kill()
    with (tmp_path / "out").open("ab") as out:
        out.write(b'{"torn')
    assert HARMLESS.encode() not in (tmp_path / ".out.resume").read_bytes()
    hpt("--model", tiny, "-o", tmp_path / "out", "--resume", input=DATA)
    assert (tmp_path / "out").read_bytes() == hpt("--model", tiny, input=DATA).stdout


@pytest.mark.parametrize("finished", [False, True])
@pytest.mark.parametrize("change", ["input", "model", "options"])
def test_resume_refuses_a_different_run(tiny, tmp_path, change, finished):
    with half_done(tiny, tmp_path / "out") as process:
        process.communicate() if finished else process.kill()
    before = (tmp_path / "out").read_bytes()
    args = ["--model", "default" if change == "model" else tiny, *["--details"] * (change == "options")]
    result = hpt(
        *args,
        "-o",
        tmp_path / "out",
        "--resume",
        input=DATA.replace(b"lovely", b"lively" if change == "input" else b"lovely"),
    )
    assert result.returncode == 2
    assert change.encode() in result.stderr
    assert (tmp_path / "out").read_bytes() == before


def test_a_file_that_is_piped_into_itself_stays_whole_until_the_end(tiny, source):
    source.chmod(0o640)
    with half_done(tiny, source) as process:
        assert source.read_bytes() == DATA
        process.kill()
    with subprocess.Popen(["cat", source], stdout=subprocess.PIPE) as cat:
        hpt("--model", tiny, "-o", source, "--resume", stdin=cat.stdout)
    assert source.read_bytes() == hpt("--model", tiny, input=DATA).stdout
    assert (source.stat().st_mode & 0o777, [path.name for path in source.parent.iterdir()]) == (0o640, [source.name])


def test_a_strict_run_that_stops_leaves_an_existing_file_alone(tiny, source):
    assert hpt("--model", tiny, "--strict", "-o", source, input=DATA).returncode == 65
    assert {path.name: path.read_bytes() for path in source.parent.iterdir()} == {source.name: DATA}


def test_a_signal_does_not_wait_for_ever_behind_a_stalled_reader():
    with start() as process:
        process.stdin.write(json.dumps({"text": "hi", "pad": "x" * 500_000}).encode() + b"\n")
        process.stdout.read(10)
        process.terminate()
        assert process.wait(PATIENCE) == 143


def test_resuming_in_floating_point_compares_records_and_not_last_digits(tiny, tmp_path):
    command, data = ("--model", tiny, "--device", "torch-cpu", "-o", tmp_path / "out", "--resume"), many(6)
    earlier = b"".join(line[:-1] + b',"hpt":{"label":"none","score":0.12345}}\n' for line in data.splitlines()[:4])
    (tmp_path / "out").write_bytes(earlier[:-9])
    assert hpt(*command, input=data).returncode == 0
    assert [verdict["score"] == 0.12345 for verdict in verdicts((tmp_path / "out").read_bytes())] == [True] * 3 + [
        False
    ] * 3


@pytest.mark.parametrize(
    ("name", "advice"), [("out.csv", b"hptclassify review --all - -o"), ("out.jsonl.gz", b"| gzip >")]
)
def test_an_output_name_that_promises_another_format_is_refused(tmp_path, name, advice):
    result = hpt("-o", tmp_path / name, input=jsonl(HARMLESS))
    assert (result.returncode, advice in result.stderr, list(tmp_path.iterdir())) == (2, True, [])
