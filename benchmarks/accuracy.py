"""Score ensembles on the evaluation sets, and print the tables of docs/accuracy.md."""

import random
from pathlib import Path

import numpy as np
from common import arguments, evaluation_set, header, row

from hptclassify import Classifier
from hptclassify.evaluation import metrics
from hptclassify.evaluation.scoring import THRESHOLDS, Scored, label_indices
from hptclassify.evaluation.tables import with_interval
from hptclassify.records.labelled import Example
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.data.rows import Row
from hptclassify.training.data.tamil import transliterate
from hptclassify.training.recipe import load_recipe

ROMANISED, FILMS = "hatecheck-ta, romanised", "Tamil film comments"
FALSE = "false_alarm_rate"
# The set, the kind of row, and the figure. `on_topic` says which sets are scored with --on-topic.
FIGURES = [
    *(
        (name, *figure)
        for name in ("youtube-agreed", "tweets")
        for figure in ((None, "flag_f1"), (None, "flag_recall"), ("lgbt_benign", FALSE))
    ),
    ("youtube", None, "flag_f1"),
    *(
        (name, *figure)
        for name in ("hatecheck", "hatecheck-ta")
        for figure in ((None, "flag_recall"), ("lgbt_benign", FALSE), ("other_hate", FALSE))
    ),
    (ROMANISED, None, "flag_recall"),
    (ROMANISED, "lgbt_benign", FALSE),
    *((name, None, FALSE) for name in (FILMS, "reclaimed", "everyday")),
    *((name, None, "flag_f1") for name in ("topic/youtube", "ltedi-en-test")),
    *((f"ltedi-{name}", None, "macro_f1") for name in ("en-test", "ta-test", "ta-test-unseen", "ta-en-test")),
]
WORDS = {"macro_f1": "macro-F1", "flag_f1": "flag F1", "flag_recall": "recall", FALSE: "flagged"}
KINDS = {"lgbt_benign": "harmless LGBT+ comments ", "other_hate": "hate at other targets ", None: ""}
REAL = ("youtube-agreed", "tweets")
DEV = (*REAL, "hatecheck", "hatecheck-ta", "topic/youtube", "ltedi-en-dev", "ltedi-ta-dev", "ltedi-ta-en-dev")

Sets = dict[str, list[Example]]


def on_topic(name: str) -> bool:
    return name.startswith(("ltedi", "topic"))


def load_sets(data: Path) -> Sets:
    sets = {name: evaluation_set(data, name) for name in {name for name, *_ in FIGURES} - {ROMANISED, FILMS}}
    rng = random.Random(0)
    typed = (
        (example, next(transliterate([Row.of(example.text, 0)], 1, rng), example)) for example in sets["hatecheck-ta"]
    )
    sets[ROMANISED] = [Example(latin.text, example.label, example.fields) for example, latin in typed]
    recipe = load_recipe("default")
    recipe.data = {name: source for name, source in recipe.data.items() if name.startswith("ta") and not source.make}
    recipe.members = {"multilingual": recipe.members["multilingual"]}
    recipe.members["multilingual"].langs = ("ta", "ta-en")
    sets[FILMS] = [Example(held.text, 0) for held in Corpus.load(recipe, data).dev if held.source.endswith("_films")]
    return sets


def detoxify_labels(data: Path, sets: Sets) -> dict[str, np.ndarray]:
    """With the output and threshold that give the best flag F1 on two dev sets. Its flags count as homophobic."""
    from peers import Detoxify

    model, dev = Detoxify(), [*evaluation_set(data, "ltedi-en-dev"), *sets["youtube"]]
    gold, scores = np.array([example.label for example in dev]), model([example.text for example in dev])
    choices = [(output, bar) for output in range(scores.shape[1]) for bar in np.geomspace(1e-4, 0.99, 80)]
    output, bar = max(choices, key=lambda c: metrics.flagging(metrics.confusion(gold, scores[:, c[0]] >= c[1]))["f1"])
    print(f"Detoxify flags when {model.outputs[output]} is at least {bar:.4f}.")
    english = (name for name in sets if "-ta" not in name and name != FILMS)
    return {name: (model([example.text for example in sets[name]])[:, output] >= bar).astype(int) for name in english}


