"""Cut Tamil words into stems and endings for a WordPiece tokenizer, and work out what each piece means."""

import re
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from hptclassify.text.romanise import sounds
from hptclassify.training.data.tamil import spoken_forms

_STEMS, _ENDINGS = 30_000, 1500  # more cover rarer words, and add to the ensemble's size
_FADING = 0.7  # what a word counts toward a stem's meaning, for each letter that follows the stem


def _stems(spellings: Sequence[tuple[str, int, float]]) -> dict[str, int]:
    """The weightiest of the prefixes at which words end or part ways, each with its index."""
    weights: dict[str, float] = {}
    next_letters: dict[str, set[str]] = {}
    for spelling, _, weight in spellings:
        for end in range(2, len(spelling) + 1):
            weights[spelling[:end]] = weights.get(spelling[:end], 0) + weight
            next_letters.setdefault(spelling[:end], set()).add(spelling[end : end + 1])
    forks = [stem for stem, letters in next_letters.items() if "" in letters or len(letters) > 1]
    kept = sorted(forks, key=lambda stem: -weights[stem])[:_STEMS]
    return {stem: index for index, stem in enumerate([*ascii_uppercase, *kept])}


def _weighted_means(entries: Sequence[tuple[int, int, float]], count: int, rows: np.ndarray) -> np.ndarray:
    """Each entry adds one of `rows`, times a weight, to one of `count` directions."""
    targets, sources, weights = zip(*entries, strict=True)
    return normalize(csr_array((weights, (targets, sources)), (count, len(rows)), np.float32) @ rows)


def pieces(weights: dict[str, float], meanings: np.ndarray) -> tuple[list[str], np.ndarray]:
    """WordPiece tokens for these Tamil words, and their meanings. An ending means what words add to their stems."""
    spellings = [
        (sounds(form), index, weight if form == word else weight / 2)
        for index, (word, weight) in enumerate(weights.items())
        for form in dict.fromkeys([word, *spoken_forms(word)])
    ]
    spellings = [entry for entry in spellings if re.fullmatch("[A-Z]+", entry[0])]
    stems = _stems(spellings)
    cuts = [[end for end in range(1, len(spelling) + 1) if spelling[:end] in stems] for spelling, _, _ in spellings]
    uses = [
        (stems[spelling[:end]], word, weight * _FADING ** (len(spelling) - end), spelling[end:])
        for (spelling, word, weight), ends in zip(spellings, cuts, strict=True)
        for end in ends
    ]
    of_stems = _weighted_means([use[:3] for use in uses], len(stems), meanings)

    counts = Counter(rest for _, _, _, rest in uses if len(rest) > 1)
    kept = [*ascii_uppercase, *(rest for rest, _ in counts.most_common(_ENDINGS))]
    endings = {rest: index for index, rest in enumerate(kept)}
    differences = [
        entry
        for stem, word, _, rest in uses
        if rest in endings
        for entry in ((endings[rest], word, 1.0), (endings[rest], len(meanings) + stem, -1.0))
    ]
    of_endings = _weighted_means(differences, len(endings), np.concatenate([meanings, of_stems]))
    return [*stems, *(f"##{rest}" for rest in endings)], np.concatenate([of_stems, of_endings])
