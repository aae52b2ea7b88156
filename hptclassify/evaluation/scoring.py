"""Score each member and each vote of an ensemble on labelled comments."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec.structs import replace

from hptclassify.ensemble.classifier import Classifier
from hptclassify.ensemble.verdict import Policy, Verdict
from hptclassify.evaluation import metrics
from hptclassify.evaluation.labelled import Example
from hptclassify.labels import LABELS, NONE, VOTES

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
    def run(cls, classifier: Classifier, examples: list[Example]) -> "Scored":
        scored = cls(examples, [], {vote: [] for vote in VOTES})
        for start in range(0, len(examples), _BATCH):
            comments = classifier.router.route([example.text for example in examples[start : start + _BATCH]])
            for vote in VOTES:
                scored.votes[vote] += classifier.judge(comments, Policy(vote, details=True, screen=False))
            scored.verdicts += classifier.judge(comments, replace(classifier.policy, details=False))
        return scored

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

    def figures(self, by: tuple[str, ...] = ()) -> dict[str, Any]:
        gold, scores = self.gold, self.scores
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
            "votes": {
                vote: metrics.summarise(gold, label_indices([v.label for v in said]))
                for vote, said in self.votes.items()
            },
            "members": self._members(),
            "by": {field: self._groups(field) for field in by if field.lower() in known},
        }