def label_sets(model: str, device: str, sets: Sets) -> dict[str, np.ndarray]:
    classifiers = {question: Classifier(model, on_topic=question, device=device) for question in (False, True)}
    said = {name: classifiers[on_topic(name)](example.text for example in examples) for name, examples in sets.items()}
    return {name: label_indices([verdict.label for verdict in verdicts]) for name, verdicts in said.items()}


def cell(examples: list[Example], labels: np.ndarray | None, kind: str | None, figure: str) -> str:
    if labels is None:
        return ""
    rows = np.array([kind in (None, example.fields.get("kind")) for example in examples])
    gold = np.array([example.label for example in examples])
    return with_interval(metrics.summarise(gold[rows], labels[rows]), figure)


def vote_tables(model: str, data: Path) -> None:
    classifiers = {question: Classifier(model, on_topic=question, device="cpu") for question in (False, True)}
    results = {name: Scored.run(classifiers[on_topic(name)], evaluation_set(data, name)) for name in DEV}
    figures = {name: scored.figures() for name, scored in results.items()}
    everyday = np.array([v.score or 0 for v in classifiers[False](e.text for e in evaluation_set(data, "everyday"))])
    header("`--threshold`", *(f"{name} precision / recall" for name in REAL), "everyday flagged")
    for bar in THRESHOLDS:
        found = (figures[name]["thresholds"][str(bar)] for name in REAL)
        row(
            str(bar),
            *(f"{at['precision']:.2f} / {at['recall']:.2f}" for at in found),
            f"{(everyday >= bar).mean():.4f}",
        )
    header("Set", "Members", *results[REAL[0]].votes, "Average precision", "Calibration error")
    for name, found in figures.items():
        most = max(member["rows"] for member in found["members"].values())
        members = (
            f"{key} {value['flag_f1']:.3f}" for key, value in found["members"].items() if value["rows"] > most / 2
        )
        votes = (vote["flag_f1"] for vote in found["votes"].values())
        row(
            name + ", on topic" * on_topic(name),
            ", ".join(members),
            *votes,
            found["average_precision"],
            found["calibration_error"],
        )
    said = [pair for scored in results.values() for pair in zip(scored.votes["weighted"], scored.verdicts, strict=True)]
    flags, lost = sum(a.flagged for a, _ in said), sum(a.flagged and not b.flagged for a, b in said)
    print(f"\nThe screen and the first voter lose {lost} of {flags} flags on those sets.")


def main() -> None:
    parser = arguments(__doc__, ["sets", "votes"])
    parser.add_argument("--also", nargs="*", default=["large"], help="more ensembles for the first table")
    parser.add_argument("--float", action="store_true", help="also run --model in torch, without int8")
    parser.add_argument("--detoxify", action="store_true", help="also run Detoxify's model")
    args = parser.parse_args()
    if "sets" in args.sections:
        sets = load_sets(args.data)
        systems = {f"`{model}`": label_sets(model, "cpu", sets) for model in (args.model, *args.also)}
        systems |= {f"`{args.model}` in float": label_sets(args.model, "torch-cpu", sets)} if args.float else {}
        systems |= {"Detoxify": detoxify_labels(args.data, sets)} if args.detoxify else {}
        header("Set", "Figure", *systems)
        for name, kind, figure in FIGURES:
            cells = (cell(sets[name], labels.get(name), kind, figure) for labels in systems.values())
            row(name + ", on topic" * on_topic(name), KINDS[kind] + WORDS[figure], *cells)
    if "votes" in args.sections:
        vote_tables(args.model, args.data)


if __name__ == "__main__":
    main()
