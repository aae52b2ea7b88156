"""Train the router, which chooses among an ensemble's languages, and the identifier, which tells them from others."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, islice
from pathlib import Path

import numpy as np

from hptclassify.ensemble.manifest import Manifest, NgramEntry
from hptclassify.ensemble.store import Store
from hptclassify.text.clean import normalise, written_words
from hptclassify.text.markup import visible
from hptclassify.text.scripts import LATIN, main_script
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.data.rows import Row
from hptclassify.training.data.templates import shipped
from hptclassify.training.fit.linear import fit_ngrams

_FROM_EACH_SOURCE, _EACH_LANGUAGE = 20_000, 40_000  # rows
_OWN_WORDS = 0.3  # the share of its words that a row must not have in common with the first language
_VOCABULARY, _PHRASES = 5000, 1500  # of each foreign language
_STRAY_WORDS = 3
_RARER = 3  # times. Names and loan words, such as "video", are about as common in every language.


def _words(row: Row) -> str:
    shown = visible(row.text)
    return written_words(shown, normalise(shown))


def language_scripts(corpus: Corpus) -> dict[str, str]:
    """Each language's script is the one that most of its rows are in."""
    samples = {lang: corpus.sample(lang, 500, random.Random(0)) for lang in corpus.recipe.langs}
    counts = {lang: Counter(main_script(_words(row)) for row in rows) for lang, rows in samples.items()}
    return {lang: count.most_common(1)[0][0] if count else LATIN for lang, count in counts.items()}


def language_texts(corpus: Corpus, scripts: dict[str, str]) -> dict[str, list[str]]:
    """Each language's comments in its own script. A language that has no members counts as written in Latin letters."""
    texts: dict[str, list[str]] = {}
    rng = random.Random(corpus.recipe.seed)
    for (source, lang), group in groupby(corpus.train, lambda row: (row.source, row.lang)):
        if (spec := corpus.recipe.data[source]).rate and spec.make in (None, "transliterate"):
            rows = list(group)
            sample = map(_words, rng.sample(rows, min(_FROM_EACH_SOURCE, len(rows))))
            texts.setdefault(lang, []).extend(t for t in sample if t and main_script(t) == scripts.get(lang, LATIN))

    # Corpora of other languages hold many comments in plain English, which the English members judge better.
    if "en" in texts and "en" in scripts:
        english = Counter(word for text in texts["en"] for word in text.split())
        for lang in texts.keys() - {"en"}:
            own = Counter(word for text in texts[lang] for word in text.split())
            scale = english.total() / max(own.total(), 1) / 3

            def distinct(text: str, own: Counter[str] = own, scale: float = scale) -> bool:
                words = [word for word in text.split() if word.isalpha()]
                return sum(english[word] < own[word] * scale / 2 for word in words) > _OWN_WORDS * len(words)

            texts[lang] = list(filter(distinct, texts[lang]))
    return {lang: rng.sample(found, min(_EACH_LANGUAGE, len(found))) for lang, found in texts.items()}


def _fragments(texts: list[str], rng: random.Random) -> Iterator[str]:
    """One to four words from each text, since short comments and single words are also to be placed."""
    for words in map(str.split, texts):
        start = rng.randrange(len(words))
        yield " ".join(words[start : start + rng.randint(1, 4)])


def _fit(groups: list[list[str]], entry: NgramEntry, work: Path, c: float) -> dict[str, np.ndarray]:
    targets = np.repeat(np.eye(len(groups)), list(map(len, groups)), 0)
    return fit_ngrams([text for group in groups for text in group], targets, entry, work, c)


def train_router(texts: dict[str, list[str]], manifest: Manifest, work: Path, store: Store) -> NgramEntry:
    entry = NgramEntry("clean", "", chars=(3, 4), words=1, bits=16)
    entry.weights = store.put_tensors("router", _fit([texts[lang] for lang in manifest.routed], entry, work, c=5))
    return entry


def _vocabularies(ours: set[str]) -> dict[str, list[str]]:
    """Each language's words, the commonest first. A foreign one keeps only those that are rarer in all of ours."""
    import wordfreq

    listed = sorted(wordfreq.available_languages("small"))
    known = [wordfreq.get_frequency_dict(lang, "small") for lang in listed if lang in ours]
    vocabularies = {lang: words.split() for lang, words in shipped("foreign.toml")["words"].items()}
    for lang in listed:
        frequencies = wordfreq.get_frequency_dict(lang, "small")
        if main_script("".join(islice(frequencies, 100))) == LATIN:
            words = islice(frequencies.items(), None if lang in ours else _VOCABULARY)
            vocabularies[lang] = [
                normalise(word)
                for word, frequency in words
                if word.isalpha()
                and word[1:]
                and (lang in ours or all(frequency > _RARER * own.get(word, 0) for own in known))
            ]
    return vocabularies


def _with_terms(phrases: Iterable[list[str]], lang: str, rng: random.Random) -> Iterator[str]:
    """Put a word for LGBT+ people into some phrases of every language, so that the shared ones say nothing of it."""
    written = shipped("foreign.toml")["terms"]
    terms = written["any"].split() + 3 * written.get(lang, "").split()
    for phrase in phrases:
        if rng.random() < 0.3:
            phrase.insert(rng.randint(0, len(phrase)), rng.choice(terms))
        yield " ".join(phrase)


def _phrases(lang: str, words: list[str], rng: random.Random) -> Iterator[list[str]]:
    """Words drawn by their frequency, which is all that n-grams see of a language."""
    zipf = list(accumulate(1 / (rank + 8) for rank in range(len(words))))
    for _ in range(_PHRASES * shipped("foreign.toml")["copies"].get(lang, 1)):
        yield rng.choices(words, cum_weights=zipf, k=rng.choice((1, 1, 2, 2, 3, 3, 4, 5, 7, 10)))


def train_identifier(
    texts: dict[str, list[str]], manifest: Manifest, seed: int, work: Path, store: Store
) -> NgramEntry:
    """Foreign text comes from word frequencies, and from any source whose language has no members."""
    rng, texts = random.Random(seed), dict(texts)
    latin = [lang for lang, script in manifest.scripts.items() if script == LATIN]
    # Tamil film comments hold some in Hindi, which must not be learnt as ours.
    written = shipped("foreign.toml")["words"]
    strays = {word for lang in written.keys() - set(latin) for word in written[lang].split() if word[2:]}
    for lang in latin:
        texts[lang] = [text for text in texts[lang] if len(strays.intersection(text.split())) < _STRAY_WORDS]
    ours = [text for lang in latin for text in texts[lang]]
    foreign = [text for lang, found in texts.items() if lang not in manifest.scripts for text in found]
    ours += [text for lang in latin[1:] for text in _fragments(texts[lang] * 2, rng)]  # these have fewer rows
    ours, foreign = ([*found, *_fragments(found, rng)] for found in (ours, foreign))
    for lang, words in _vocabularies(set(latin)).items():
        if lang in latin:  # its rare words and names, which would otherwise look foreign
            shuffled = rng.sample(words, len(words))
            ours += _with_terms((shuffled[start : start + 2] for start in range(0, len(words), 2)), lang, rng)
        else:
            foreign += _with_terms(_phrases(lang, words, rng), lang, rng)
    entry = NgramEntry("clean", "", chars=(2, 4), words=2, bits=18)
    tensors = _fit([ours, foreign], entry, work, c=20)
    entry.weights = store.put_tensors("identifier", tensors)
    return entry
