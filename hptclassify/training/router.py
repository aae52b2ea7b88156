"""Train the model that tells romanised Tamil from English."""

import random
from collections import Counter
from itertools import groupby

import numpy as np

from hptclassify.ensemble.manifest import NgramEntry
from hptclassify.text.clean import clean
from hptclassify.text.language import written_words
from hptclassify.training.corpus import Corpus
from hptclassify.training.linear import fit_ngrams
from hptclassify.training.store import Store

_ROWS = {"en": 3000, "ta-en": 12_000}  # from each source
_TAMIL_WORDS = 0.3  # the share of its words that a Tamil-English example must not have in common with English


def train_router(corpus: Corpus, store: Store) -> NgramEntry:
    rng = random.Random(corpus.recipe.seed)
    texts: dict[str, list[str]] = {"en": [], "ta-en": []}
    for (_, lang), group in groupby(corpus.train, lambda row: (row.source, row.lang)):
        if lang in texts:
            rows = list(group)
            words = (written_words(row.text, clean(row.text)) for row in rng.sample(rows, min(_ROWS[lang], len(rows))))
            texts[lang] += filter(str.isascii, words)

    # Tamil-English corpora hold many comments in plain English, which the English members judge better.
    in_english, in_mixed = (Counter(word for text in texts[lang] for word in text.split()) for lang in texts)

    def mixed(text: str) -> bool:
        words = [word for word in text.split() if word.isalpha()]
        return sum(in_english[word] < in_mixed[word] / 2 for word in words) > _TAMIL_WORDS * len(words)

    english, tamil = texts["en"], list(filter(mixed, texts["ta-en"]))
    entry = NgramEntry("clean", "", chars=(3, 4), words=1, bits=16)
    targets = np.repeat(np.eye(2), [len(english), len(tamil)], 0)
    entry.weights = store.put_tensors("router", fit_ngrams(english + tamil, targets, entry, c=5))
    return entry
