"""Neutral words can drown a hostile clause, so a short comment that only just passed is judged again by its clauses."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from hptclassify.ensemble.routing import Comment
from hptclassify.ensemble.verdict import Judgement, Policy
from hptclassify.text.windows import clauses

_DOUBTFUL = 0.07  # the score from which a comment's clauses are judged. Lower costs time.
_PLAINLY_HOSTILE = 0.85  # the score that one of them must reach. Lower flags counter-speech.

Judgements = list[Judgement | None]
Voting = Callable[[list[str], Policy], Judgements]


def second_look(comments: Sequence[Comment], first: Judgements, policy: Policy, vote: Voting) -> Judgements:
    """The `first` judgements, except that a doubtful comment takes the judgement of a plainly hostile clause."""
    doubtful = [
        (row, clause)
        for row, (comment, judged) in enumerate(zip(comments, first, strict=True))
        if judged and judged.score >= _DOUBTFUL and not (judged.flagged or comment.windowed)
        for clause in clauses(comment.shown)
    ]
    texts, results = [clause for _, clause in doubtful], list(first)
    second = vote(texts, replace(policy, least_score=_PLAINLY_HOSTILE)) if texts else []
    for (row, _), judged in zip(doubtful, second, strict=True):
        if judged and judged.flagged and judged.score >= _PLAINLY_HOSTILE:
            results[row] = judged
    return results
