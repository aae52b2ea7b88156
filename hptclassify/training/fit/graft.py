"""Give an English encoder a Tamil vocabulary, so that what it learns in English holds in Tamil.

A sentence encoder that knows both languages finds the English words nearest in meaning to each Tamil stem and ending.
The new token's vector is the weighted mean of theirs, as in WECHSEL (Minixhofer, Paischer and Rekabsaz 2022).
"""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from accelerate import Accelerator
from sklearn.preprocessing import normalize
from tokenizers import Tokenizer
from transformers import AutoModel, AutoTokenizer

from hptclassify.ensemble.hub import fetch_base
from hptclassify.ensemble.runtime.batching import batches
from hptclassify.ensemble.runtime.quantise import pack, restore
from hptclassify.ensemble.runtime.weights import Tensors, Vectors
from hptclassify.errors import UsageError
from hptclassify.text.romanise import sounds
from hptclassify.training.data.tamil import TAMIL_WORD, glosses
from hptclassify.training.fit.checkpoint import checkpointed
from hptclassify.training.fit.stems import pieces
from hptclassify.training.progress import bar

_TAMIL_WORDS, _ENGLISH_WORDS = 55_000, 16_000  # more cover rarer words, and take longer to embed
_DAMPING = 0.35  # the power of a word's frequency that is its weight. Lower gives rare words more of the tokens.
_GLOSSARY_WEIGHT = 1.5  # against 1 for the encoder, which still tells the forms of a word apart
_INFLECTION, _SHORTEST_STEM = re.compile("(?:ANA)?(?:V?AR)?(?:KAL(?:AI|UKU)?)?(?:AM|AI|U)?$"), 6
_LENDERS, _COMMON = ("de", "es", "fr", "id", "it", "nl", "pt", "sv", "tr"), 1e-4  # a word this frequent is English too
_FUNCTION_WORDS = 130  # an ending may mean only the commonest English words, such as "not" and "should"
_NEIGHBOURS, _TEMPERATURE = 20, 0.06  # more of either blurs a meaning, and less commits to wrong translations


class Graft(NamedTuple):
    """New tokens, each with the ids of its nearest English tokens and their shares in its vector."""

    tokens: list[str]
    neighbours: np.ndarray
    shares: np.ndarray

    def vectors(self, english: Vectors) -> Vectors:
        """A mean is shorter than its parts. Stretching it only part of the way back leaves vague tokens faint."""
        table = restore(*english)
        words = table[np.unique(self.neighbours)]
        centre = words.mean(0)
        mixed = sum(
            (table[ids] - centre) * shares[:, None]
            for ids, shares in zip(self.neighbours.T, self.shares.T, strict=True)
        )
        stretch = np.linalg.norm(words - centre, axis=1).mean() / np.linalg.norm(mixed, axis=1, keepdims=True)
        return Vectors(*pack(centre + mixed * np.sqrt(stretch)))

    def tokenizer(self, english: Tokenizer) -> Tokenizer:
        """The new tokens are in capitals, which cleaned text has nowhere else, so the tokenizer must keep them."""
        state = json.loads(english.to_str())
        state["model"]["vocab"] |= {token: at for at, token in enumerate(self.tokens, english.get_vocab_size())}
        state["normalizer"] |= {"lowercase": False, "strip_accents": True}
        return Tokenizer.from_str(json.dumps(state))


def _meanings(words: Sequence[str], encoder: str, work: Path, accelerator: Accelerator) -> np.ndarray:
    """Each word's sentence embedding."""

    def embed() -> Tensors:
        base = fetch_base(encoder)
        model = AutoModel.from_pretrained(base, use_safetensors=True).to(accelerator.device).eval()
        ids = AutoTokenizer.from_pretrained(base)(list(words))["input_ids"]
        found = np.empty((len(words), model.config.hidden_size), np.float16)
        with torch.no_grad(), accelerator.autocast():
            for batch in bar(iterable=list(batches(list(map(len, ids)), 1024, padding=False)), desc="word meanings"):
                tokens = torch.tensor([ids[index] for index in batch], device=accelerator.device)
                found[batch] = model(tokens).pooler_output.float().cpu().numpy()
        return {"meanings": found}

    return checkpointed(work, "meanings", (encoder, words), embed)["meanings"].astype(np.float32)


