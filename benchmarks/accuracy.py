"""Score ensembles and Detoxify's model on every evaluation set, and print the tables of docs/accuracy.md.

python benchmarks/accuracy.py DATA [--models default DIR...] [--float] [--cache DIR]
"""

import argparse
from pathlib import Path

import numpy as np
from speed import header, row

from hptclassify import Classifier
from hptclassify.evaluation import metrics
from hptclassify.evaluation.scoring import THRESHOLDS, Scored, label_indices
from hptclassify.evaluation.tables import with_interval
from hptclassify.records.labelled import Example, read_labelled

# The set, the kind of row, the figure, and the best result in the shared task.
FIGURES = [
    ("ltedi-en-test", None, "macro_f1", "0.57"),
    ("ltedi-en-test", None, "flag_f1", ""),
    ("ltedi-ta-test", None, "macro_f1", "0.87"),
    ("ltedi-ta-test-unseen", None, "macro_f1", ""),
    ("ltedi-ta-en-test", None, "macro_f1", "0.61"),
    ("youtube", None, "flag_f1", ""),
    ("hatecheck", None, "flag_recall", ""),
    ("hatecheck", "lgbt_benign", "false_alarm_rate", ""),
    ("hatecheck", "other_hate", "false_alarm_rate", ""),
    ("reclaimed", None, "false_alarm_rate", ""),
    ("everyday", None, "false_alarm_rate", ""),
]
WORDS = {
    "macro_f1": "macro-F1",
    "flag_f1": "flag F1",
    "flag_recall": "recall",
    "false_alarm_rate": "flagged",
    "lgbt_benign": "harmless LGBT+ cases ",
    "other_hate": "hate at other targets ",
    None: "",
}
DEV = ("ltedi-en-dev", "youtube")


def detoxify_labels(sets: dict[str, list[Example]], cache: Path) -> dict[str, np.ndarray]:
    """With the output and threshold that give the best flag F1 on the dev sets. Its flags count as homophobic."""
    from peers import Detoxify

    model, scores = Detoxify(), {}
    cache.mkdir(parents=True, exist_ok=True)
    for name in (name for name in sets if "-ta" not in name):
        path = cache / f"detoxify-{name}.npy"
        if not path.exists():
            np.save(path, model([example.text for example in sets[name]]))
        scores[name] = np.load(path)
    gold = np.array([example.label for name in DEV for example in sets[name]])
    dev = np.concatenate([scores[name] for name in DEV])
    choices = [(output, bar) for output in range(dev.shape[1]) for bar in np.geomspace(1e-4, 0.99, 80)]
    output, bar = max(choices, key=lambda c: metrics.flagging(metrics.confusion(gold, dev[:, c[0]] >= c[1]))["f1"])
    print(f"Detoxify flags when {model.outputs[output]} is at least {bar:.4f}.")
    return {name: (values[:, output] >= bar).astype(int) for name, values in scores.items()}


def label_sets(classifier: Classifier, sets: dict[str, list[Example]]) -> dict[str, np.ndarray]:
    return {name: label_indices([v.label for v in classifier(e.text for e in rows)]) for name, rows in sets.items()}


def cell(examples: list[Example], labels: np.ndarray | None, kind: str | None, figure: str) -> str:
    if labels is None:
        return ""
    rows = np.array([kind in (None, example.fields.get("kind")) for example in examples])
    gold = np.array([example.label for example in examples])
    return with_interval(metrics.summarise(gold[rows], labels[rows]), figure)


def score_tables(results: dict[str, Scored]) -> None:
    figures = {
        name: results[name].figures() for name in (*DEV, "hatecheck", "ltedi-ta-dev", "ltedi-ta-en-dev", "everyday")
    }
    header("`--threshold`", *(f"{name} precision / recall" for name in DEV), "everyday flagged")
    for bar in map(str, THRESHOLDS):
        pairs = (
            f"{figures[name]['thresholds'][bar]['precision']:.2f} / {figures[name]['thresholds'][bar]['recall']:.2f}"
            for name in DEV
        )
        row(bar, *pairs, f"{figures['everyday']['thresholds'][bar]['false_alarm_rate']:.4f}")
    del figures["everyday"]
    header("Set", "Its three members", *figures["youtube"]["votes"], "Calibration error")
    for name, found in figures.items():
        members = ", ".join(f"{key} {value['flag_f1']:.3f}" for key, value in list(found["members"].items())[:3])
        row(
            name,
            members,
            *(f"{vote['flag_f1']:.3f}" for vote in found["votes"].values()),
            f"{found['calibration_error']:.3f}",
        )
    said = [
        (a, b)
        for name, s in results.items()
        if "-test" not in name
        for a, b in zip(s.votes["weighted"], s.verdicts, strict=True)
    ]
    flags, lost = sum(a.flagged for a, _ in said), sum(a.flagged and not b.flagged for a, b in said)
    print(f"\nThe screen loses {lost} of {flags} flags on the dev sets.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder that docs/training.md describes")
    parser.add_argument("--models", nargs="+", default=["default", "large"], help="the first gets every table")
    parser.add_argument("--float", action="store_true", help="also run the first model in torch, without int8")
    parser.add_argument("--cache", type=Path, default=Path("build/peers"), help="where Detoxify's scores are kept")
    args = parser.parse_args()
    sets = {path.stem: read_labelled(path) for path in sorted((args.data / "eval").glob("*.jsonl"))}
    first, *others = args.models
    classifier = Classifier(first, device="cpu")
    results = {name: Scored.run(classifier, examples) for name, examples in sets.items()}
    systems = {f"`{first}`": {name: scored.predicted for name, scored in results.items()}}
    if args.float:
        integer, floats = systems[f"`{first}`"], label_sets(Classifier(first, device="torch-cpu"), sets)
        systems[f"`{first}` in float"] = floats
        differ = sum((integer[name] != floats[name]).sum() for name in sets)
        print(f"int8 and float differ on {differ} of {sum(map(len, sets.values())):,} labels.")
    systems |= {f"`{model}`": label_sets(Classifier(model, device="cpu"), sets) for model in others}
    systems["Detoxify"] = detoxify_labels(sets, args.cache)
    header("Set", "Figure", *systems, "Shared task's best")
    for name, kind, figure, record in FIGURES:
        row(
            name,
            WORDS[kind] + WORDS[figure],
            *(cell(sets[name], labels.get(name), kind, figure) for labels in systems.values()),
            record,
        )
    score_tables(results)


if __name__ == "__main__":
    main()
