"""Members take an unknown word beside "gay" for an insult, so a weak flag on a few foreign words is withheld."""

from collections.abc import Sequence

from hptclassify.ensemble.languages import Languages
from hptclassify.ensemble.routing import Comment
from hptclassify.ensemble.verdict import Judgement
from hptclassify.text.clean import written_words

_PLAINLY_HOSTILE = 0.8  # the score from which a flag stands in any language. Lower flags more foreign self-description.
_MOST_WORDS = 6  # longer text seldom passes for ours. Higher withholds more flags on English with odd spellings.


def without_foreign_flags(
    comments: Sequence[Comment], judgements: Sequence[Judgement | None], languages: Languages
) -> list[Judgement | None]:
    """The judgements, with None for each such flag. A comment in several segments keeps its flag."""
    weak = {
        row: written_words(comment.shown, comment.segments[0].cleaned)
        for row, (comment, judged) in enumerate(zip(comments, judgements, strict=True))
        if judged and judged.flagged and judged.score < _PLAINLY_HOSTILE
        if len(comment.segments) == 1 and not (comment.unread or comment.windowed)
    }
    short = {row: words for row, words in weak.items() if len(words.split()) <= _MOST_WORDS}
    doubted = dict(zip(short, languages.may_be_foreign(list(short.values())), strict=True))
    return [None if doubted.get(row) else judged for row, judged in enumerate(judgements)]
