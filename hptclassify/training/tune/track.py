"""Tune one language's vote on held-out rows. It uses the stored members, so it describes what users will run."""

import numpy as np
from msgspec.structs import replace

from hptclassify.ensemble import voting
from hptclassify.ensemble.cascade import Cascade
from hptclassify.ensemble.manifest import ScreenEntry, Track
from hptclassify.ensemble.members.loader import Loader
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.store import Store
from hptclassify.errors import DataError
from hptclassify.evaluation.metrics import confusion, flagging
from hptclassify.labels import HOMOPHOBIC, NONE
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.tune.bars import clearing_bar, long_comment_bar
from hptclassify.training.tune.forest import train_forest
from hptclassify.training.tune.voters import HeldOut, fit_platt, fit_voters

_LEAST_SKILL = 0.1  # recall less the false alarm rate. Any constant answer has 0.
_ENOUGH_PROTECTED = 200  # rows, to make long posts of harmless talk about LGBT+ people alone
_VOTERS_LOSS = 0.125  # for the time that it saves, the first voter loses more flags than the screen does

Figures = dict[str, float]


class Tuner:
    def __init__(self, corpus: Corpus, loader: Loader, store: Store) -> None:
        self.corpus, self.recipe, self.loader, self.store = corpus, corpus.recipe, loader, store
        self.segments = {
            row: Segment(row.text, row.lang) for row in corpus.dev
        }  # both questions share members' outputs

    def _set_bars(
        self, track: Track, on_topic: bool, segments: list[Segment], answers: np.ndarray, held: HeldOut
    ) -> None:
        """The first voter may lose a part of the right flags that the recipe allows, and the screen the rest."""
        assert self.recipe.screen
        found = (voting.hard_vote(answers, track.weights) != NONE) & (held.gold != NONE)
        voter, loss, first = track.voters[0], self.recipe.screen.loss, voting.hostility(answers[found, :1])
        voter.clears = clearing_bar(first, loss * _VOTERS_LOSS, voter.offsets[HOMOPHOBIC])
        if track.screen:
            outputs = self.loader.screen(track.screen).outputs(segments).astype(float)
            screened = 1 - voting.probabilities(outputs, on_topic)[:, NONE]
            clears = clearing_bar(np.where(first < voter.clears, 0, screened[found]), loss)
            track.screen = replace(track.screen, calibration=fit_platt(screened, held), clears=clears)

    def track(self, lang: str, on_topic: bool, screen: ScreenEntry | None) -> tuple[Track, Figures]:
        """The track, and the flag F1 of each member and of the weighted vote."""
        recipe, rows = self.recipe, self.corpus.held_out(lang, on_topic)
        segments, gold = [self.segments[row] for row in rows], np.array([row.gold(on_topic) for row in rows])
        real = np.array([recipe.data[row.source].calibrate for row in rows])
        held = HeldOut(gold, real, np.array([row.kind == "lgbt_benign" for row in rows]))
        outputs = {name: self.loader.outputs(name, segments) for name in recipe.voters(lang, on_topic)}
        logits = {name: voting.class_logits(output, on_topic) for name, output in outputs.items()}
        voters, answers = fit_voters(logits, held, recipe.tune_offsets)
        track = Track(voters, screen=screen)

        labels = {voter.member: answers[:, index].argmax(1) for index, voter in enumerate(voters)}
        labels["weighted vote"] = voting.hard_vote(answers, track.weights)
        figures = {name: flagging(confusion(gold, said)) for name, said in labels.items()}
        recall, false_alarms = (figures["weighted vote"][key] for key in ("recall", "false_alarm_rate"))
        if recall - false_alarms < _LEAST_SKILL:
            raise DataError(
                f"no model was written, since the {lang} vote is no better than a constant answer: on {len(rows):,} "
                f"held-out rows it flags {recall:.0%} of the hostile and {false_alarms:.0%} of the harmless. Add rows "
                "or epochs, or correct the default ensemble with `hptclassify adapt`"
            )

        forest = train_forest(answers, gold, recipe.forest, recipe.seed)
        track.forest = self.store.put_tensors(f"forest-{lang}", forest._asdict())
        if recipe.screen:
            self._set_bars(track, on_topic, segments, answers, held)
        harmless = (gold == NONE) & (held.protected if (held.protected & real).sum() >= _ENOUGH_PROTECTED else True)
        texts = [row.text for row, chosen in zip(rows, harmless, strict=True) if chosen and not row.alone]
        cascade = Cascade(self.loader, lang, track, on_topic)
        track.long_comment_score = long_comment_bar(cascade, texts, recipe.window, recipe.seed)
        return track, {name: round(figure["f1"].item(), 3) for name, figure in figures.items()}
