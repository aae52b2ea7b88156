"""Fit the n-gram models: linear members and the router."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse, special

from hptclassify.ensemble import ngrams
from hptclassify.ensemble.manifest import NgramEntry
from hptclassify.ensemble.quantise import quantise
from hptclassify.ensemble.weights import Tensors
from hptclassify.labels import LABELS

_FEWEST_TEXTS = 2  # an n-gram in one text only would just memorise it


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


def fit_ngrams(
    texts: Sequence[str], targets: np.ndarray, entry: NgramEntry, c: float, contrast: bool = False
) -> Tensors:
    """Multinomial logistic regression with an L2 penalty of 1/`c`, as NgramModel stores it.

    scikit-learn's takes one class a row, and an anti_lgbt row is half of each.
    """
    counts = ngrams.count(texts, entry)
    frequency = np.bincount(counts.buckets, minlength=2**entry.bits)
    used = np.flatnonzero(frequency >= _FEWEST_TEXTS)
    table = np.zeros((targets.shape[1], len(frequency)))

    def matrix(values: np.ndarray) -> sparse.csr_array:
        return sparse.csr_array((values, (counts.rows, counts.buckets)), (len(texts), len(frequency)))[:, used]

    idf = 1 + np.log((1 + len(texts)) / (1 + frequency[used]))
    table[0, used] = _contrast(matrix(counts.values), targets) if contrast else idf
    features = matrix(ngrams.weigh(counts, table[0]))
    transposed, totals = features.T.tocsr(), targets.sum(1, keepdims=True)

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights, bias = np.split(flat.reshape(-1, targets.shape[1]), [len(used)])
        logs = special.log_softmax(features @ weights + bias, 1)
        errors = np.exp(logs) * totals - targets
        value = np.square(weights).sum() / (2 * c) - (targets * logs).sum()
        return value, np.vstack([transposed @ errors + weights / c, errors.sum(0)]).ravel()

    start = np.zeros((len(used) + 1) * targets.shape[1])
    best = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200, "ftol": 1e-7}).x
    solution = best.reshape(-1, targets.shape[1]).T
    against_first = solution[1:] - solution[0]
    table[1:, used] = against_first[:, :-1]
    values, scale = quantise(table, 127)
    return {"table": values, "scale": scale, "bias": against_first[:, -1].astype(np.float32)}
