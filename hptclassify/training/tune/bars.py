"""Set the bars below which a step clears a comment, and the bar that a long comment's flag must reach."""

import random
from collections.abc import Sequence

import numpy as np

from hptclassify.ensemble import long_comments, voting
from hptclassify.ensemble.cascade import Cascade
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.verdict import Policy
from hptclassify.text.markup import visible
from hptclassify.text.windows import windows

_NEVER_CLEARS = 0.15  # a probability too high to call clearly harmless, whatever the held-out rows allow
_FEW_FLAGS = 20  # a bar set from this many is halved, since new comments will often score below the lowest of them
_POSTS, _JOINED, _SOURCES = 300, 20, 600  # long harmless posts to try, comments in each, and comments to draw from
# The share of those posts that may be flagged. Lower misses more hostile sentences that are buried in long posts.
# It is generous because a few wrongly labelled rows, each in many posts, account for most of these flags.
_LONG_FALSE_ALARMS = 0.2


def clearing_bar(flagged: np.ndarray, loss: float, offset: float = 0.0) -> float:
    """The highest bar that clears at most `loss` of the flagged rows, given their probabilities after `offset`."""
    ceiling = voting.calibrate(np.array(_NEVER_CLEARS), (1.0, offset))
    bar = min(np.sort(flagged)[int(loss * len(flagged))], ceiling) if len(flagged) else 0.0
    return float(bar * len(flagged) / (len(flagged) + _FEW_FLAGS))


def long_comment_bar(cascade: Cascade, harmless: Sequence[str], limit: int, seed: int) -> float:
    """Join harmless comments into long posts, and find the score that few of their flags reach."""
    rng = random.Random(seed)
    texts = rng.sample(harmless, min(_SOURCES, len(harmless)))
    posts = [windows("\n".join(map(visible, rng.choices(texts, k=_JOINED))), limit) for _ in range(_POSTS)]
    distinct = list({window: None for post in posts for window in post})
    segments = [Segment(window, cascade.lang) for window in distinct]
    judged = dict(zip(distinct, cascade.judge(segments, Policy()), strict=True))
    wholes = (long_comments.combine([judged[window] for window in post], True, {cascade.lang: 0}) for post in posts)
    return round(
        float(np.quantile([whole.score * whole.flagged for whole in wholes], 1 - _LONG_FALSE_ALARMS)) + 1e-4, 4
    )
