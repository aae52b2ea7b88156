"""Score each member and each vote of an ensemble on labelled comments."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from msgspec.structs import replace

from hptclassify.ensemble.classifier import Classifier
from hptclassify.ensemble.verdict import Policy, Verdict
from hptclassify.errors import UsageError
from hptclassify.evaluation import metrics
from hptclassify.labels import LABELS, NONE, VOTES
from hptclassify.records.fields import text_at
from hptclassify.records.labelled import Example

_BATCH = 4096
THRESHOLDS = (0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def label_indices(labels: list[str | None]) -> np.ndarray:
    """A comment that no model judged was not flagged, so it counts as none."""
    return np.array([LABELS.index(label or LABELS[NONE]) for label in labels])


@dataclass
class Scored:
    """One file. `verdicts` follow the classifier's own options; `votes` and `members` never use the screen."""

    examples: list[Example]
    verdicts: list[Verdict]
    votes: dict[str, list[Verdict]]

    @classmethod
    def run(cls, classifier: Classifier, examples: list[Example], context: str | None = None) -> "Scored":
        contexts = [text_at(example.fields, context) if context else "" for example in examples]
        if all(text is None for text in contexts):
            raise UsageError(f"no record has text at --context {context}")
        questions = classifier.questions([text or "" for text in contexts])
        policies = {vote: Policy(vote, details=True, screen=False) for vote in VOTES}
        found: dict[str | None, dict[int, Verdict]] = {name: {} for name in (None, *VOTES)}
        for on_topic, start in product((False, True), range(0, len(examples), _BATCH)):
            if rows := [row for row, asked in enumerate(questions[start : start + _BATCH], start) if asked == on_topic]:
                comments = classifier.route([examples[row].text for row in rows])
                for name, policy in (*policies.items(), (None, replace(classifier.policy, details=False))):
                    found[name].update(zip(rows, classifier.verdicts(comments, policy, on_topic), strict=True))
        ordered = {name: [verdicts[row] for row in range(len(examples))] for name, verdicts in found.items()}
        return cls(examples, ordered[None], {vote: ordered[vote] for vote in VOTES})

    @property
    def gold(self) -> np.ndarray:
        return np.array([example.label for example in self.examples])

    @property
    def predicted(self) -> np.ndarray:
        return label_indices([verdict.label for verdict in self.verdicts])

    @property
    def scores(self) -> np.ndarray:
        return np.array([verdict.score or 0.0 for verdict in self.verdicts])

    def _members(self) -> dict[str, Any]:
        """Each member on the comments that were routed to it."""
        ballots: dict[str, dict[int, str | None]] = {}
        for row, verdict in enumerate(self.votes["weighted"]):
            for member, label in (verdict.votes or {}).items():
                ballots.setdefault(member, {})[row] = label
        ranked = sorted(ballots.items(), key=lambda item: -len(item[1]))
        return {
            name: metrics.summarise(self.gold[list(said)], label_indices(list(said.values()))) for name, said in ranked
        }

    def _groups(self, field: str) -> dict[str, Any]:
        values = np.array([str(example.fields.get(field.lower())) for example in self.examples], object)
        gold, predicted = self.gold, self.predicted
        return {
            value: {
                "rows": int(rows.sum()),
                "hostile": float((gold[rows] != NONE).mean()),
                "flagged": float((predicted[rows] != NONE).mean()),
                "flag_accuracy": float(((gold[rows] != NONE) == (predicted[rows] != NONE)).mean()),
            }
            for value, rows in ((value, values == value) for value in sorted(set(values)))
        }

    def figures(self, by: tuple[str, ...] = (), wanted: Mapping[str, float] = {}) -> dict[str, Any]:
        """`wanted` gives a precision or a recall to find the threshold for."""
        gold, scores = self.gold, self.scores
        judged = np.where([verdict.label is None for verdict in self.verdicts], -1, scores)
        known = {key for example in self.examples for key in example.fields}
        thresholds = {
            str(bar): metrics.flagging(metrics.confusion(gold, (scores >= bar).astype(int))) for bar in THRESHOLDS
        }
        return {
            "rows": len(gold),
            "skipped": sum(verdict.label is None for verdict in self.verdicts),
            "as_run": metrics.summarise(gold, self.predicted),
            "average_precision": metrics.average_precision(gold != NONE, scores),
            "calibration_error": metrics.calibration_error(gold != NONE, scores),
            "thresholds": {bar: {key: value.item() for key, value in row.items()} for bar, row in thresholds.items()},
            "wanted": {name: metrics.threshold_for(gold != NONE, judged, name, goal) for name, goal in wanted.items()},
            "votes": {
                vote: metrics.summarise(gold, label_indices([v.label for v in said]))
                for vote, said in self.votes.items()
            },
            "members": self._members(),
            "by": {field: self._groups(field) for field in by if field.lower() in known},
        }
