"""Fit one member of a recipe."""

import zlib
from pathlib import Path

import msgspec
import numpy as np
from accelerate import Accelerator

from hptclassify.ensemble.manifest import NgramEntry
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.store import Store, fingerprint
from hptclassify.text.clean import clean
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.fit.finetune import FineTuning, TrainingSet
from hptclassify.training.fit.graft import Graft, make_graft
from hptclassify.training.fit.linear import class_targets, fit_ngrams
from hptclassify.training.fit.pretrained import load_tokenizer
from hptclassify.training.recipe import Linear, Transformer

_NOT_IN_WEIGHTS = ("mix", "langs", "learns_from")  # these only choose the rows


def graft_of(spec: Transformer, corpus: Corpus, work: Path, accelerator: Accelerator) -> Graft | None:
    if not spec.graft:
        return None
    texts = [clean(row.text) for row in corpus.train if row.lang in spec.grafted]
    return make_graft(spec.graft, load_tokenizer(spec), texts, work, accelerator)


def fine_tune(name: str, spec: Transformer, corpus: Corpus, work: Path, accelerator: Accelerator) -> Path:
    """The file of the member's trained weights. Its name covers all that they depend on, so it is never stale."""
    recipe = corpus.recipe
    dev = [] if spec.keep == "last" else [row for lang in spec.langs for row in corpus.held_out(lang)]
    seed = zlib.crc32(f"{recipe.seed} {name} {spec.seed}".encode())
    rated = corpus.rates(spec)
    data = TrainingSet([row for row, _ in rated], [rate for _, rate in rated], dev, seed, recipe.on_topic)
    settings = {key: value for key, value in msgspec.structs.asdict(spec).items() if key not in _NOT_IN_WEIGHTS}
    result = work / f"{name}-{fingerprint(settings, data)}.safetensors"
    if not result.exists():
        with accelerator.main_process_first():  # the others then find the words' meanings in its checkpoint
            graft = graft_of(spec, corpus, work, accelerator)
        FineTuning(name, spec, data, accelerator, graft).run(result)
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
