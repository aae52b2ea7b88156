"""One judgement for a comment that was judged in several segments."""

from collections.abc import Mapping, Sequence

from hptclassify.ensemble.verdict import DIGITS, Judgement

# A window that scores this much had a full chance of being flagged by mistake, and a lower one a share of a chance.
# Lower, and everyday sentences dilute a hostile one. Higher, and long harmless posts on the topic are flagged.
_FULL_CHANCE = 0.15


def _discounted(worst: Judgement, judgements: Sequence[Judgement]) -> float:
    """The worst score, with its odds divided by the number of chances that the harmless windows had to be wrong."""
    others = (other for other in judgements if not other.flagged and other is not worst)
    chances = 1 + sum(min(other.score / _FULL_CHANCE, 1) ** 2 for other in others)
    return round(worst.score / (worst.score + (1 - worst.score) * chances), DIGITS)


def combine(judgements: Sequence[Judgement], windowed: bool, bars: Mapping[str, float]) -> Judgement:
    """A comment is as hostile as its worst segment. Unless that flags it, it keeps the language of its first.

    In a comment that was cut into windows, a flag stands only if the discounted score reaches its language's bar.
    """
    if len(judgements) == 1:
        return judgements[0]
    worst = max(judgements, key=lambda judgement: (judgement.flagged, judgement.score))
    if windowed:
        score = _discounted(worst, judgements)
        worst = worst._replace(score=score, flagged=worst.flagged and score >= bars[worst.lang])
    return worst if worst.flagged else worst._replace(lang=judgements[0].lang)
