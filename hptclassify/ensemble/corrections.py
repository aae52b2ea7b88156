"""Apply what `adapt` learnt. It acts on the finished judgement, so it reaches a comment whichever step decided it."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from hptclassify.ensemble.folder import Folder
from hptclassify.ensemble.manifest import CorrectionsEntry, NgramEntry
from hptclassify.ensemble.members import linear
from hptclassify.ensemble.routing import Comment
from hptclassify.ensemble.verdict import DIGITS, Judgement
from hptclassify.ensemble.voting import log_odds, sigmoid
from hptclassify.labels import ANTI_LGBT, HOMOPHOBIC, NONE
from hptclassify.text.clean import normalise

# These constants are part of the stored format.
NGRAMS = NgramEntry("clean", "", chars=(3, 5), words=2, bits=18)
_WIDTH = 1024  # of a sketch
_SCORES = (1e-3, 1 - 1e-3)  # a score is held to this range, so that a correction can move the surest one
BAR = -0.9  # the log-odds, a score of 0.29, above which a flag tends to raise F1
_SLICE = 512  # comments compared at once, which bounds the memory


def cleaned(comment: Comment) -> str:
    whole = len(comment.segments) == 1 and comment.segments[0].raw is comment.text
    return comment.segments[0].cleaned if whole else normalise(comment.shown)


def digests(texts: Sequence[str]) -> np.ndarray:
    hashes = (hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest() for text in texts)
    return np.frombuffer(b"".join(hashes), "<u8")


def sketch(texts: Sequence[str], idf: np.ndarray) -> np.ndarray:
    """Each text's TF-IDF n-grams, folded with random signs into a short vector that keeps their cosines."""
    counts = linear.count(texts, NGRAMS)
    signed = linear.weigh(counts, idf) * (1 - (counts.buckets // _WIDTH & 1) * 2)
    return np.bincount(counts.rows * _WIDTH + counts.buckets % _WIDTH, signed, len(texts) * _WIDTH).reshape(-1, _WIDTH)


def margins(judgements: Sequence[Judgement]) -> np.ndarray:
    """Log-odds, measured from BAR, and always on the side that the vote took."""
    odds = log_odds(np.array([judged.score for judged in judgements]).clip(*_SCORES)) - BAR
    return np.where([judged.flagged for judged in judgements], np.maximum(odds, 0.05), np.minimum(odds, -0.05))


def kernel(sketches: np.ndarray, margin: np.ndarray, others: np.ndarray, other_margin: np.ndarray) -> np.ndarray:
    """The prior covariance of two comments' shifts in log-odds.

    Near-copies move together wherever they score. Looser likeness, and a shift and a slope common to all, count only
    among comments that the ensemble had some doubt of: a queue of flags says nothing about everyday text.
    """
    cosines = (sketches @ others.T).round(6)  # rounding hides the order of the sums, which depends on the batch
    doubt = np.outer(sigmoid(margin + 3), sigmoid(other_margin + 3))
    # The slope levels off, so that a few surprising corrections cannot turn the surest flags around.
    slope = np.outer((margin + 1).clip(-2, 2), (other_margin + 1).clip(-2, 2))
    return 30 * np.maximum(cosines, 0) ** 3 + doubt * (8 * cosines + 0.5 + slope)


class Similar(NamedTuple):
    """A Gaussian process over the corrected comments of one language."""

    idf: np.ndarray
    sketches: np.ndarray
    margins: np.ndarray
    coefficients: np.ndarray

    def shifts(self, texts: Sequence[str], margin: np.ndarray) -> np.ndarray:
        parts = (slice(start, start + _SLICE) for start in range(0, len(texts), _SLICE))
        kernels = (kernel(sketch(texts[part], self.idf), margin[part], self.sketches, self.margins) for part in parts)
        return np.concatenate([part @ self.coefficients for part in kernels]).round(6)


class Corrections:
    def __init__(self, folder: Folder, entry: CorrectionsEntry) -> None:
        exact = load_file(folder.file(entry.exact))
        self.labels = dict(zip(exact["digests"].tolist(), exact["labels"].tolist(), strict=True))
        self.similar = {
            lang: Similar(**{key: tensor.astype(float) for key, tensor in load_file(folder.file(name)).items()})
            for lang, name in entry.similar.items()
        }

    def apply(self, comments: Sequence[Comment], judgements: Sequence[Judgement | None]) -> list[Judgement | None]:
        texts, results = [cleaned(comment) for comment in comments], list(judgements)
        for lang, model in self.similar.items():
            if rows := {row: judged for row, judged in enumerate(judgements) if judged and judged.lang == lang}:
                margin = margins(list(rows.values()))
                shifts = model.shifts([texts[row] for row in rows], margin)
                scores = sigmoid(log_odds(np.array([judged.score for judged in rows.values()])) + shifts).round(DIGITS)
                for (row, judged), flagged, score in zip(rows.items(), margin + shifts > 0, scores, strict=True):
                    results[row] = judged._replace(flagged=bool(flagged), score=float(score))
        for row, digest in enumerate(digests(texts).tolist()):
            if (label := self.labels.get(digest)) is not None:
                known = results[row] or Judgement("und", False, 0.0, HOMOPHOBIC)  # the code for an unknown language
                hostile_class = known.hostile_class if label in (NONE, ANTI_LGBT) else label
                results[row] = known._replace(
                    flagged=label != NONE, score=float(label != NONE), hostile_class=hostile_class
                )
        return results
