"""Combine members' answers. `probabilities` is always comments x members x classes."""

import numpy as np

from hptclassify.ensemble.manifest import Platt
from hptclassify.labels import LABELS, NONE

_TIE = 1e-9  # sums of weights closer than this differ only by rounding


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def _tally(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    ballots = probabilities.argmax(-1)[..., None] == np.arange(len(LABELS))
    return (ballots * weights[:, None]).sum(1)


def hard_vote(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The label with the largest sum of its voters' weights (Nozza 2022). Mean probability breaks a tie."""
    tally = _tally(probabilities, weights)
    voted = _tally(probabilities, np.ones(len(weights))) > 0
    leading = voted & (tally >= tally.max(1, keepdims=True) - _TIE)
    return np.where(leading, probabilities.mean(1), -1).argmax(1)


def is_decided(probabilities: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Whether the members that have voted lead by more than the weight of all that have not."""
    voted = probabilities.shape[1]
    tally = np.sort(_tally(probabilities, weights[:voted]), 1)
    return tally[:, -1] - tally[:, -2] > weights[voted:].sum() + _TIE


def hostility(probabilities: np.ndarray) -> np.ndarray:
    """The members' mean probability of any class but `none`."""
    return 1 - probabilities[..., NONE].mean(1)


def log_odds(probability: np.ndarray) -> np.ndarray:
    probability = probability.clip(1e-7, 1 - 1e-7)
    return np.log(probability / (1 - probability))


def calibrate(probability: np.ndarray, platt: Platt) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh((platt[0] * log_odds(probability) + platt[1]) / 2)
