"""Adapt an ensemble with part of a source that it has not seen, and score the rest of that source."""

import random
import tempfile
import time
from pathlib import Path

import numpy as np
from common import arguments, evaluation_set, header, row, texts_of

from hptclassify import Classifier
from hptclassify.ensemble.routing import Comment
from hptclassify.evaluation.metrics import confusion, flagging
from hptclassify.moderation.adapting import adapt


def flags(classifier: Classifier, comments: list[Comment]) -> np.ndarray:
    """Routed comments keep their members' outputs, so only the corrections are worked out again."""
    return np.array([verdict.flagged for verdict in classifier.verdicts(comments, classifier.policy, False)], int)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--sources", nargs="+", default=["tweets"], help="evaluation sets")
    parser.add_argument("--trials", type=int, default=5, help="random splits for each size")
    args = parser.parse_args()
    base = Classifier(args.model, device="cpu")
    everyday = base.route(texts_of(args.data, ["everyday"]))
    header("Source", "Corrections", "Flag F1 on the rest, before", "After", "Everyday flagged", "Seconds")
    for name in args.sources:
        examples = evaluation_set(args.data, name)
        gold, comments = np.array([example.label for example in examples]), base.route([e.text for e in examples])
        before, places = flags(base, comments), range(len(examples))
        sizes = (size for size in (20, 100, 400, 1000) if size < len(examples))
        plans = {
            f"{size:,} at random": [random.Random(seed).sample(places, size) for seed in range(args.trials)]
            for size in sizes
        }
        halves = [random.Random(seed).sample(places, len(places) // 2) for seed in range(args.trials)]
        plans["the flags in half of it"] = halves
        for plan, draws in plans.items():
            found = []
            for drawn in draws:
                corrected = [examples[index] for index in drawn if draws is not halves or before[index]]
                with tempfile.TemporaryDirectory() as out:
                    started = time.perf_counter()
                    adapt(base, corrected, Path(out))
                    seconds, adapted, rest = (
                        time.perf_counter() - started,
                        Classifier(out, device="cpu"),
                        np.setdiff1d(places, drawn),
                    )
                    scores = [
                        flagging(confusion(gold[rest], said[rest]))["f1"] for said in (before, flags(adapted, comments))
                    ]
                    found.append((*scores, flags(adapted, everyday).mean(), seconds))
            *figures, seconds = np.mean(found, 0).tolist()
            row(name, plan, *figures, f"{seconds:.1f}")


if __name__ == "__main__":
    main()
