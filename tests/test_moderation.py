"""review, adapt and summary."""

import csv
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import HARMLESS, HOMOPHOBIC, PATIENCE, PROGRAM, ROOT, hpt
from scipy import stats
from test_default_model import FLOORS, TAMIL, TANGLISH, sentences

from hptclassify import Classifier
from hptclassify.moderation.counting import wilson
from hptclassify.records.labelled import read_labelled
from hptclassify.records.spreadsheet import defused, restored

MARKUP = '</script><img src=x onerror="document.title=1"> zorp & (more)'


def result(text, label, score, words=(), /, **fields):
    return (
        json.dumps({**fields, "text": text, "hpt": {"label": label, "score": score, "lang": "en", "words": words}})
        + "\n"
    )


@pytest.fixture
def labelled(tmp_path):
    lines = [
        result("fine", "none", 0.2, id=1),
        result("=1+1 நன்றி 🌈", "homophobic", 0.6, id=2, author={"name": "@sam"}, label="their own"),
        result(MARKUP, "transphobic", 0.9, ["zorp & (more)"], id=3),
        '{"id":4,"text":"好看","hpt":{"label":null,"skipped":"unsupported script"}}\n',
        '{"hpt":{"label":null,"error":"invalid JSON","raw":"{"}}\n',
    ]
    (tmp_path / "labelled.jsonl").write_text("".join(lines))
    return tmp_path / "labelled.jsonl"


def queue(labelled, *options):
    assert hpt("review", labelled, "-o", labelled.with_name("queue.csv"), *options).returncode == 0
    with labelled.with_name("queue.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("options", "ids"), [([], "32"), (["--top", 1], "3"), (["--top", 9], "321"), (["--all"], "3214")]
)
def test_a_queue_has_the_most_likely_first(labelled, options, ids):
    assert "".join(row["id"] for row in queue(labelled, *options)) == ids


def test_a_csv_queue_holds_no_formula_and_gives_its_decisions_back(labelled):
    rows, path = queue(labelled), labelled.with_name("queue.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert (rows[1]["decision"], rows[1]["text"], rows[1]["author.name"]) == ("", "'=1+1 நன்றி 🌈", "'@sam")
    rows[1]["decision"] = " N"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=";").writerows([rows[0].keys(), *(row.values() for row in rows)])
    assert [(example.text, example.label) for example in read_labelled(path)] == [("=1+1 நன்றி 🌈", 0)]
    assert b"holds decisions" in hpt("review", labelled, "-o", path).stderr


@given(st.text("'=+-@ \t\ra"))
def test_defusing_can_be_undone(cell):
    assert not defused(cell).lstrip().startswith(tuple("=+-@"))
    assert restored(defused(cell)) == cell


def test_unlabelled_input_is_named(tmp_path):
    done = hpt("review", "-o", tmp_path / "q.html", input=b'{"text":"a"}')
    assert (done.returncode, b"not labelled" in done.stderr, list(tmp_path.iterdir())) == (65, True, [])


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_page_in_a_browser(labelled, tmp_path):
    from playwright.sync_api import sync_playwright

    with labelled.open("a") as file:
        file.writelines(result(f"comment {index}", "homophobic", 0.5) for index in range(4998))
    assert hpt("review", labelled, "-o", tmp_path / "queue.html").returncode == 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests, errors = browser.new_page(viewport={"width": 360, "height": 640}), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "queue.html").as_uri())
        assert (page.inner_text("#text"), page.inner_text("mark"), page.title()) == (
            MARKUP,
            "zorp & (more)",
            "Review queue",
        )
        assert page.locator("img").count() == 0
        assert page.locator("*").count() < 200
        assert all(
            box["x"] + box["width"] <= 360 and box["y"] + box["height"] <= 640
            for box in (button.bounding_box() for button in page.locator("footer button").all())
        )
        for key in "thuj":
            page.keyboard.press(key)
        page.click("text=Neither")
        page.reload()
        assert (page.inner_text("#count"), page.inner_text("#text")) == ("2 of 5,000 decided", "comment 1")
        with page.expect_download() as download:
            page.click("#save")
        download.value.save_as(tmp_path / "decisions.jsonl")
    assert [(example.text, example.label) for example in read_labelled(tmp_path / "decisions.jsonl")] == [
        (MARKUP, 2),
        ("comment 0", 0),
    ]
    assert (errors, {url[:5] for url in requests}) == ([], {"file:"})


CODED = [
    f"{start} the zorp brigade {end}"
    for start in ("here comes", "ugh,", "typical of", "keep out", "so tired of")
    for end in ("again", "as usual", "lol")
]


