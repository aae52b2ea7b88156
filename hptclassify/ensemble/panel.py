"""One language's screen, members and vote."""

from collections.abc import Sequence

import numpy as np

from hptclassify.ensemble import voting
from hptclassify.ensemble.forest import Forest
from hptclassify.ensemble.members import Loader
from hptclassify.ensemble.pieces import Piece, recall
from hptclassify.ensemble.verdict import Policy, Verdict
from hptclassify.labels import LABELS, NONE, Lang

DIGITS = 4


class Panel:
    def __init__(self, loader: Loader, lang: Lang) -> None:
        folder = loader.folder
        track = folder.manifest.tracks[lang]
        self.lang, self.seats = lang, track.seats
        self.members = {seat.member: loader.member(seat.member) for seat in track.seats}
        self.weights = track.weights
        self.forest = Forest.load(folder.file(track.forest)) if track.forest else None
        self.screen = track.screen and (track.screen, loader.screen(track.screen))

    def _ask(self, seat: int, pieces: list[Piece]) -> np.ndarray:
        name, offsets = self.seats[seat].member, self.seats[seat].offsets
        logits = recall(pieces, ("logits", name), self.members[name].logits)
        return voting.softmax(np.array(logits, float) + offsets)

    def answers(self, pieces: list[Piece]) -> np.ndarray:
        """Every seat's probabilities for every piece."""
        return np.stack([self._ask(seat, pieces) for seat in range(len(self.seats))], 1)

    def _vote(self, probabilities: np.ndarray, policy: Policy) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """From the seats that have answered: labels, whether they are final, and each class's probability."""
        answered = probabilities.shape[1]
        complete = np.full(len(probabilities), answered == len(self.seats))
        combined = probabilities.mean(1)
        if policy.vote in ("soft", "forest"):
            if policy.vote == "forest" and self.forest and complete.all():
                combined = self.forest.predict(probabilities)
            return combined.argmax(1), complete, combined
        weights = self.weights if policy.vote == "weighted" else np.ones(len(self.seats))
        if policy.screen and policy.threshold is None:
            complete |= voting.is_decided(probabilities, weights)
        return voting.hard_vote(probabilities, weights[:answered]), complete, combined

    def judge(self, pieces: Sequence[Piece], policy: Policy) -> list[Verdict]:
        """Ask the screen, then each seat in turn about the pieces that are still open."""
        labels, scores = np.full(len(pieces), NONE), np.zeros(len(pieces))
        probabilities = np.zeros((len(pieces), len(self.seats), len(LABELS)))
        combined = np.zeros((len(pieces), len(LABELS)))
        open_ = np.arange(len(pieces))
        threshold = np.inf if policy.threshold is None else policy.threshold

        if policy.screen and self.screen:
            entry, model = self.screen
            hostility = 1 - voting.softmax(model.logits(pieces).astype(float))[:, NONE]
            scores = voting.calibrate(hostility, entry.calibration).round(DIGITS)
            open_ = open_[(hostility >= entry.clears) | (scores >= threshold)]
        for index, seat in enumerate(self.seats):
            if not len(open_):
                break
            probabilities[open_, index] = self._ask(index, [pieces[i] for i in open_.tolist()])
            answers = probabilities[open_, : index + 1]
            hostility = voting.hostility(answers)
            scores[open_] = voting.calibrate(hostility, seat.calibration).round(DIGITS)
            voted, final, combined[open_] = self._vote(answers, policy)
            labels[open_[final]] = voted[final]
            cleared = policy.screen & (hostility < seat.clears) & (scores[open_] < threshold)
            open_ = open_[~(final | cleared)]

        if policy.threshold is not None:
            labels = np.where(
                scores >= threshold, np.where(labels == NONE, 1 + combined[:, 1:].argmax(1), labels), NONE
            )
        names = [LABELS[label] for label in labels.tolist()]
        if not policy.details:
            return [Verdict(name, score, self.lang) for name, score in zip(names, scores.tolist(), strict=True)]
        return [
            Verdict(
                name,
                score,
                self.lang,
                probabilities=dict(zip(LABELS, shares, strict=True)),
                votes={seat.member: LABELS[vote] for seat, vote in zip(self.seats, votes, strict=True)},
                weights={seat.member: seat.weight for seat in self.seats},
            )
            for name, score, shares, votes in zip(
                names, scores.tolist(), combined.round(6).tolist(), probabilities.argmax(2).tolist(), strict=True
            )
        ]
