"""Set each voter's offsets, weight and calibration from its outputs on held-out rows."""

from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from hptclassify.ensemble import voting
from hptclassify.ensemble.manifest import Platt, Voter
from hptclassify.evaluation.metrics import confusion, flagging, macro_f1
from hptclassify.labels import ANTI_LGBT, HOMOPHOBIC, NONE

# Each row votes several times with noise on its logits. Less noise fits the rows closer, and carries over worse.
_NOISE, _COPIES = 0.33, 8
# What flagging every harmless row about LGBT+ people would cost, in F1. Higher spares them, and misses more hate.
_SILENCING = 0.25
_BETA = 1.5  # recall counts this much more than precision, since members are less sure of hate from a new source
_SHRINK = 1.2  # the cost of large offsets, for each hostile row. It keeps them near 0 when there are few of those.
_STEPS = np.arange(-2, 2.1, 0.25)
_DIRECTIONS = np.array([[0, 1, 1], [0, 0, 1]])  # both hostile classes, then transphobic alone


class HeldOut(NamedTuple):
    """For each row: its label, whether it is a real comment, and whether it is harmless talk of LGBT+ people."""

    gold: np.ndarray
    real: np.ndarray
    protected: np.ndarray


def homophobic_recall(answers: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Each member's weight in the weighted vote (Nozza 2022)."""
    said = answers[gold == HOMOPHOBIC].argmax(-1) == HOMOPHOBIC
    return said.sum(0) / max(len(said), 1)


def with_classes(gold: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """Give anti_lgbt rows the members' likelier class. Left out, they would count against a class and never for it."""
    return np.where(gold == ANTI_LGBT, 1 + answers.mean(1)[:, 1:].argmax(1), gold)


def _f_beta(flags: dict[str, np.ndarray]) -> np.ndarray:
    precision, recall = flags["precision"], flags["recall"]
    return (1 + _BETA**2) * precision * recall / np.maximum(_BETA**2 * precision + recall, 1e-12)


def best_offsets(logits: np.ndarray, held: HeldOut) -> np.ndarray:
    """Shifts of each member's logits that give the weighted vote its best sum of flag F-beta and macro-F1.

    It is a coordinate search: all members move together, then a pair moves apart, then each moves alone. Moving a pair
    apart makes those two disagree on close calls, which the third member then decides.
    """
    noisy = np.tile(logits, (_COPIES, 1, 1))
    noisy += np.random.default_rng(0).gumbel(scale=_NOISE, size=noisy.shape)
    truth, protected = (
        np.tile(with_classes(held.gold, voting.softmax(logits)), _COPIES),
        np.tile(held.protected, _COPIES),
    )
    shrink = _SHRINK / np.count_nonzero(held.gold)

    def merit(offsets: np.ndarray) -> float:
        answers = voting.softmax(noisy + offsets)
        labels = voting.hard_vote(answers, homophobic_recall(answers, truth))
        matrix = confusion(truth, labels)
        silenced = (labels[protected] != NONE).sum() / max(protected.sum(), 1)
        cost = (offsets[:, 1] ** 2 + 5 * (offsets[:, 2] - offsets[:, 1]) ** 2).mean() + offsets.var(0).sum()
        return float(_f_beta(flagging(matrix)) + macro_f1(matrix) - _SILENCING * silenced - shrink * cost)

    alone, offsets = np.eye(logits.shape[1]), np.zeros(logits.shape[1:])
    together = [[np.outer(alone.sum(0), direction)] for direction in _DIRECTIONS]
    apart = [np.outer(one - other, _DIRECTIONS[0]) for one, other in combinations(alone, 2)]
    each = [[np.outer(*move)] for move in product(alone, _DIRECTIONS)]
    for moves in [*together, *together, apart, *each]:
        offsets = max((offsets + step * move for move in moves for step in _STEPS), key=merit, default=offsets)
    return offsets


def fit_platt(hostility: np.ndarray, held: HeldOut) -> Platt:
    odds = voting.log_odds(hostility[held.real])[:, None]
    model = LogisticRegression(alpha=0.1).fit(odds, held.gold[held.real] != NONE)
    return round(model.coef_.item(), 4), round(model.intercept_.item(), 4)


def fit_voters(logits: dict[str, np.ndarray], held: HeldOut, tune_offsets: bool) -> tuple[list[Voter], np.ndarray]:
    """The voters, and their probabilities for the held-out rows."""
    stacked = np.stack(list(logits.values()), 1)
    offsets = best_offsets(stacked, held) if tune_offsets else np.zeros(stacked.shape[1:])
    answers = voting.softmax(stacked + offsets)
    weights = homophobic_recall(answers, held.gold).round(4).tolist()
    voters = [
        Voter(name, weights[i], tuple(offsets[i].tolist()), fit_platt(voting.hostility(answers[:, : i + 1]), held))
        for i, name in enumerate(logits)
    ]
    return voters, answers
