"""A fine-tuned transformer as a member."""

from collections.abc import Collection, Sequence
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from hptclassify.ensemble.manifest import TransformerEntry
from hptclassify.ensemble.segments import Segment, cached
from hptclassify.text.preprocess import Preprocess
from hptclassify.text.romanise import respeller


class Runtime(Protocol):
    def outputs(self, sequences: list[list[int]]) -> np.ndarray: ...


class Tokenising:
    """Segments as token ids, in training and in labelling. Text in the `grafted` languages is respelt first."""

    def __init__(self, tokenizer: Tokenizer, preprocess: Preprocess, grafted: Collection[str] = ()) -> None:
        self.tokenizer, self.preprocess, self.grafted = tokenizer, preprocess, grafted
        self.respell = respeller(lambda word: tokenizer.token_to_id(word) is not None)

    def _text(self, segment: Segment) -> str:
        text = segment.text(self.preprocess)
        return self.respell(text) if segment.lang in self.grafted else text

    def __call__(self, segments: Sequence[Segment]) -> list[list[int]]:
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(list(map(self._text, segments)))]


class TransformerMember:
    def __init__(self, entry: TransformerEntry, tokenizer: Tokenizer, runtime: Runtime) -> None:
        self.entry, self.runtime = entry, runtime
        self._encode = Tokenising(tokenizer, entry.preprocess, entry.graft.langs if entry.graft else ())

    def tokens(self, segments: Sequence[Segment]) -> list[list[int]]:
        limit, key = self.entry.max_tokens, f"{self.entry.preprocess} {self.entry.tokenizer}"
        sequences = cached(segments, [segment.tokens for segment in segments], key, self._encode)
        return [ids if len(ids) <= limit else ids[: limit - 1] + ids[-1:] for ids in sequences]

    def outputs(self, segments: Sequence[Segment]) -> np.ndarray:
        return self.runtime.outputs(self.tokens(segments))
