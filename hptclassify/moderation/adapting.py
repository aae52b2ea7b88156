"""Fit corrections, and write a copy of an ensemble that applies them. ensemble/corrections.py describes the model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from hptclassify.ensemble import corrections
from hptclassify.ensemble.classifier import Classifier
from hptclassify.ensemble.corrections import BAR, NGRAMS, Similar
from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.manifest import FORMAT, CorrectionsEntry
from hptclassify.ensemble.members import linear
from hptclassify.ensemble.store import CARD, CARD_MARK, Store
from hptclassify.ensemble.verdict import Judgement
from hptclassify.ensemble.voting import sigmoid
from hptclassify.errors import UsageError
from hptclassify.labels import NONE
from hptclassify.records.labelled import Example

_FOLDS = 5
_MOST = 3000  # corrections of one language that move similar comments. Fitting is cubic in this, and labelling linear.
_NEWTON_STEPS, _LONGEST_STEP = 30, 3.0  # in log-odds


class Outcome(NamedTuple):
    """For each correction in one language: its label, the flag before, and the flag from a fit that left it out."""

    hostile: np.ndarray
    before: np.ndarray
    after: np.ndarray


def _coefficients(kernel: np.ndarray, margins: np.ndarray, hostile: np.ndarray) -> np.ndarray:
    """The most probable shifts in log-odds, as weights on the kernel's columns, by Newton's method."""
    coefficients = np.zeros(len(kernel))
    for _ in range(_NEWTON_STEPS):
        scores = sigmoid(margins + BAR + kernel @ coefficients)
        curvature = (scores * (1 - scores))[:, None] * kernel + np.eye(len(kernel))
        step = np.linalg.solve(curvature, hostile - scores - coefficients)
        moved = np.abs(kernel @ step).max(initial=0)
        coefficients += step * min(1, _LONGEST_STEP / max(moved, 1e-9))
        if moved < 0.01:
            break
    return coefficients


def _fit(texts: list[str], judgements: list[Judgement], hostile: np.ndarray) -> tuple[Similar, Outcome]:
    margins, order = corrections.margins(judgements), np.random.default_rng(0).permutation(len(texts))
    kept = order[:_MOST]
    texts, margins, hostile = [texts[index] for index in kept], margins[kept], hostile[kept]
    frequency = np.bincount(linear.count(texts, NGRAMS).buckets, minlength=2**NGRAMS.bits)
    idf = (1 + np.log((1 + len(texts)) / (1 + frequency))).astype(np.float16)
    sketches = corrections.sketch(texts, idf.astype(float)).astype(np.float16)
    kernel = corrections.kernel(sketches.astype(float), margins, sketches.astype(float), margins)
    shifts = np.zeros(len(texts))
    for held in (np.arange(len(texts)) % _FOLDS == fold for fold in range(_FOLDS)):
        fitted = _coefficients(kernel[~held][:, ~held], margins[~held], hostile[~held])
        shifts[held] = kernel[held][:, ~held] @ fitted
    model = Similar(idf, sketches, margins, _coefficients(kernel, margins, hostile))
    return model, Outcome(hostile, margins > 0, margins + shifts > 0)


def _was_on_topic(example: Example) -> bool:
    """As a queue records it, in a page's decisions or in a spreadsheet's column."""
    hpt = example.fields.get("hpt")
    return str(hpt.get("on_topic") if isinstance(hpt, dict) else example.fields.get("hpt.on_topic")).lower() == "true"


def _publish(classifier: Classifier, store: Store, entry: CorrectionsEntry, count: int) -> None:
    folder, source = classifier.folder, classifier.folder.manifest
    for name in source.checksums:
        store.put_named(name, folder.file(name).read_bytes())
    manifest = msgspec.structs.replace(
        source,
        format=FORMAT,
        name=source.name if source.corrections else f"{source.name}-adapted",
        corrections=[*source.corrections, entry],
        provenance=source.provenance | {"corrections": [*source.provenance.get("corrections", ()), count]},
    )
    card = (folder.path / CARD).read_text("utf-8") if (folder.path / CARD).exists() else CARD_MARK
    note = f"This is {classifier.identity}, adapted with {count:,} corrections. The figures above are from before."
    store.publish(manifest, f"{card.rstrip()}\n\n{note}\n")


def adapt(classifier: Classifier, examples: Sequence[Example], out: Path) -> dict[str, Outcome]:
    """Of several decisions on one text, the last counts."""
    store, two_answers = Store(out), classifier.folder.manifest.two_answers
    if (
        store.earlier
        and not Folder.open(out.resolve()).manifest.corrections
        and not out.samefile(classifier.folder.path)
    ):
        raise UsageError(
            f"{out} holds another ensemble, which would be lost: adapt that with --model, or choose another folder"
        )
    comments = classifier.route([example.text for example in examples])
    distinct = {
        corrections.cleaned(comment): (comment, example) for comment, example in zip(comments, examples, strict=True)
    }
    distinct.pop("", None)
    by_lang: dict[str, list[tuple[str, Judgement, bool]]] = {}
    for on_topic in (False, True):
        asked = [
            (text, comment, example)
            for text, (comment, example) in distinct.items()
            if on_topic == (classifier.on_topic or (two_answers and _was_on_topic(example)))
        ]
        judgements = (
            classifier.judge([comment for _, comment, _ in asked], classifier.policy, on_topic) if asked else []
        )
        for (text, _, example), judged in zip(asked, judgements, strict=True):
            if judged and judged.lang in classifier.folder.manifest.tracks:
                by_lang.setdefault(judged.lang, []).append((text, judged, example.label != NONE))

    labels = np.array([example.label for _, example in distinct.values()], np.int8)
    exact = store.put_tensors("corrected", {"digests": corrections.digests(list(distinct)), "labels": labels})
    entry, outcomes = CorrectionsEntry(exact, {}), {}
    for lang, rows in by_lang.items():
        texts, judged_rows, hostile = map(list, zip(*rows, strict=True))
        model, outcomes[lang] = _fit(texts, judged_rows, np.array(hostile))
        entry.similar[lang] = store.put_tensors(f"similar-{lang}", model._asdict())
    _publish(classifier, store, entry, len(distinct))
    return outcomes
