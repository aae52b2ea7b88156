"""Fit one member of a recipe."""

import zlib
from pathlib import Path

import msgspec
import numpy as np
from accelerate import Accelerator

from hptclassify.ensemble.manifest import NgramEntry
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.store import Store, fingerprint
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.fit.finetune import FineTuning, TrainingSet
from hptclassify.training.fit.linear import class_targets, fit_ngrams
from hptclassify.training.recipe import Linear, Transformer

_NOT_IN_WEIGHTS = ("mix", "langs", "learns_from")  # these only choose the rows


def fine_tune(name: str, spec: Transformer, corpus: Corpus, work: Path, accelerator: Accelerator) -> Path:
    """The file of the member's trained weights. Its name covers all that they depend on, so it is never stale."""
    recipe = corpus.recipe
    rows, rates = map(list, zip(*corpus.rates(spec), strict=True))
    dev = [] if spec.keep == "last" else [row for lang in spec.langs for row in corpus.held_out(lang)]
    data = TrainingSet(rows, rates, dev, zlib.crc32(f"{recipe.seed} {name} {spec.seed}".encode()), recipe.on_topic)
    settings = {key: value for key, value in msgspec.structs.asdict(spec).items() if key not in _NOT_IN_WEIGHTS}
    result = work / f"{name}-{fingerprint(settings, data)}.safetensors"
    if not result.exists():
        FineTuning(name, spec, data, accelerator).run(result)
    return result


def fit_linear(name: str, spec: Linear, corpus: Corpus, work: Path, store: Store) -> NgramEntry:
    """A linear member answers one question, and learns from the rows where that answer is known."""
    rated = [(row, rate) for row, rate in corpus.rates(spec) if row.gold(spec.on_topic) is not None]
    labels, rates = np.array([row.gold(spec.on_topic) for row, _ in rated]), np.array([rate for _, rate in rated])
    texts = [Segment(row.text).text(spec.preprocess) for row, _ in rated]
    entry = NgramEntry(spec.preprocess, "", spec.chars, spec.words, spec.bits)
    tensors = fit_ngrams(texts, class_targets(labels, rates, spec.balance), entry, work, spec.c, spec.contrast)
    entry.weights = store.put_tensors(name, tensors)
    return entry
