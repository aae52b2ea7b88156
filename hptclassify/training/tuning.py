"""Set each seat's offsets, vote weight and calibration from its answers on dev data."""

from itertools import combinations, product

import numpy as np
from sklearn.linear_model import LogisticRegression

from hptclassify.ensemble import voting
from hptclassify.ensemble.manifest import Platt, Seat
from hptclassify.evaluation.metrics import confusion, flagging, macro_f1
from hptclassify.labels import ANTI_LGBT, HOMOPHOBIC, NONE
from hptclassify.training.recipe import Recipe

_NOISE, _COPIES = 0.33, 8  # each dev row votes several times with noise, so that one near-miss cannot decide an offset
_SILENCING, _SHRINK = 0.25, 0.002
_STEPS = np.arange(-2, 2.1, 0.25)
_DIRECTIONS = np.array([[0, 1, 1], [0, 0, 1]])  # both hostile classes, then transphobic alone


def homophobic_recall(probabilities: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Each member's weight in the weighted vote (Nozza 2022)."""
    said = probabilities[gold == HOMOPHOBIC].argmax(-1) == HOMOPHOBIC
    return said.sum(0) / max(len(said), 1)


def with_classes(gold: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Give anti_lgbt rows the members' likelier class. Left out, they would count against a class and never for it."""
    return np.where(gold == ANTI_LGBT, 1 + probabilities.mean(1)[:, 1:].argmax(1), gold)


def best_offsets(logits: np.ndarray, gold: np.ndarray, protected: np.ndarray) -> np.ndarray:
    """Shifts of each member's logits that give the weighted vote its best sum of flag F1 and macro-F1.

    Flagging the `protected` rows, harmless ones about LGBT+ people, costs extra.
    A coordinate search: all members move together, then a pair moves apart, then each alone. An eager member and a wary
    one leave the close calls to the third, which is how a hard vote gains on its best member.
    """
    noisy, truth = np.tile(logits, (_COPIES, 1, 1)), np.tile(with_classes(gold, voting.softmax(logits)), _COPIES)
    noisy += np.random.default_rng(0).gumbel(scale=_NOISE, size=noisy.shape)

    def merit(offsets: np.ndarray) -> float:
        answers = voting.softmax(noisy + offsets)
        labels = voting.hard_vote(answers, homophobic_recall(answers, truth))
        matrix = confusion(truth, labels)
        silenced = (labels[np.tile(protected, _COPIES)] != NONE).sum() / max(protected.sum() * _COPIES, 1)
        cost = (offsets[:, 1] ** 2 + 5 * (offsets[:, 2] - offsets[:, 1]) ** 2).mean() + offsets.var(0).sum()
        return float(flagging(matrix)["f1"] + macro_f1(matrix) - _SILENCING * silenced - _SHRINK * cost)

    alone, offsets = np.eye(logits.shape[1]), np.zeros(logits.shape[1:])
    together = [[np.outer(alone.sum(0), direction)] for direction in _DIRECTIONS]
    apart = [np.outer(one - other, _DIRECTIONS[0]) for one, other in combinations(alone, 2)]
    each = [[np.outer(*move)] for move in product(alone, _DIRECTIONS)]
    for moves in [*together, *together, apart, *each]:
        offsets = max((offsets + step * move for move in moves for step in _STEPS), key=merit, default=offsets)
    return offsets


def fit_platt(probability: np.ndarray, hostile: np.ndarray) -> Platt:
    model = LogisticRegression(C=10).fit(voting.log_odds(probability)[:, None], hostile)
    return round(model.coef_.item(), 4), round(model.intercept_.item(), 4)


def seat_members(
    logits: dict[str, np.ndarray], gold: np.ndarray, real: np.ndarray, protected: np.ndarray, recipe: Recipe
) -> tuple[list[Seat], np.ndarray]:
    """The seats, and their probabilities for the dev rows. Scores are calibrated on the rows that `real` marks."""
    stacked = np.stack(list(logits.values()), 1)
    if recipe.tune_offsets and logits.keys().isdisjoint(recipe.offsets):
        offsets = best_offsets(stacked, gold, protected)
    else:
        offsets = np.outer([recipe.offsets.get(name, 0.0) for name in logits], _DIRECTIONS[0]) + 0.0  # no -0.0
    answers = voting.softmax(stacked + offsets)
    weights = homophobic_recall(answers, gold).round(4).tolist()
    seats = []
    for index, name in enumerate(logits):
        platt = fit_platt(voting.hostility(answers[real, : index + 1]), gold[real] != NONE)
        seats.append(Seat(name, weights[index], tuple(offsets[index].tolist()), platt))
    return seats, answers
