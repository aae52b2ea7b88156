"""The unit that members judge: a comment, or one window of a long one."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

from hptclassify.text.preprocess import PREPROCESS, Preprocess


class Piece:
    """A text and whatever has been worked out from it, so that members share preprocessing and tokens."""

    __slots__ = ("known", "raw")

    def __init__(self, raw: str, cleaned: str | None = None) -> None:
        self.raw = raw
        self.known: dict[Hashable, Any] = {} if cleaned is None else {"clean": cleaned}

    def text(self, preprocess: Preprocess) -> str:
        if preprocess not in self.known:
            self.known[preprocess] = PREPROCESS[preprocess](self.raw)
        return self.known[preprocess]


def recall(pieces: Sequence[Piece], key: Hashable, compute: Callable[[list[Piece]], Any]) -> list[Any]:
    """Each piece's value for `key`. `compute` runs once, on the pieces that lack it."""
    if missing := [piece for piece in pieces if key not in piece.known]:
        for piece, value in zip(missing, compute(missing), strict=True):
            piece.known[key] = value
    return [piece.known[key] for piece in pieces]
