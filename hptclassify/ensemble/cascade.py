"""One language's answer to one question: the screen, then each voter in turn, until a segment's label is plain."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hptclassify.ensemble import voting
from hptclassify.ensemble.forest import Forest
from hptclassify.ensemble.manifest import Track, TransformerEntry
from hptclassify.ensemble.members.loader import Loader
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.verdict import DIGITS, Judgement, Policy
from hptclassify.labels import ABOUT, LABELS, NONE

# The score by the text alone that overrules other voters on topic. Lower finds more plain hate, and flags more that
# LT-EDI calls harmless.
_PLAIN_BY_TEXT = 0.7


class _Progress(NamedTuple):
    """What is known of each segment so far. Each step overwrites the rows of the segments that reach it."""

    labels: np.ndarray
    scores: np.ndarray
    combined: np.ndarray  # each class's probability
    answers: np.ndarray  # each voter's probabilities


class Cascade:
    def __init__(self, loader: Loader, lang: str, track: Track, on_topic: bool) -> None:
        """`track` is the language's vote by the text alone, which may hold another for use on topic."""
        self.loader, self.lang, self.on_topic = loader, lang, on_topic
        self.track = (on_topic and track.on_topic) or track
        self.weights = self.track.weights
        self.forest = Forest.load(loader.folder.file(self.track.forest)) if self.track.forest else None
        members = [voter.member for voter in self.track.voters]
        for member in members:
            loader.check(member)
        entries = loader.folder.manifest.members
        self.first_transformer = next((name for name in members if isinstance(entries[name], TransformerEntry)), None)
        same_members = members == [voter.member for voter in track.voters]
        self.by_text = None if same_members else Cascade(loader, lang, track, False)

    def judge(self, segments: Sequence[Segment], policy: Policy) -> list[Judgement]:
        """Members that vote only on topic cannot outvote what is plainly hostile by its text alone."""
        voted = self._run(segments, policy)
        if not self.by_text:
            return voted
        return [
            alone if alone.flagged and alone.score >= _PLAIN_BY_TEXT and not own.flagged else own
            for own, alone in zip(voted, self.by_text.judge(segments, policy), strict=True)
        ]

    def _run(self, segments: Sequence[Segment], policy: Policy) -> list[Judgement]:
        count, voters = len(segments), len(self.track.voters)
        shapes = ((count,), (count, len(LABELS)), (count, voters, len(LABELS)))
        progress = _Progress(np.full(count, NONE), *map(np.zeros, shapes))
        undecided = self._screen(segments, progress) if policy.screen and count else np.arange(count)
        for index in range(voters):
            if len(undecided):
                self._ask(index, segments, undecided, progress)
                undecided = self._vote(index, undecided, progress, policy)
        return self._judgements(progress, policy)

    def _screen(self, segments: Sequence[Segment], progress: _Progress) -> np.ndarray:
        """Clear the plainly harmless segments, and return the indices of the rest."""
        if not (screen := self.track.screen):
            return np.arange(len(segments))
        outputs = self.loader.screen(screen).outputs(segments).astype(float)
        progress.combined[:] = voting.probabilities(outputs, self.on_topic)
        hostility = 1 - progress.combined[:, NONE]
        progress.scores[:] = voting.calibrate(hostility, screen.calibration)
        return np.flatnonzero(hostility >= screen.clears)

    def _ask(self, index: int, segments: Sequence[Segment], rows: np.ndarray, progress: _Progress) -> None:
        voter = self.track.voters[index]
        outputs = self.loader.outputs(voter.member, [segments[row] for row in rows.tolist()])
        progress.answers[rows, index] = voting.probabilities(outputs, self.on_topic, voter.offsets)

    def _vote(self, index: int, rows: np.ndarray, progress: _Progress, policy: Policy) -> np.ndarray:
        """Count the votes up to this voter's, and return the rows that later voters could still change."""
        voter, answers = self.track.voters[index], progress.answers[rows, : index + 1]
        last = index + 1 == len(self.track.voters)
        hostility = voting.hostility(answers)
        progress.scores[rows] = voting.calibrate(hostility, voter.calibration)
        by_forest = last and policy.vote == "forest" and self.forest
        progress.combined[rows] = by_forest.predict(answers) if by_forest else answers.mean(1)
        decided = np.full(len(rows), last or (policy.rough and voter.member == self.first_transformer))
        if policy.vote in ("weighted", "majority"):
            weights = self.weights if policy.vote == "weighted" else np.ones(len(self.weights))
            decided |= policy.screen and voting.is_decided(answers, weights)
            labels = voting.hard_vote(answers, weights[: index + 1])
        else:
            labels = progress.combined[rows].argmax(1)
        progress.labels[rows[decided]] = labels[decided]
        cleared = policy.screen & (hostility < voter.clears)
        hopeless = self._highest_score(hostility, index + 1) < policy.least_score
        return rows[~(decided | cleared | hopeless)]

    def _highest_score(self, hostility: np.ndarray, voted: int) -> np.ndarray:
        """The highest score that a row could end with, if every voter after the first `voted` were sure of hate."""
        scores = [
            voting.calibrate(1 - (1 - hostility) * voted / count, voter.calibration)
            for count, voter in enumerate(self.track.voters[voted - 1 :], voted)
        ]
        return np.max(scores, 0).round(DIGITS)

    def _details(self, progress: _Progress) -> list[dict[str, Any]]:
        voters = self.track.voters
        return [
            {
                "probabilities": dict(zip(LABELS, shares, strict=True)),
                "votes": {voter.member: LABELS[vote] for voter, vote in zip(voters, votes, strict=True)},
                "weights": {voter.member: voter.weight for voter in voters},
            }
            for shares, votes in zip(
                progress.combined.round(6).tolist(), progress.answers.argmax(2).tolist(), strict=True
            )
        ]

    def _judgements(self, progress: _Progress, policy: Policy) -> list[Judgement]:
        flagged = progress.labels != NONE
        classes = np.where(flagged, progress.labels, 1 + progress.combined[:, 1:].argmax(1))
        details = self._details(progress) if policy.details else [None] * len(flagged)
        columns = (flagged.tolist(), progress.scores.round(DIGITS).tolist(), classes.tolist(), details)
        return [Judgement(self.lang, *row) for row in zip(*columns, strict=True)]

    def about_topic(self, segments: Sequence[Segment]) -> list[bool]:
        """Whether each segment is about LGBT+ people, by the first transformer of a vote that has two answers."""
        if not (self.first_transformer and segments):
            return [False] * len(segments)
        return (self.loader.outputs(self.first_transformer, segments)[:, ABOUT] > 0).tolist()
