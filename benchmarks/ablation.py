"""Add the default recipe's made-up rows a group at a time, and score a small member trained on each step's rows."""

import tempfile
from pathlib import Path

import numpy as np
from accelerate import Accelerator
from common import arguments, evaluation_set, header, row
from msgspec.structs import replace

from hptclassify.ensemble.segments import Segment
from hptclassify.evaluation.metrics import average_precision
from hptclassify.labels import NONE
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.fit.finetune import FineTuning, TrainingSet
from hptclassify.training.recipe import load_recipe

STEPS = {
    "real comments and public corpora": [],
    "and counterparts": ["counterparts"],
    "and written templates, `reclaim`": ["written-*", "reclaimed"],
    "and `rename`, `tag`": ["renamed", "tagged"],
    "and `swap`, `quote`, `negate`, `surround`, `misspell`": ["swapped", "quoted", "negated", "surrounded", "misspelt"],
}
SETS = ("youtube-agreed", "tweets", "hatecheck")
RECALL = 0.7  # of held-out hate. Each step flags from the score that reaches it, so that false flags can be compared.


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--layers", type=int, default=3, help="of the recipe's first member")
    parser.add_argument("--epochs", type=int, default=1)
    args = parser.parse_args()
    corpus, accelerator = Corpus.load(load_recipe(args.model), args.data), Accelerator()
    name, member = next(iter(corpus.recipe.members.items()))
    sets = {"held-out comments": [(held.text, held.hostile) for held in corpus.held_out("en")]}
    sets |= {key: [(example.text, bool(example.label)) for example in evaluation_set(args.data, key)] for key in SETS}
    gold = {key: np.array([hostile for _, hostile in rows]) for key, rows in sets.items()}
    sets["reclaimed"] = [(example.text, False) for example in evaluation_set(args.data, "reclaimed")]
    header("Trained on", *(f"{key}: average precision" for key in gold), "reclaimed: flagged")
    for index, step in enumerate(STEPS):
        left_out = {source: 0.0 for later in list(STEPS.values())[index + 1 :] for source in later}
        spec = replace(member, mix=left_out, layers=args.layers, epochs=args.epochs)
        rows, rates = map(list, zip(*corpus.rates(spec), strict=True))
        tuning = FineTuning(name, spec, TrainingSet(rows, rates, [], corpus.recipe.seed, True), accelerator)
        with tempfile.TemporaryDirectory() as scratch:
            tuning.run(Path(scratch) / "weights.safetensors")
        scores = {
            key: 1 - tuning.probabilities([Segment(text) for text, _ in rows])[:, NONE] for key, rows in sets.items()
        }
        bar = np.quantile(scores["held-out comments"][gold["held-out comments"]], 1 - RECALL)
        row(step, *(average_precision(gold[key], scores[key]) for key in gold), (scores["reclaimed"] >= bar).mean())


if __name__ == "__main__":
    main()
