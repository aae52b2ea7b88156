"""Build an ensemble folder from a recipe: members, language models, then each language's vote."""

import os
from collections.abc import Sequence
from pathlib import Path

import torch
from accelerate import Accelerator

from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.hub import fetch_base
from hptclassify.ensemble.manifest import Entry, FrozenEntry, Manifest, ScreenEntry
from hptclassify.ensemble.members.frozen import FrozenMember
from hptclassify.ensemble.members.loader import Loader
from hptclassify.ensemble.runtime.devices import usable_cpus
from hptclassify.ensemble.store import CARD, Store
from hptclassify.errors import UsageError
from hptclassify.training import card
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.export.transformer import export
from hptclassify.training.fit.languages import language_scripts, language_texts, train_identifier, train_router
from hptclassify.training.fit.members import fine_tune, fit_linear, graft_of
from hptclassify.training.fit.screen import train_screen
from hptclassify.training.progress import say
from hptclassify.training.recipe import Frozen, Linear, Transformer
from hptclassify.training.tune.track import Figures, Tuner

CHECKPOINTS = "checkpoints"


def _frozen_entry(spec: Frozen) -> FrozenEntry:
    return FrozenEntry(spec.preprocess, spec.base, spec.hostile, spec.harmless, spec.max_tokens)


class Build:
    def __init__(self, corpus: Corpus, out: Path) -> None:
        self.corpus, self.recipe, self.store, self.work = corpus, corpus.recipe, Store(out), out / CHECKPOINTS
        self.work.mkdir(parents=True, exist_ok=True)
        # Mixed precision comes from `accelerate launch --mixed_precision` or ACCELERATE_MIXED_PRECISION.
        self.accelerator = Accelerator(cpu=not torch.accelerator.is_available() and "RANK" in os.environ)

    def run(self, only: Sequence[str] = ()) -> None:
        """With `only`, fine-tune just those members and stop; a later run finds their weights."""
        members = self.recipe.members
        if unknown := set(only) - members.keys():
            raise UsageError(f"no member {', '.join(sorted(unknown))} in the recipe; it has {', '.join(members)}")
        names = list(only or members)
        with self.accelerator.main_process_first():
            self._check_bases(names)
        trained = {
            name: fine_tune(name, spec, self.corpus, self.work, self.accelerator)
            for name in names
            if isinstance(spec := members[name], Transformer)
        }
        if self.accelerator.is_main_process and not only:
            manifest = self._untuned(trained)
            manifest.provenance = card.provenance(self.corpus, self._tune(manifest))
            for name, spec in members.items():
                if isinstance(spec, Linear) and spec.refit:
                    manifest.members[name] = fit_linear(name, spec, self.corpus.with_holdouts(), self.work, self.store)
            self.store.publish(manifest, card.model_card(manifest))
            say(f"wrote {self.store.path} and its {CARD}; {CHECKPOINTS}/ in it is needed only to train again")

    def _check_bases(self, names: Sequence[str]) -> None:
        """Find a missing model now, not hours into the run."""
        for spec in map(self.recipe.members.__getitem__, names):
            if isinstance(spec, Transformer):
                for base in filter(None, (spec.base, spec.graft, *spec.embeddings)):
                    fetch_base(base)
            elif isinstance(spec, Frozen):
                FrozenMember(_frozen_entry(spec), "cpu")

    def _entry(self, name: str, trained: dict[str, Path]) -> Entry:
        spec = self.recipe.members[name]
        say(f"{name}: {'fitting' if isinstance(spec, Linear) else 'storing'}")
        if isinstance(spec, Transformer):
            return export(
                name, spec, trained[name], graft_of(spec, self.corpus, self.work, self.accelerator), self.store
            )
        return (
            fit_linear(name, spec, self.corpus, self.work, self.store)
            if isinstance(spec, Linear)
            else _frozen_entry(spec)
        )

    def _untuned(self, trained: dict[str, Path]) -> Manifest:
        recipe, corpus = self.recipe, self.corpus
        manifest = Manifest(
            name=recipe.name,
            description=recipe.description,
            window=recipe.window,
            members={name: self._entry(name, trained) for name in recipe.members},
            tracks={},
            scripts=language_scripts(corpus),
        )
        texts = language_texts(corpus, manifest.scripts) if manifest.routed or recipe.identify_languages else {}
        if manifest.routed:
            manifest.router = train_router(texts, manifest, self.work, self.store)
        if recipe.identify_languages:
            say("fitting the language identifier")
            manifest.identifier = train_identifier(texts, manifest, recipe.seed, self.work, self.store)
        return manifest

    def _screen(self, lang: str, loader: Loader) -> ScreenEntry | None:
        members = self.recipe.members
        transformers = [name for name in self.recipe.voters(lang, False) if isinstance(members[name], Transformer)]
        if not (self.recipe.screen and transformers):
            return None
        say(f"{lang}: training the screen")
        return train_screen(transformers[0], lang, self.corpus, loader, self.work, self.store)

    def _tune(self, manifest: Manifest) -> dict[str, Figures]:
        """Fill in the manifest's tracks, and return each vote's figures on the held-out rows."""
        device = "cuda" if self.accelerator.device.type == "cuda" else "cpu"
        loader = Loader(Folder(self.store.path, manifest), device, usable_cpus())
        tuner, figures = Tuner(self.corpus, loader, self.store), {}
        for lang in self.recipe.langs:
            screen = self._screen(lang, loader)
            say(f"{lang}: choosing weights, calibration, bars and the forest")
            track, figures[card.vote_name(lang, False)] = tuner.track(lang, False, screen)
            if self.recipe.on_topic:
                track.on_topic, figures[card.vote_name(lang, True)] = tuner.track(lang, True, screen)
            manifest.tracks[lang] = track
        return figures
