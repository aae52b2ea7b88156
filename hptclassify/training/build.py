"""Build an ensemble folder from a recipe: members, router, then each language's vote."""

import os
import random
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from msgspec.structs import replace

from hptclassify.ensemble.devices import usable_cpus
from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.frozen import FrozenMember
from hptclassify.ensemble.hub import fetch
from hptclassify.ensemble.manifest import Entry, FrozenEntry, Manifest, NgramEntry, Track
from hptclassify.ensemble.members import Loader
from hptclassify.errors import UsageError
from hptclassify.labels import LABELS, Lang
from hptclassify.text.preprocess import PREPROCESS
from hptclassify.training import card
from hptclassify.training.caching import Answers
from hptclassify.training.corpus import Corpus
from hptclassify.training.export import export
from hptclassify.training.finetune import FineTuning, Lesson
from hptclassify.training.linear import class_targets, fit_ngrams
from hptclassify.training.progress import say
from hptclassify.training.recipe import Frozen, Linear, Transformer
from hptclassify.training.router import train_router
from hptclassify.training.rows import UNLABELLED
from hptclassify.training.screening import Answered, add_screen
from hptclassify.training.stacking import train_forest
from hptclassify.training.store import Store, fingerprint
from hptclassify.training.teaching import Teacher, add_disputed
from hptclassify.training.tuning import seat_members

CHECKPOINTS = "checkpoints"


def _frozen_entry(spec: Frozen) -> FrozenEntry:
    return FrozenEntry(spec.preprocess, spec.base, spec.hostile, spec.harmless, spec.max_tokens)


