"""One judgement for a comment that was judged in several segments."""

from collections.abc import Mapping, Sequence

from hptclassify.ensemble.verdict import DIGITS, Judgement

# A window that scores this much had a full chance of being flagged by mistake, and a lower one a share of a chance.
# Lower, and everyday sentences dilute a hostile one. Higher, and long harmless posts on the topic are flagged.
_FULL_CHANCE = 0.05


def discounted(scores: Sequence[float]) -> float:
    """The highest score, with its odds divided by the number of chances that the other windows had to be wrong."""
    worst = max(scores)
    chances = 1 + sum(min(score / _FULL_CHANCE, 1) for score in scores) - min(worst / _FULL_CHANCE, 1)
    return round(worst / (worst + (1 - worst) * chances), DIGITS)


def combine(judgements: Sequence[Judgement], windowed: bool, bars: Mapping[str, float]) -> Judgement:
    """A comment is as hostile as its worst segment. Unless that flags it, it keeps the language of its first.

    In a comment that was cut into windows, a flag stands only if the discounted score reaches its language's bar.
    """
    if len(judgements) == 1:
        return judgements[0]
    worst = max(judgements, key=lambda judgement: (judgement.flagged, judgement.score))
    if windowed:
        score = min(worst.score, discounted([judgement.score for judgement in judgements]))
        worst = worst._replace(score=score, flagged=worst.flagged and score >= bars[worst.lang])
    return worst if worst.flagged else worst._replace(lang=judgements[0].lang)
