"""A pretrained detector that votes as it is: a classifier or a text-to-text model, with labels of its own."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoModelForSequenceClassification, AutoTokenizer

from hptclassify.ensemble.hub import fetch_base, quiet_transformers
from hptclassify.ensemble.manifest import FrozenEntry
from hptclassify.ensemble.runtime.pytorch import torch_device
from hptclassify.ensemble.segments import Segment
from hptclassify.errors import ModelError
from hptclassify.threads import Lock


class FrozenMember:
    """It knows hate but not its target, so its probability of hate counts as homophobic, the commoner class."""

    def __init__(self, entry: FrozenEntry, device: str) -> None:
        quiet_transformers()
        folder = fetch_base(entry.base)
        self.entry, self.device, self.lock = entry, torch_device(device), Lock()
        self.config = AutoConfig.from_pretrained(folder)
        self.tokenizer = AutoTokenizer.from_pretrained(folder)
        kind = AutoModelForSeq2SeqLM if self.config.is_encoder_decoder else AutoModelForSequenceClassification
        self.model = kind.from_pretrained(folder, use_safetensors=True).to(self.device).eval()
        if self.config.is_encoder_decoder:
            if not entry.harmless:
                raise ModelError(f"{entry.base} writes its answer, so the recipe must give its `harmless` words too")
        elif not set(entry.hostile) <= set(labels := self.config.id2label.values()):
            raise ModelError(f"{entry.base} has the labels {', '.join(labels)}: set `hostile` to some of those")

    @torch.inference_mode()
    def _hostility(self, text: str) -> float:
        """One text at a time: without padding, the answer cannot depend on other comments."""
        entry = self.entry
        inputs = self.tokenizer(text, truncation=True, max_length=entry.max_tokens, return_tensors="pt").to(self.device)
        if self.config.is_encoder_decoder:
            encoded = self.model.get_encoder()(**inputs)
            likelihoods = []
            for answer in (*entry.hostile, *entry.harmless):
                labels = self.tokenizer(answer, return_tensors="pt").input_ids.to(self.device)
                likelihoods.append(-self.model(encoder_outputs=encoded, labels=labels).loss * labels.numel())
            return torch.stack(likelihoods).softmax(0)[: len(entry.hostile)].sum().item()
        logits = self.model(**inputs).logits[0]
        hostile = [index for index, label in self.config.id2label.items() if label in entry.hostile]
        if self.config.problem_type == "multi_label_classification":
            return logits[hostile].sigmoid().max().item()
        return logits.softmax(0)[hostile].sum().item()

    def outputs(self, segments: Sequence[Segment]) -> np.ndarray:
        with self.lock:  # transformers' tokenizers change their own settings on each call
            hostile = np.array([self._hostility(segment.text(self.entry.preprocess)) for segment in segments])
        return np.log(np.stack([1 - hostile, hostile, 0 * hostile], 1).clip(1e-9))
