"""Distil the screen from the finished vote, and set how sure a step must be to clear a comment."""

import numpy as np

from hptclassify.ensemble import voting
from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.manifest import NgramEntry, ScreenEntry, Track
from hptclassify.ensemble.ngrams import NgramModel
from hptclassify.labels import NONE
from hptclassify.text.clean import clean
from hptclassify.training.linear import fit_ngrams
from hptclassify.training.recipe import Screen
from hptclassify.training.rows import Row
from hptclassify.training.store import Store
from hptclassify.training.tuning import fit_platt

_HELD_OUT = 8  # one row in this many checks the screen and does not train it
_NEVER_CLEARS = 0.05  # a probability too high to call clearly harmless, whatever the dev data allows


def _flags(track: Track, probabilities: np.ndarray) -> np.ndarray:
    return voting.hard_vote(probabilities, np.array([seat.weight for seat in track.seats])) != NONE


def _bar(flagged: np.ndarray, loss: float) -> float:
    """The highest bar that clears at most `loss` of the flagged comments, given their probabilities."""
    return float(np.sort(flagged)[int(loss * len(flagged))]) if len(flagged) else 0.0


def add_screen(
    track: Track,
    spec: Screen,
    pool: tuple[list[Row], np.ndarray],
    dev: tuple[list[Row], np.ndarray],
    real: np.ndarray,
    store: Store,
    folder: Folder,
) -> None:
    """`pool` and `dev` are rows with the seats' probabilities. The screen and the first seat share `spec.loss`."""
    (rows, answers), (dev_rows, dev_answers) = pool, dev
    texts = np.array([clean(row.text) for row in rows], object)
    held = np.arange(len(rows)) % _HELD_OUT == 0
    hostility = voting.hostility(answers[~held])
    entry = NgramEntry("clean", "", chars=(3, 5), words=2, bits=spec.bits)
    tensors = fit_ngrams(texts[~held].tolist(), np.stack([1 - hostility, hostility], 1), entry, c=spec.c)
    entry.weights = store.put_tensors("screen", tensors)

    model = NgramModel(folder, entry)
    on_dev = voting.softmax(model.of_texts([clean(row.text) for row in dev_rows]))[:, 1]
    on_held = voting.softmax(model.of_texts(texts[held].tolist()))[:, 1]
    flagged = _flags(track, dev_answers)
    clears = min(_bar(on_dev[flagged], spec.loss / 2), _bar(on_held[_flags(track, answers[held])], spec.loss / 2))
    hostile = np.array([row.hostile for row in dev_rows])
    track.screen = ScreenEntry(entry, fit_platt(on_dev[real], hostile[real]), min(clears, _NEVER_CLEARS))
    track.seats[0].clears = min(_bar(voting.hostility(dev_answers[flagged, :1]), spec.loss / 2), _NEVER_CLEARS)