class Build:
    def __init__(self, corpus: Corpus, out: Path) -> None:
        self.corpus, self.recipe, self.store, self.work = corpus, corpus.recipe, Store(out), out / CHECKPOINTS
        self.work.mkdir(parents=True, exist_ok=True)
        # Mixed precision comes from `accelerate launch --mixed_precision` or ACCELERATE_MIXED_PRECISION.
        self.accelerator = Accelerator(cpu=not torch.accelerator.is_available() and "RANK" in os.environ)
        self.device = "cuda" if self.accelerator.device.type == "cuda" else "cpu"
        recipe = self.recipe
        self.teacher = Teacher(recipe.teacher, self.work, self.device, recipe.teacher_seats) if recipe.teacher else None

    def _check_bases(self, names: Sequence[str]) -> None:
        """Find a missing model now, not hours into the run."""
        for spec in map(self.recipe.members.__getitem__, names):
            if isinstance(spec, Transformer):
                for base in (spec.base, *spec.embeddings):
                    fetch(base)
            elif isinstance(spec, Frozen):
                FrozenMember(_frozen_entry(spec), "cpu")

    def _fine_tune(self, name: str, spec: Transformer, teacher: Teacher | None) -> Path:
        """The member's trained weights. Their name covers all that they depend on, so stale ones are never reused."""
        rated = [(row, rate) for row, rate in self.corpus.rates(spec) if teacher or row.label != UNLABELLED]
        rows, rates = map(list, zip(*rated, strict=True))
        sources = [self.recipe.data[row.source] for row in rows]
        seed = zlib.crc32(f"{self.recipe.seed} {name} {spec.seed}".encode())
        lesson = Lesson(rows, rates, [source.lean for source in sources], self.corpus.unseen_dev(*spec.langs), seed)
        taught = [index for index, row in enumerate(rows) if sources[index].taught or row.label == UNLABELLED]
        key = fingerprint(replace(spec, mix={}), lesson, teacher and (teacher.identity, taught))
        result = self.work / f"{name}-{key}.safetensors"
        if not result.exists():
            draft = None
            if spec.draft_epochs:
                plain = replace(spec, epochs=spec.draft_epochs, draft_epochs=0, feed_forward=None)
                draft = self._fine_tune(f"{name}-draft", plain, None)
            if teacher:
                lesson.teacher = np.zeros((len(rows), len(LABELS)), np.float32)
                with self.accelerator.main_process_first():
                    lesson.teacher[taught] = teacher.probabilities([rows[index] for index in taught])
            FineTuning(name, spec, lesson, self.accelerator, draft).run(result)
        return result

    def _fit_linear(self, name: str, spec: Linear) -> NgramEntry:
        rated = [(row, rate) for row, rate in self.corpus.rates(spec) if row.label != UNLABELLED]
        labels, rates = np.array([row.label for row, _ in rated]), np.array([rate for _, rate in rated])
        texts = [PREPROCESS[spec.preprocess](row.text) for row, _ in rated]
        entry = NgramEntry(spec.preprocess, "", spec.chars, spec.words, spec.bits)
        tensors = fit_ngrams(texts, class_targets(labels, rates, spec.balance), entry, spec.c, spec.contrast)
        entry.weights = self.store.put_tensors(name, tensors)
        return entry

    def _entry(self, name: str, trained: dict[str, Path]) -> Entry:
        spec = self.recipe.members[name]
        say(f"{name}: {'fitting' if isinstance(spec, Linear) else 'storing'}")
        if isinstance(spec, Transformer):
            return export(name, spec, trained[name], self.store)
        return self._fit_linear(name, spec) if isinstance(spec, Linear) else _frozen_entry(spec)

    def _track(self, lang: Lang, loader: Loader) -> tuple[Track, dict[str, float]]:
        """Tuned on the stored members, so the weights and scores describe what users will run."""
        say(f"{lang}: choosing weights, calibration and the forest")
        recipe = self.recipe
        names = [name for name, spec in recipe.members.items() if lang in spec.langs]
        dev = self.corpus.unseen_dev(lang)
        gold = np.array([row.label for row in dev])
        real = np.array([recipe.data[row.source].calibrate for row in dev])
        protected = np.array([row.kind == "lgbt_benign" for row in dev])
        asked = Answers(loader, self.work)
        logits = {name: asked.logits(name, dev) for name in names}
        seats, answers = seat_members(logits, gold, real, protected, recipe)
        forest = train_forest(answers, gold, recipe.forest, recipe.seed)
        track = Track(seats, self.store.put_tensors(f"forest-{lang}", forest._asdict()))
        if recipe.screen and any(isinstance(recipe.members[name], Transformer) for name in names):
            say(f"{lang}: distilling the screen")
            rows = self.corpus.sample(lang, recipe.screen.rows, random.Random(recipe.seed))
            pool = Answered(rows, asked.in_turn(seats, rows))
            add_screen(track, recipe.screen, pool, Answered(dev, answers), real, loader, self.store, recipe.seed)
        return track, card.dev_figures(track, answers, gold)

    def run(self, only: Sequence[str] = ()) -> None:
        """With `only`, fine-tune just those members and stop; a later run finds their weights."""
        members = self.recipe.members
        if unknown := set(only) - members.keys():
            raise UsageError(f"no member {', '.join(sorted(unknown))} in the recipe; it has {', '.join(members)}")
        names = list(only or members)
        with self.accelerator.main_process_first():
            self._check_bases(names)
            if self.teacher:
                add_disputed(self.corpus, self.teacher)
        trained = {
            name: self._fine_tune(name, spec, self.teacher)
            for name in names
            if isinstance(spec := members[name], Transformer)
        }
        if self.accelerator.is_main_process and not only:
            self._assemble(trained)

    def _assemble(self, trained: dict[str, Path]) -> None:
        recipe, langs = self.recipe, self.corpus.langs
        entries = {name: self._entry(name, trained) for name in recipe.members}
        manifest = Manifest(
            name=recipe.name,
            description=recipe.description,
            window=recipe.window,
            long_comment_score=recipe.long_comment_score,
            members=entries,
            tracks={},
        )
        if {"en", "ta-en"} <= set(langs):
            manifest.router = train_router(self.corpus, self.store)
        figures, loader = {}, Loader(Folder(self.store.path, manifest), self.device, usable_cpus())
        for lang in langs:
            manifest.tracks[lang], figures[lang] = self._track(lang, loader)
        manifest.provenance = card.provenance(self.corpus, figures)
        (self.store.path / card.NAME).write_text(card.model_card(manifest), "utf-8")
        self.store.publish(manifest)
        say(f"wrote {self.store.path}; {CHECKPOINTS}/ in it is needed only to train again")
