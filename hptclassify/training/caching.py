"""Keep each member's answer for each text, so that neither a resumed run nor a changed recipe asks twice."""

import hashlib
from itertools import chain
from pathlib import Path

import msgspec
import numpy as np
from safetensors.numpy import load_file, save

from hptclassify.ensemble import voting
from hptclassify.ensemble.manifest import Seat
from hptclassify.ensemble.members import Loader
from hptclassify.ensemble.pieces import Piece
from hptclassify.files import write_whole
from hptclassify.labels import LABELS
from hptclassify.training.progress import bar
from hptclassify.training.rows import Row
from hptclassify.training.store import fingerprint

_PART = 2000
_SURE = 0.03  # a mean probability this near to 0 or 1 needs no more seats


def _digest(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="surrogatepass")).digest()[:8], signed=True)


class Answers:
    def __init__(self, loader: Loader, work: Path) -> None:
        self.loader, self.work = loader, work
        self._known: dict[str, dict[int, np.ndarray]] = {}

    def _stored(self, stem: str) -> dict[int, np.ndarray]:
        if stem not in self._known:
            parts = map(load_file, self.work.glob(f"{stem}-*.safetensors"))
            pairs = (zip(part["texts"].tolist(), part["logits"], strict=True) for part in parts)
            self._known[stem] = dict(chain.from_iterable(pairs))
        return self._known[stem]

    def logits(self, member: str, rows: list[Row]) -> np.ndarray:
        entry = msgspec.to_builtins(self.loader.folder.manifest.members[member], str_keys=True)  # as JSON holds it
        stem, digests = f"answers-{fingerprint(entry)}", [_digest(row.text) for row in rows]
        known = self._stored(stem)
        texts = {digest: row.text for digest, row in zip(digests, rows, strict=True) if digest not in known}
        missing = sorted(texts, key=lambda digest: len(texts[digest]))
        for start in bar(iterable=range(0, len(missing), _PART), desc=f"asking {member}", unit="part"):
            part = missing[start : start + _PART]
            logits = self.loader.member(member).logits([Piece(texts[digest]) for digest in part])
            stored = {"texts": np.array(part, np.int64), "logits": np.ascontiguousarray(logits)}
            write_whole(self.work / f"{stem}-{fingerprint(part)}.safetensors", save(stored))
            known.update(zip(part, logits, strict=True))
        return np.array([known[digest] for digest in digests], float).reshape(-1, len(LABELS))

    def in_turn(self, seats: list[Seat], rows: list[Row]) -> np.ndarray:
        """Each seat's probabilities. Once the seats so far are sure of a row, their mean stands in for the rest."""
        answers, open_ = np.zeros((len(rows), len(seats), len(LABELS))), np.arange(len(rows))
        for index, seat in enumerate(seats):
            answers[open_, index] = voting.softmax(self.logits(seat.member, [rows[i] for i in open_]) + seat.offsets)
            so_far = answers[open_, : index + 1]
            answers[open_, index + 1 :] = so_far.mean(1, keepdims=True)
            open_ = open_[np.abs(voting.hostility(so_far) - 0.5) < 0.5 - _SURE]
        return answers
