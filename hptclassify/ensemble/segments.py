"""The unit that members judge: a comment, one window of a long one, or its stretch in one language."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hptclassify.text.clean import clean
from hptclassify.text.preprocess import FROM_CLEANED, FROM_RAW, Preprocess


class Segment:
    """A text, with the tokens and members' outputs that have been worked out for it, so that none is made twice."""

    __slots__ = ("cleaned", "lang", "outputs", "raw", "tokens")

    def __init__(self, raw: str, lang: str = "en", cleaned: str | None = None) -> None:
        self.raw, self.lang = raw, lang
        self.cleaned = clean(raw) if cleaned is None else cleaned
        self.tokens: dict[str, list[int]] = {}  # by preprocessing and tokenizer
        self.outputs: dict[str, np.ndarray] = {}  # by member

    def text(self, preprocess: Preprocess) -> str:
        if preprocess in FROM_CLEANED:
            return FROM_CLEANED[preprocess](self.cleaned)
        return FROM_RAW[preprocess](self.raw)


def cached[T](
    segments: Sequence[Segment],
    caches: Sequence[dict[str, T]],
    key: str,
    compute: Callable[[list[Segment]], Iterable[T]],
) -> list[T]:
    """Each segment's value for `key` in its cache. `compute` runs once, on the segments that lack it."""
    if missing := [index for index, cache in enumerate(caches) if key not in cache]:
        for index, value in zip(missing, compute([segments[index] for index in missing]), strict=True):
            caches[index][key] = value
    return [cache[key] for cache in caches]
