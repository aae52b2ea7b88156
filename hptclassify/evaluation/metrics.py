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
    """Figures for each class, from one confusion matrix or a stack. Rows with no class (anti_lgbt) are left out."""
    known = matrix[..., :ANTI_LGBT, :]
    support = known.sum(-1)
    return _precision_recall_f1(known.diagonal(0, -2, -1), known.sum(-2), support) | {"support": support}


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
    classes = by_class(matrix)
    return {
        "rows": len(gold),
        **{name: value.item() for name, value in headline(matrix).items()},
        "intervals": {name: np.percentile(values, [2.5, 97.5]).tolist() for name, values in resampled.items()},
        "classes": {label: {key: row[i].item() for key, row in classes.items()} for i, label in enumerate(LABELS)},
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
