"""A fine-tuned transformer as a member."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from hptclassify.ensemble.manifest import TransformerEntry
from hptclassify.ensemble.segments import Segment, cached


class Runtime(Protocol):
    def outputs(self, sequences: list[list[int]]) -> np.ndarray: ...


@dataclass(frozen=True)
class TransformerMember:
    entry: TransformerEntry
    tokenizer: Tokenizer
    runtime: Runtime

    def _encode(self, segments: list[Segment]) -> list[list[int]]:
        texts = [segment.text(self.entry.preprocess) for segment in segments]
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]

    def tokens(self, segments: Sequence[Segment]) -> list[list[int]]:
        limit, key = self.entry.max_tokens, f"{self.entry.preprocess} {self.entry.tokenizer}"
        sequences = cached(segments, [segment.tokens for segment in segments], key, self._encode)
        return [ids if len(ids) <= limit else ids[: limit - 1] + ids[-1:] for ids in sequences]

    def outputs(self, segments: Sequence[Segment]) -> np.ndarray:
        return self.runtime.outputs(self.tokens(segments))
