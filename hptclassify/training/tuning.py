"""Set each seat's offsets, vote weight and calibration from its answers on dev data."""

from itertools import product

import numpy as np
from sklearn.linear_model import LogisticRegression

from hptclassify.ensemble import voting
from hptclassify.ensemble.manifest import Platt, Seat
from hptclassify.evaluation.metrics import by_class, confusion, flagging, macro_f1
from hptclassify.labels import GOLD_LABELS, HOMOPHOBIC, NONE

_SHARPNESS = 3  # near-misses count in part, so one dev row cannot decide an offset
_SHRINK = 0.002


def best_offsets(logits: np.ndarray, gold: np.ndarray) -> tuple[float, float, float]:
    """The shifts of the two hostile classes that give the best sum of flag F1 and macro-F1."""
    truth = np.eye(len(GOLD_LABELS))[gold].T

    def merit(offsets: tuple[float, float, float]) -> float:
        matrix = truth @ voting.softmax(_SHARPNESS * (logits + offsets))
        return float(flagging(matrix)["f1"] + macro_f1(matrix)) - _SHRINK * (
            offsets[1] ** 2 + 5 * (offsets[2] - offsets[1]) ** 2
        )

    grid = product(np.arange(-3, 3.1, 0.25).tolist(), np.arange(-2, 2.1, 0.25).tolist())
    return max(((0.0, both, both + extra) for both, extra in grid), key=merit)


def fit_platt(probability: np.ndarray, hostile: np.ndarray) -> Platt:
    model = LogisticRegression(C=10).fit(voting.log_odds(probability)[:, None], hostile)
    return round(model.coef_.item(), 4), round(model.intercept_.item(), 4)


def seat_members(
    logits: dict[str, np.ndarray], gold: np.ndarray, real: np.ndarray, tune_offsets: bool
) -> tuple[list[Seat], np.ndarray]:
    """The seats, and their probabilities for the dev rows. Scores are calibrated on the rows that `real` marks."""
    seats: list[Seat] = []
    answers = []
    for name, values in logits.items():
        offsets = best_offsets(values, gold) if tune_offsets else (0.0, 0.0, 0.0)
        answers.append(voting.softmax(values + offsets))
        recall = by_class(confusion(gold, answers[-1].argmax(1)))["recall"][HOMOPHOBIC]
        platt = fit_platt(voting.hostility(np.stack(answers, 1))[real], gold[real] != NONE)
        seats.append(Seat(name, round(float(recall), 4), offsets, platt))
    return seats, np.stack(answers, 1)
