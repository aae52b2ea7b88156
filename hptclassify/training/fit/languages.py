"""Train the router, which chooses among an ensemble's languages, and the identifier, which tells them from others."""

import random
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby
from pathlib import Path

import numpy as np

from hptclassify.ensemble.manifest import Manifest, NgramEntry
from hptclassify.ensemble.members.linear import NgramModel
from hptclassify.ensemble.store import Store
from hptclassify.text.clean import normalise, written_words
from hptclassify.text.markup import visible
from hptclassify.text.scripts import LATIN, main_script
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.data.rows import Row
from hptclassify.training.data.templates import shipped
from hptclassify.training.fit.linear import fit_ngrams

_FROM_EACH_SOURCE, _EACH_LANGUAGE = 6000, 25_000  # rows
_OWN_WORDS = 0.3  # the share of its words that a row must not have in common with the first language
_VOCABULARY, _PHRASES = 8000, 2500  # of each foreign language
_SKIPPED = 0.001  # the share of each language's held-out comments that may be called foreign


def _words(row: Row) -> str:
    shown = visible(row.text)
    return written_words(shown, normalise(shown))


def language_scripts(corpus: Corpus) -> dict[str, str]:
    """Each language's script is the one that most of its rows are in."""
    samples = {lang: corpus.sample(lang, 500, random.Random(0)) for lang in corpus.recipe.langs}
    counts = {lang: Counter(main_script(_words(row)) for row in rows) for lang, rows in samples.items()}
    return {lang: count.most_common(1)[0][0] if count else LATIN for lang, count in counts.items()}


def _texts(corpus: Corpus, scripts: dict[str, str], rng: random.Random) -> dict[str, list[str]]:
    """Each language's comments in its own script. A language that has no members counts as written in Latin letters."""
    texts: dict[str, list[str]] = {}
    for (source, lang), group in groupby(corpus.train, lambda row: (row.source, row.lang)):
        if not corpus.recipe.data[source].make:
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


def train_router(corpus: Corpus, manifest: Manifest, work: Path, store: Store) -> NgramEntry:
    texts = _texts(corpus, manifest.scripts, random.Random(corpus.recipe.seed))
    entry = NgramEntry("clean", "", chars=(3, 4), words=1, bits=16)
    entry.weights = store.put_tensors("router", _fit([texts[lang] for lang in manifest.routed], entry, work, c=5))
    return entry


def _foreign_phrases(ours: set[str], rng: random.Random) -> Iterator[str]:
    """Words drawn by their frequency, which is all that n-grams see of a language. Some name LGBT+ people."""
    import wordfreq

    written = shipped("foreign.toml")
    vocabularies = {lang: words.split() for lang, words in written["words"].items()}
    for lang in sorted(wordfreq.available_languages("small")):
        words = wordfreq.top_n_list(lang, _VOCABULARY, "small")
        if main_script("".join(words[:100])) == LATIN:
            vocabularies[lang] = [normalise(word) for word in words if word.isalpha()]
    for lang, words in vocabularies.items():
        zipf = list(accumulate(1 / (rank + 8) for rank in range(len(words))))
        terms = written["terms"]["any"].split() + 2 * written["terms"].get(lang, "").split()
        for _ in range(0 if lang in ours else _PHRASES * written["copies"].get(lang, 1)):
            phrase = rng.choices(words, cum_weights=zipf, k=rng.choice((1, 2, 2, 3, 3, 4, 5, 7, 10)))
            if rng.random() < 0.3:
                phrase.insert(rng.randint(0, len(phrase)), rng.choice(terms))
            yield " ".join(phrase)


def train_identifier(corpus: Corpus, manifest: Manifest, work: Path, store: Store) -> NgramEntry:
    """Foreign text comes from word frequencies, and from any source whose language has no members."""
    rng = random.Random(corpus.recipe.seed)
    texts = _texts(corpus, manifest.scripts, rng)
    latin = [lang for lang, script in manifest.scripts.items() if script == LATIN]
    ours = [text for lang in latin for text in texts[lang]]
    others = [text for lang, found in texts.items() if lang not in manifest.scripts for text in found]
    foreign = [*others, *_fragments(others, rng), *_foreign_phrases(set(latin), rng)]
    entry = NgramEntry("clean", "", chars=(2, 4), words=2, bits=18)
    tensors = _fit([[*ours, *_fragments(ours, rng)], foreign], entry, work, c=20)

    model = NgramModel(entry, tensors)
    held = ([_words(row) for row in corpus.dev if row.lang == lang] for lang in latin)
    odds = (model.of_texts([text for text in found if main_script(text) == LATIN])[:, 1] for found in held)
    shift = max(0, *(np.quantile(part, 1 - _SKIPPED, method="lower") for part in odds))
    tensors["bias"] = (tensors["bias"] - shift).astype(np.float32)
    entry.weights = store.put_tensors("identifier", tensors)
    return entry
