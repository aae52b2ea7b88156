"""Fit the n-gram models: linear members, the router and the language identifier."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from hptclassify.ensemble.manifest import NgramEntry
from hptclassify.ensemble.members import linear
from hptclassify.ensemble.runtime.quantise import quantise
from hptclassify.ensemble.runtime.weights import Tensors
from hptclassify.labels import LABELS
from hptclassify.training.fit.checkpoint import checkpointed

_FEWEST_TEXTS = 2  # an n-gram in one text only would just memorise it
_NEVER = -20.0  # the logit of a class that has no rows


def class_targets(labels: np.ndarray, weights: np.ndarray, balance: float) -> np.ndarray:
    """Each row's weight on each class. `balance` runs from the data's own class shares (0) to equal ones (1)."""
    targets = np.vstack([np.eye(len(LABELS)), [0, 0.5, 0.5]])[labels] * weights[:, None]
    balanced = targets / np.maximum(targets.sum(0), 1e-9) ** balance
    return balanced * targets.sum() / balanced.sum()


def _contrast(features: sparse.csr_array, targets: np.ndarray) -> np.ndarray:
    """How unevenly each n-gram falls between the first class and the rest (Wang and Manning 2012)."""
    present = features.sign().T @ np.stack([targets[:, 0] > 0, targets[:, 1:].sum(1) > 0], 1).astype(float) + 1
    shares = present / present.sum(0)
    return np.abs(np.log(shares[:, 1] / shares[:, 0]))


def _fit(texts: Sequence[str], targets: np.ndarray, entry: NgramEntry, c: float, contrast: bool) -> Tensors:
    """Logistic regression with an L2 penalty of 1/`c`, as NgramModel stores it. `targets` weighs each row's classes."""
    counts = linear.count(texts, entry)
    frequency = np.bincount(counts.buckets, minlength=2**entry.bits)
    used = np.flatnonzero(frequency >= _FEWEST_TEXTS)
    table, bias = np.zeros((targets.shape[1], len(frequency))), np.full(targets.shape[1], _NEVER, np.float32)

    def matrix(values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, (counts.rows, counts.buckets)), (len(texts), len(frequency)))[:, used]

    idf = 1 + np.log((1 + len(texts)) / (1 + frequency[used]))
    table[0, used] = _contrast(matrix(counts.values), targets) if contrast else idf
    rows, classes = np.nonzero(targets)  # an anti_lgbt row counts as two, one of each class
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model = LogisticRegression(alpha=1 / c, max_iter=100, tol=2e-5)
        model.fit(matrix(linear.weigh(counts, table[0]))[rows], classes, targets[rows, classes])
    solution = np.c_[model.coef_, model.intercept_]
    against_first = solution if len(model.classes_) == 2 else solution[1:] - solution[0]
    table[np.ix_(model.classes_[1:], used)], bias[model.classes_[1:]] = against_first[:, :-1], against_first[:, -1]
    values, scale = quantise(table, 127)
    return {"table": values, "scale": scale, "bias": bias[1:]}


def fit_ngrams(
    texts: Sequence[str], targets: np.ndarray, entry: NgramEntry, work: Path, c: float, contrast: bool = False
) -> Tensors:
    inputs = (texts, targets.tobytes(), entry, c, contrast)
    return checkpointed(work, "ngrams", inputs, lambda: _fit(texts, targets, entry, c, contrast))
