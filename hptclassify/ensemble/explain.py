"""The words that a flag rests on, found by leaving each out in turn and judging what is left."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby, islice

import numpy as np

from hptclassify.ensemble.voting import log_odds
from hptclassify.text.clean import clean
from hptclassify.text.emojis import without_emoji

Scores = Callable[[Sequence[str]], list[float]]

_SPACE = r" \t\r\n"  # not \s: text that Meta has exported holds bytes that Unicode calls spaces
# A tag counts as no word. Of one with alt text, only the start and the end do not.
_TAG = r"""</?[a-zA-Z]++(?:[ /]*+>|\s[\w:-]++=[^<>]{0,2000}?(?:(?<=alt=["'])|>))|["'][ /]*+>"""
_WORD = re.compile(rf"({_TAG})|(?:(?!{_TAG})[^{_SPACE}])++")
_SENTENCE = re.compile(r"(?:[^\n.!?<]++|[.!?](?!\s)|<(?!br|/p))++[.!?]?")
_EDGES = ".,!?;:\"'()[]*_“”"
_PASSAGE = 32  # words. The work grows with the square of this, and a longer passage keeps more of its context.
_PASSAGES, _MOST_WORDS = 2, 6  # of each comment, and of each passage
_SHARE = 0.3  # of the largest fall in log-odds, that a word's must reach
_AT_ONCE = 2000  # variants, which bounds the memory


def _words(text: str) -> list[re.Match[str]]:
    return [word for word in _WORD.finditer(text) if not word[1]]


def _passages(text: str) -> list[str]:
    """A short text whole. Otherwise its sentences, less quoted ones, with overlapping cuts through the longest."""
    if len(_words(text)) <= _PASSAGE:
        return [text]
    passages = []
    for sentence in _SENTENCE.findall(text):
        words = _words(sentence)
        size = _PASSAGE if len(words) <= _PASSAGE else _PASSAGE // 2
        cuts = (words[start : start + size] for start in range(0, max(len(words) - size // 2, 1), size // 2))
        passages += [sentence[cut[0].start() : cut[-1].end()] for cut in cuts if cut]
    judged = clean(without_emoji(text))
    own = [
        passage
        for passage in dict.fromkeys(passages)
        if len(passages) > _AT_ONCE or clean(without_emoji(passage))[:30] in judged
    ]
    return own or passages[:1]


def _scored(groups: Sequence[Sequence[str]], scores: Scores) -> list[np.ndarray]:
    texts = [text for group in groups for text in group]
    found = (score for start in range(0, len(texts), _AT_ONCE) for score in scores(texts[start : start + _AT_ONCE]))
    return [np.array(list(islice(found, len(group)))) for group in groups]


def _stretches(passage: str, falls: np.ndarray) -> list[str]:
    """The words whose absence lowers the score most, in their order, with neighbours joined."""
    ranked = np.argsort(-falls, kind="stable")[:_MOST_WORDS].tolist()
    chosen = {index for index in ranked if falls[index] >= _SHARE * falls[ranked[0]]} | set(ranked[:1])
    runs = groupby(enumerate(_words(passage)), lambda pair: pair[0] in chosen)
    spans = [[word for _, word in run] for is_chosen, run in runs if is_chosen]
    texts = (passage[words[0].start() : words[-1].end()] for words in spans)
    return [text.strip(_EDGES) or text for text in texts]


def explain(texts: Sequence[str], scores: Scores) -> list[tuple[str, ...]]:
    """For each text, a few stretches of it, exactly as they stand there."""
    candidates = [_passages(text) for text in texts]
    several = _scored([passages if len(passages) > 1 else [] for passages in candidates], scores)
    chosen = []
    for passages, alone in zip(candidates, several, strict=True):
        best = np.argsort(-alone, kind="stable")[:_PASSAGES].tolist()
        chosen.append([passages[i] for i in sorted(best) if alone[i] >= alone[best[0]] * 0.75] or passages)
    variants = [
        [passage, *(passage[: word.start()] + passage[word.end() :] for word in _words(passage))]
        for passages in chosen
        for passage in passages
    ]
    falls = (odds[0] - odds[1:] for odds in map(log_odds, _scored(variants, scores)))
    return [
        tuple(dict.fromkeys(words for passage in passages for words in _stretches(passage, next(falls))))
        for passages in chosen
    ]
