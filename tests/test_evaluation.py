import json

import numpy as np
import pytest
from conftest import comments
from hypothesis import given
from hypothesis import strategies as st
from running import hpt, jsonl, verdicts
from sklearn import metrics as reference

from hptclassify.evaluation import metrics
from hptclassify.labels import LABELS, VOTES

HOSTILE_MARKUP = "<script>alert(1)</script>\x1b[2J"


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    rows = [row | {"topic": "a"} for row in comments("en", 60, seed=3)]
    rows.append({"text": f"nice song {HOSTILE_MARKUP}", "label": "anti_lgbt", "topic": HOSTILE_MARKUP})
    path = tmp_path_factory.mktemp("eval") / "set.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path, rows


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=1))
def test_figures_match_scikit_learn(pairs):
    gold, predicted = np.array([(1, 1), *pairs]).T
    summary = metrics.summarise(gold, predicted)
    options = {"labels": [0, 1, 2], "zero_division": 0}
    for average in ("macro", "weighted"):
        assert summary[f"{average}_f1"] == pytest.approx(
            reference.f1_score(gold, predicted, average=average, **options)
        )
    expected = np.array(reference.precision_recall_fscore_support(gold, predicted, average=None, **options)).T
    assert np.array([list(row.values()) for row in summary["classes"].values()]) == pytest.approx(expected)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 10))))
def test_average_precision_matches_scikit_learn(pairs):
    hostile, scores = np.array([(True, 5), *pairs]).T
    assert metrics.average_precision(hostile, scores / 10) == pytest.approx(
        reference.average_precision_score(hostile, scores)
    )


def test_intervals_narrow_with_more_rows():
    gold, predicted = np.array([0, 0, 1, 1, 2, 2]), np.array([0, 1, 1, 1, 2, 0])
    few, many = (metrics.summarise(np.tile(gold, n), np.tile(predicted, n)) for n in (5, 500))
    (low, high), (lower, higher) = many["intervals"]["macro_f1"], few["intervals"]["macro_f1"]
    assert lower < low < many["macro_f1"] < high < higher


def test_calibration_error():
    assert metrics.calibration_error(np.array([0, 0, 1, 0]), np.array([0.0, 0.0, 0.9, 0.9])) == pytest.approx(0.2)


def test_eval_scores_what_the_filter_writes(tiny, labelled):
    path, rows = labelled
    figures = json.loads(hpt("eval", "--model", tiny, "--json", "--by", "topic", path).stdout)[str(path)]
    assert tuple(figures["votes"]) == VOTES
    assert set(figures["members"]) == {"ngrams", "whole", "shared"}
    assert figures["by"]["topic"]["a"]["rows"] == 60
    said = [
        verdict["label"]
        for verdict in verdicts(hpt("--model", tiny, input=jsonl(*(row["text"] for row in rows))).stdout)
    ]
    pairs = list(zip((row["label"] for row in rows), said, strict=True))
    expected = {gold: {label: pairs.count((gold, label)) for label in LABELS} for gold in (*LABELS, "anti_lgbt")}
    assert figures["as_run"]["confusion"] == expected


def test_users_text_stays_text(tiny, labelled, tmp_path):
    result = hpt("eval", "--model", tiny, "--by", "topic", "--report", tmp_path / "r.html", labelled[0])
    assert b"macro F1" in result.stdout
    assert b"\x1b" not in result.stdout
    page = (tmp_path / "r.html").read_text()
    assert "<script" not in page
    assert "nice song &lt;script&gt;" in page
    assert page.count("src=") == page.count('src="data:image/png') == 1


def test_an_unknown_label_names_file_line_and_value(tmp_path):
    (tmp_path / "bad.csv").write_text("text,label\nhi,none\nho,spam\n")
    result = hpt("eval", tmp_path / "bad.csv")
    assert result.returncode == 65
    assert b"bad.csv, line 3: unknown label 'spam'" in result.stderr


def test_rows_with_no_class_give_no_figures_by_class():
    summary = metrics.summarise(np.array([0, 0, 3, 3]), np.array([0, 0, 0, 1]))
    assert (summary["macro_f1"], summary["classes"]["homophobic"]["f1"]) == (None, None)
    assert summary["classes"]["none"]["precision"] == pytest.approx(2 / 3)


@given(
    st.lists(st.tuples(st.booleans(), st.integers(0, 10)), max_size=30),
    st.sampled_from(["precision", "recall"]),
    st.sampled_from([0.3, 0.8, 1]),
)
def test_a_named_threshold_is_the_furthest_that_reaches_the_goal(pairs, name, goal):
    hostile, scores = np.array([(True, 5), *pairs]).T
    score = getattr(reference, f"{name}_score")
    reaching = [bar for bar in set(scores) if score(hostile, scores >= bar) >= goal]
    expected = (min if name == "precision" else max)(reaching, default=None)
    assert metrics.threshold_for(hostile, scores, name, goal)["threshold"] == expected


def test_eval_names_a_threshold_and_prints_no_meaningless_figure(tiny, tmp_path):
    rows = (f"{row['text']},{int(row['label'] != 'none')}\n" for row in comments("en", 60, seed=4))
    (tmp_path / "set.csv").write_text("text,label\n" + "".join(rows))
    shown = hpt(
        "eval", "--model", tiny, "--labels", "0=none,1=anti_lgbt", "--recall", 0.9, tmp_path / "set.csv"
    ).stdout.decode()
    assert "For a recall of 0.9, use --threshold 0." in shown
    assert shown.splitlines()[3].split()[:5] == ["as", "run", "60", "-", "-"]


def test_a_report_never_replaces_a_link_to_its_input(labelled, tmp_path):
    (tmp_path / "r.html").hardlink_to(labelled[0])
    before = labelled[0].read_bytes()
    assert hpt("eval", "--report", tmp_path / "r.html", labelled[0]).returncode == 2
    assert labelled[0].read_bytes() == before
