"""Fit one member of a recipe."""

import zlib
from pathlib import Path

import msgspec
import numpy as np
from accelerate import Accelerator
from safetensors.torch import load_file

from hptclassify.ensemble.manifest import NgramEntry
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.store import Store, fingerprint
from hptclassify.text.clean import clean
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.data.rows import Row
from hptclassify.training.fit.checkpoint import save_tensors
from hptclassify.training.fit.finetune import FineTuning, TrainingSet
from hptclassify.training.fit.graft import Graft, make_graft
from hptclassify.training.fit.linear import class_targets, fit_ngrams
from hptclassify.training.fit.pretrained import load_tokenizer
from hptclassify.training.recipe import Linear, Transformer

_NOT_IN_WEIGHTS = ("mix", "langs", "learns_from", "finish")  # these only choose the rows
# A last pass shows this share of an epoch's usual rows, at this share of the learning rate. Less of the first forgets
# more, and less of the second learns less of what is new.
_REPLAYED, _FINISHING_RATE = 0.1, 0.25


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

    def run(stage: Transformer, rated: list[tuple[Row, float]], start: Path | None) -> Path:
        data = TrainingSet([row for row, _ in rated], [rate for _, rate in rated], dev, seed, recipe.on_topic)
        settings = {key: value for key, value in msgspec.structs.asdict(stage).items() if key not in _NOT_IN_WEIGHTS}
        result = work / f"{start.stem if start else name}-{fingerprint(settings, data)}.safetensors"
        if not result.exists():
            with accelerator.main_process_first():  # the others then find the words' meanings in its checkpoint
                graft = graft_of(spec, corpus, work, accelerator)
            FineTuning(name, stage, data, accelerator, graft, start).run(result)
        return result

    usual = corpus.rates(spec)
    trained = run(spec, usual, None)
    if not spec.finish:
        return trained
    replayed = [(row, rate * _REPLAYED) for row, rate in usual if row.source not in spec.finish]
    added = [(row, spec.finish[row.source]) for row in corpus.train if row.source in spec.finish]
    last = msgspec.structs.replace(spec, epochs=1, learning_rate=spec.learning_rate * _FINISHING_RATE)
    finished = run(last, replayed + added, trained)
    # Halfway between the two keeps what the last pass taught, and undoes some of its cost (Wortsman et al. 2022).
    result = finished.with_stem(f"{finished.stem}-mean")
    if accelerator.is_main_process and not result.exists():
        before, after = load_file(trained), load_file(finished)
        save_tensors(result, {key: (before[key] + after[key]) / 2 for key in after})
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