def test_corrections_stick_and_spread_and_leave_the_rest(classify, tmp_path):
    cleared = "Gay people are disgusting is the name of our band"
    rows = (
        [(text, "homophobic") for text in CODED[1:]]
        + [(text, "none") for text in (cleared, *sentences(5))]
        + [("这个视频很好看", "transphobic")]
    )
    (tmp_path / "fixes.jsonl").write_text(
        "".join(json.dumps({"text": text, "label": label}) + "\n" for text, label in rows)
    )
    figures = json.loads(hpt("adapt", tmp_path / "fixes.jsonl", "--out", tmp_path / "new", "--json").stdout)["en"]
    assert figures["after"]["missed"] < figures["before"]["missed"]
    adapted = Classifier(tmp_path / "new", device="cpu")
    assert [adapted(text.upper()).label for text, _ in rows] == [label for _, label in rows]
    assert (classify(CODED[0]).flagged, adapted(CODED[0]).flagged) == (False, True)
    others = [HARMLESS, HOMOPHOBIC, *sentences(50, 1), *(example.text for example in FLOORS if not example.label)]
    assert [verdict.label for verdict in adapted(others)] == [verdict.label for verdict in classify(others)]
    assert [verdict.score for verdict in adapted([TAMIL, TANGLISH])] == [
        verdict.score for verdict in classify([TAMIL, TANGLISH])
    ]
    assert [Classifier(tmp_path / "new", device="cpu")(text) for text in others[:3]] == adapted(others[:3])
    assert adapted(HARMLESS).model != classify(HARMLESS).model
    assert not any(b"zorp brigade" in path.read_bytes() for path in (tmp_path / "new").iterdir())

    again = json.dumps({"text": CODED[1], "label": "none"}).encode()
    assert hpt("adapt", "-", "--model", tmp_path / "new", "--out", tmp_path / "new", input=again).returncode == 0
    assert [verdict.label for verdict in Classifier(tmp_path / "new")([CODED[1], CODED[2], cleared])] == [
        "none",
        "homophobic",
        "none",
    ]


def test_adapt_never_replaces_a_trained_ensemble(tmp_path):
    trained = shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "trained")
    before = sorted(trained.iterdir())
    assert hpt("adapt", ROOT / "examples/decisions.csv", "--out", trained).returncode == 2
    assert sorted(trained.iterdir()) == before


def test_summary_counts_every_record(labelled):
    figures = json.loads(hpt("summary", "--json", labelled).stdout)
    assert figures.pop("interval") == pytest.approx(wilson(2, 3))
    assert figures == {
        "records": 5,
        "none": 1,
        "homophobic": 1,
        "transphobic": 1,
        "unread": 1,
        "broken": 1,
        "flagged": 2,
        "flag_rate": 2 / 3,
    }


@given(st.integers(0, 50), st.integers(1, 50))
def test_intervals_match_scipy(hits, misses):
    assert wilson(hits, hits + misses) == pytest.approx(
        tuple(stats.binomtest(hits, hits + misses).proportion_ci(method="wilson")), abs=1e-4
    )


def test_a_raid_comes_first_however_its_times_are_written():
    raid = [
        "2024-03-01T09:05:00Z",
        "2024-03-01T14:50:00+05:30",
        1709284200,
        "1709284200000",
        "Fri Mar 01 09:59:00 +0000 2024",
    ]
    data = "".join(result("a", "homophobic", 0.9, at=at) for at in [*raid, "2024-03-01 02:00"]) + result(
        "b", "none", 0.1, at="2024-03-02"
    )
    groups = json.loads(hpt("summary", "--by", "at", "--per", "hour", "--json", input=data.encode()).stdout)["groups"]
    assert [(group["group"], group["flagged"]) for group in groups] == [
        ("2024-03-01 09:00", 5),
        ("2024-03-01 02:00", 1),
        ("2024-03-02 00:00", 0),
    ]
    assert (
        b"'01/02/2024'"
        in hpt("summary", "--by", "at", "--per", "day", input=result("a", "none", 0, at="01/02/2024").encode()).stderr
    )
    assert b"--by takes one of at, text" in hpt("summary", "--by", "when", input=data.encode()).stderr


def test_a_checked_sample_corrects_the_rate_for_both_errors(tmp_path):
    """A fifth is flagged. Half of the flags are right, and a quarter of the rest is missed hate: 0.3 in all."""
    (tmp_path / "all").write_text(result("a", "homophobic", 0.9) * 200 + result("b", "none", 0.1) * 800)
    sample = [("homophobic", "h"), ("homophobic", "n"), ("none", "h"), *[("none", "n")] * 3] * 10
    (tmp_path / "checked").write_text("".join(result("a", label, 0.5, decision=decision) for label, decision in sample))
    true = json.loads(hpt("summary", tmp_path / "all", "--checked", tmp_path / "checked", "--json").stdout)["true_rate"]
    assert 0.15 < true["interval"][0] < true["rate"] == pytest.approx(0.3)
    assert 0.3 < true["interval"][1] < 0.45


def test_the_documented_night_runs_as_it_is_shown(tmp_path):
    """Scores and hashes may differ in their last digits between processors, so digits are not compared."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/moderating.md").read_text(), re.DOTALL)
    steps = [step.partition("\n") for block in blocks for step in re.split(r"^\$ ", block, flags=re.MULTILINE)[1:]]
    assert len(steps) > 5
    environment = os.environ | {"PATH": f"{Path(PROGRAM).parent}:{os.environ['PATH']}"}
    for command, _, shown in steps:
        printed = subprocess.check_output(
            ["bash", "-o", "pipefail", "-c", command], cwd=tmp_path, env=environment, text=True, timeout=PATIENCE
        )
        assert re.sub(r"0\.\d+", "", printed) == re.sub(r"0\.\d+", "", shown), command
