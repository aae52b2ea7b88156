"""Figures from gold labels (indices into GOLD_LABELS) and predictions (indices into LABELS)."""

from typing import Any

import numpy as np

from hptclassify.labels import ANTI_LGBT, GOLD_LABELS, LABELS, NONE

_RESAMPLES = 2000


def confusion(gold: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Counts, with a row for each gold label and a column for each prediction."""
    cells = np.bincount(gold * len(LABELS) + predicted, minlength=len(GOLD_LABELS) * len(LABELS))
    return cells.reshape(len(GOLD_LABELS), len(LABELS))


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.maximum(bottom, 1e-12)


def _precision_recall_f1(hits: np.ndarray, said: np.ndarray, true: np.ndarray) -> dict[str, np.ndarray]:
    return {"precision": _ratio(hits, said), "recall": _ratio(hits, true), "f1": _ratio(2 * hits, said + true)}


def by_class(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Figures for each class, from one confusion matrix or a stack.

    A row with no class (anti_lgbt) can be right or wrong only as `none`, so it counts in that precision alone.
    """
    known = matrix[..., :ANTI_LGBT, :]
    support, said = known.sum(-1), known.sum(-2)
    said[..., NONE] += matrix[..., ANTI_LGBT, NONE]
    return _precision_recall_f1(known.diagonal(0, -2, -1), said, support) | {"support": support}


def flagging(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """Figures for the question "is it hostile?", whatever the class."""
    cells = (-2, -1)
    hostile = matrix[..., 1:, :].sum(cells)
    figures = _precision_recall_f1(matrix[..., 1:, 1:].sum(cells), matrix[..., 1:].sum(cells), hostile)
    false_alarms = _ratio(matrix[..., NONE, 1:].sum(-1), matrix[..., NONE, :].sum(-1))
    return figures | {"support": hostile, "false_alarm_rate": false_alarms}


def macro_f1(matrix: np.ndarray) -> np.ndarray:
    return by_class(matrix)["f1"].mean(-1)


def headline(matrix: np.ndarray) -> dict[str, np.ndarray]:
    classes, flags = by_class(matrix), flagging(matrix)
    return {
        "macro_f1": macro_f1(matrix),
        "weighted_f1": _ratio((classes["f1"] * classes["support"]).sum(-1), classes["support"].sum(-1)),
        "flag_f1": flags["f1"],
        "flag_recall": flags["recall"],
        "false_alarm_rate": flags["false_alarm_rate"],
    }


def summarise(gold: np.ndarray, predicted: np.ndarray) -> dict[str, Any]:
    """Every figure, with 95% bootstrap intervals. Resampling the matrix's cells is the same as resampling the rows."""
    matrix = confusion(gold, predicted)
    draws = np.random.default_rng(0).multinomial(len(gold), matrix.ravel() / len(gold), _RESAMPLES)
    resampled = headline(draws.reshape(-1, *matrix.shape))
    figures = {name: value.item() for name, value in headline(matrix).items()}
    intervals = {name: np.percentile(values, [2.5, 97.5]).tolist() for name, values in resampled.items()}
    classes = {label: {key: row[i].item() for key, row in by_class(matrix).items()} for i, label in enumerate(LABELS)}
    if not matrix[NONE + 1 : ANTI_LGBT].any():  # no row says which kind of hate it is, so figures by class mean nothing
        undefined = dict.fromkeys(("macro_f1", "weighted_f1"))
        figures, intervals = figures | undefined, intervals | undefined
        for label in LABELS[NONE + 1 :]:
            classes[label] |= dict.fromkeys(("precision", "recall", "f1"))
    return {
        "rows": len(gold),
        **figures,
        "intervals": intervals,
        "classes": classes,
        "flagged": {key: value.item() for key, value in flagging(matrix).items()},
        "confusion": {
            label: dict(zip(LABELS, row.tolist(), strict=True))
            for label, row in zip(GOLD_LABELS, matrix, strict=True)
            if label in LABELS or row.any()
        },
    }


def precision_recall(hostile: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Precision and recall at each distinct score, from the highest down."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(hostile[order])[ends]
    return hits / (ends + 1), _ratio(hits, hostile.sum())


def average_precision(hostile: np.ndarray, scores: np.ndarray) -> float:
    precision, recall = precision_recall(hostile, scores)
    return float(precision @ np.diff(recall, prepend=0))


def reliability(hostile: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, mean score and hostile share of each tenth of the score range that holds a comment."""
    bins = np.minimum(scores * 10, 9).astype(int)
    counts = np.bincount(bins)
    used = counts > 0
    return counts[used], np.bincount(bins, scores)[used] / counts[used], np.bincount(bins, hostile)[used] / counts[used]


def calibration_error(hostile: np.ndarray, scores: np.ndarray) -> float:
    counts, said, seen = reliability(hostile, scores)
    return float(np.average(np.abs(said - seen), weights=counts))


def threshold_for(hostile: np.ndarray, scores: np.ndarray, name: str, goal: float) -> dict[str, Any]:
    """The lowest threshold with a precision of `goal`, or the highest with that recall, and 95% bootstrap intervals.

    A comment that was not judged has a score below 0, and no threshold flags it.
    """
    bars, places = np.unique(-scores, return_inverse=True)
    cells = np.bincount(2 * places + hostile, minlength=2 * len(bars))
    draws = np.random.default_rng(0).multinomial(len(scores), cells / len(scores), _RESAMPLES // 2)
    counts = np.vstack([cells, draws]).reshape(-1, len(bars), 2).cumsum(1)
    figures = _precision_recall_f1(counts[..., 1], counts.sum(-1), counts[:, -1:, 1])
    reached = (figures[name] >= goal - 1e-12) & (bars <= 0)
    chosen = reached.argmax(1) if name == "recall" else len(bars) - 1 - reached[:, ::-1].argmax(1)
    if not reached[0].any():
        return {"goal": goal, "threshold": None}
    thresholds = np.where(reached.any(1), np.abs(bars[chosen]), float(name == "precision"))
    samples = {"threshold": thresholds} | {key: figures[key][:, chosen[0]] for key in ("precision", "recall")}
    intervals = {key: np.percentile(values[1:], [2.5, 97.5]).round(4).tolist() for key, values in samples.items()}
    return {"goal": goal, **{key: values[0].item() for key, values in samples.items()}, "intervals": intervals}
