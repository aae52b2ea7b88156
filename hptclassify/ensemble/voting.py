"""Combine members' answers. `answers` is always probabilities, as comments x members x classes."""

import numpy as np
from numpy.typing import ArrayLike

from hptclassify.ensemble.manifest import Platt
from hptclassify.labels import ALONE, LABELS, NONE, ONLY_ON_TOPIC, TRANS

_TIE = 1e-9  # sums of weights closer than this differ only by rounding


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def class_logits(outputs: np.ndarray, on_topic: bool) -> np.ndarray:
    """A logit for each class. A member with one answer gives these itself, and the same under both questions."""
    if outputs.shape[1] == len(LABELS):
        return outputs
    log_yes, log_no = -np.logaddexp(0, -outputs), -np.logaddexp(0, outputs)
    hostile, harmless = log_yes[:, ALONE], log_no[:, ALONE]
    if on_topic:
        hostile = np.logaddexp(hostile, harmless + log_yes[:, ONLY_ON_TOPIC])
        harmless = harmless + log_no[:, ONLY_ON_TOPIC]
    return np.stack([harmless, hostile + log_no[:, TRANS], hostile + log_yes[:, TRANS]], 1)


def probabilities(outputs: np.ndarray, on_topic: bool, offsets: ArrayLike = 0.0) -> np.ndarray:
    """Each class's probability under one question, from a member's outputs."""
    return softmax(class_logits(outputs, on_topic) + offsets)


def _tally(answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    ballots = answers.argmax(-1)[..., None] == np.arange(len(LABELS))
    return (ballots * weights[:, None]).sum(1)


def hard_vote(answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The label with the largest sum of its voters' weights (Nozza 2022). Mean probability breaks a tie."""
    tally = _tally(answers, weights)
    voted = _tally(answers, np.ones(len(weights))) > 0
    leading = voted & (tally >= tally.max(1, keepdims=True) - _TIE)
    return np.where(leading, answers.mean(1), -1).argmax(1)


def is_decided(answers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Whether the members that have voted lead by more than the weight of all that have not."""
    voted = answers.shape[1]
    tally = np.sort(_tally(answers, weights[:voted]), 1)
    return tally[:, -1] - tally[:, -2] > weights[voted:].sum() + _TIE


def hostility(answers: np.ndarray) -> np.ndarray:
    """The members' mean probability of any class but `none`."""
    return 1 - answers[..., NONE].mean(1)


def log_odds(probability: np.ndarray) -> np.ndarray:
    probability = probability.clip(1e-7, 1 - 1e-7)
    return np.log(probability / (1 - probability))


def sigmoid(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def calibrate(probability: np.ndarray, platt: Platt) -> np.ndarray:
    return sigmoid(platt[0] * log_odds(probability) + platt[1])
