"""What a finished ensemble can teach new members."""

import random
from pathlib import Path

import numpy as np

from hptclassify.ensemble.devices import usable_cpus
from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.manifest import MANIFEST
from hptclassify.ensemble.members import Loader
from hptclassify.errors import UsageError
from hptclassify.files import checksum
from hptclassify.labels import LABELS, NONE
from hptclassify.training.caching import Answers
from hptclassify.training.corpus import Corpus
from hptclassify.training.rows import UNLABELLED, Row

_FOR_STUDENT, _FOR_TEACHER = 16, 1.25  # rows that each is asked about, for each disputed row kept


class Teacher:
    def __init__(self, model: str, work: Path, device: str, seats: int | None = None) -> None:
        self.folder, self.work, self.device, self.seats = Folder.open(model), work, device, seats
        self.identity = checksum(self.folder.path / MANIFEST), seats
        self.answers = Answers(Loader(self.folder, device, usable_cpus()), work)

    def probabilities(self, rows: list[Row]) -> np.ndarray:
        """The mean of its members' probabilities for each row."""
        result, tracks = np.empty((len(rows), len(LABELS)), np.float32), self.folder.manifest.tracks
        for lang in {row.lang for row in rows}:
            if lang not in tracks:
                raise UsageError(f"{self.folder.manifest.name} cannot teach {lang}: it has no members for it")
            at = [index for index, row in enumerate(rows) if row.lang == lang]
            result[at] = self.answers.in_turn(tracks[lang].seats[: self.seats], [rows[index] for index in at]).mean(1)
        return result


def doubted(pool: list[Row], count: int, student: Teacher, seed: int) -> list[Row]:
    """The rows worth a teacher's time: those where the student is furthest from the label."""
    rows = random.Random(seed).sample(pool, min(_FOR_STUDENT * count, len(pool)))
    harmless = student.probabilities(rows)[:, NONE]
    doubt = np.where([row.hostile for row in rows], harmless, 1 - harmless)
    return [rows[index] for index in np.argsort(-doubt, kind="stable")[: round(_FOR_TEACHER * count)]]


def add_disputed(corpus: Corpus, teacher: Teacher) -> None:
    """Add, without their labels, the rows on which the teacher and an earlier student differ most."""
    for name, source in corpus.recipe.data.items():
        if source.make == "disputed":
            student = Teacher(source.student, teacher.work, teacher.device)
            pool = [row for row in corpus.train if row.source in source.of]
            rows = doubted(pool, source.rows, student, corpus.recipe.seed)
            gap = np.abs(teacher.probabilities(rows) - student.probabilities(rows))[:, NONE]
            widest = np.argsort(-gap, kind="stable")[: source.rows]
            corpus.train += [rows[index]._replace(label=UNLABELLED, source=name) for index in widest]