def _english_words(english: Tokenizer, encoder: str) -> dict[str, int]:
    """Common words and their ids. Names and foreign words are left out, since they match by sound alone."""
    import wordfreq

    cased = AutoTokenizer.from_pretrained(fetch_base(encoder)).get_vocab()
    own, *foreign = (wordfreq.get_frequency_dict(lang, "small") for lang in ("en", *_LENDERS))
    return {
        word: index
        for word, frequency in islice(own.items(), _ENGLISH_WORDS)
        if word.isalpha()
        and (index := english.token_to_id(word)) is not None
        and (word in cased or word.title() not in cased)
        and (frequency > _COMMON or all(other.get(word, 0) < frequency for other in foreign))
    }


def _corrected(words: Sequence[str], meanings: np.ndarray, of_glosses: np.ndarray) -> np.ndarray:
    """The encoder mistakes many rude and rare words. Move each toward the glossary's English for it or its stem."""
    exact = {sounds(form): row for row, form in enumerate(glosses())}
    stems = {_INFLECTION.sub("", sounds(form)): row for row, (form, (_, noun)) in enumerate(glosses().items()) if noun}
    for index, spelling in enumerate(map(sounds, words)):
        prefixes = (spelling[:end] for end in range(len(spelling), _SHORTEST_STEM - 1, -1))
        if (row := exact.get(spelling, next((stems[stem] for stem in prefixes if stem in stems), None))) is not None:
            meanings[index] += _GLOSSARY_WEIGHT * of_glosses[row]
    return normalize(meanings)


def make_graft(encoder: str, english: Tokenizer, texts: Sequence[str], work: Path, accelerator: Accelerator) -> Graft:
    """Tamil words come from wordfreq's list and from `texts`. `encoder` is the model that knows both languages."""
    import wordfreq

    if type(english.model).__name__ != "WordPiece" or english.token_to_id("The") is not None:
        raise UsageError("`graft` needs a base model with uncased BERT's kind of tokenizer")
    frequencies = wordfreq.get_frequency_dict("ta")
    listed = [word for word in frequencies if TAMIL_WORD.fullmatch(word)][:_TAMIL_WORDS]
    counts = Counter(word for text in texts for word in TAMIL_WORD.findall(text))
    met = sorted({*glosses(), *(word for word, count in counts.items() if count > 1)} - set(listed))
    total = max(counts.total(), 1)
    weights = {word: (frequencies.get(word, 0) + (counts[word] + 1) / total) ** _DAMPING for word in listed + met}
    ids = _english_words(english, encoder)

    groups = (list(ids), [gloss for gloss, _ in glosses().values()], listed, met)
    of_english, of_glosses, *of_tamil = (_meanings(words, encoder, work, accelerator) for words in groups if words)
    centre = of_english.mean(0)
    of_words = _corrected(listed + met, normalize(np.concatenate(of_tamil) - centre), normalize(of_glosses - centre))
    tokens, meanings = pieces(weights, of_words)
    candidates, stems = normalize(of_english - centre), sum(not token.startswith("##") for token in tokens)
    searches = [(part, candidates) for part in np.array_split(meanings[:stems], 16)]  # in parts, to bound the memory
    searches.append((meanings[stems:], candidates[:_FUNCTION_WORDS]))
    found = [torch.from_numpy(part @ among.T).topk(_NEIGHBOURS) for part, among in searches]
    cosines, columns = (torch.cat(parts) for parts in zip(*found, strict=True))
    return Graft(tokens, np.array(list(ids.values()))[columns.numpy()], (cosines / _TEMPERATURE).softmax(1).numpy())
