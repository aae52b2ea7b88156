"""What a finished ensemble can teach new members."""

import random
from functools import cached_property
from pathlib import Path

import numpy as np

from hptclassify.ensemble.classifier import Classifier
from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.manifest import MANIFEST
from hptclassify.ensemble.pieces import Piece
from hptclassify.errors import UsageError
from hptclassify.files import checksum
from hptclassify.labels import NONE
from hptclassify.training.caching import in_parts
from hptclassify.training.corpus import Corpus
from hptclassify.training.rows import UNLABELLED, Row
from hptclassify.training.store import fingerprint

_CANDIDATES = 4  # rows looked at for each disputed row kept


class Teacher:
    def __init__(self, model: str, work: Path, device: str) -> None:
        self.folder, self.work, self.device = Folder.open(model), work, device
        self.identity = checksum(self.folder.path / MANIFEST)

    @cached_property
    def _classifier(self) -> Classifier:
        return Classifier(self.folder, device=self.device)

    def probabilities(self, rows: list[Row]) -> np.ndarray:
        """The mean of its members' probabilities for each row."""

        def ask(part: list[Row]) -> np.ndarray:
            result = np.empty((len(part), 3), np.float32)
            for lang in {row.lang for row in part}:
                if lang not in self.folder.manifest.tracks:
                    raise UsageError(f"{self.folder.manifest.name} cannot teach {lang}: it has no members for it")
                at = [index for index, row in enumerate(part) if row.lang == lang]
                result[at] = self._classifier.panels[lang].answers([Piece(part[index].text) for index in at]).mean(1)
            return result

        return in_parts(self.work, fingerprint(self.identity), rows, ask)


def add_disputed(corpus: Corpus, teacher: Teacher) -> None:
    """Add, without their labels, the rows on which the teacher and an earlier student differ most."""
    for name, source in corpus.recipe.data.items():
        if source.make == "disputed":
            pool = [row for row in corpus.train if row.source in source.of]
            rows = random.Random(corpus.recipe.seed).sample(pool, min(_CANDIDATES * source.rows, len(pool)))
            student = Teacher(source.student, teacher.work, teacher.device)
            gap = np.abs(teacher.probabilities(rows) - student.probabilities(rows))[:, NONE]
            widest = np.argsort(-gap, kind="stable")[: source.rows]
            corpus.train += [rows[index]._replace(label=UNLABELLED, source=name) for index in widest]
