"""What hptclassify is compared with: Detoxify's model, as people run it and at its best."""

import time
import warnings

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, pipeline

from hptclassify.ensemble.hub import fetch_base, quiet_transformers
from hptclassify.ensemble.runtime.batching import batches

DETOXIFY = "unitary/toxic-bert"


def pipeline_seconds(texts: list[str], model: str = DETOXIFY) -> float:
    """The time that a loaded transformers pipeline takes, with its default batch of one."""
    quiet_transformers()
    classify = pipeline("text-classification", str(fetch_base(model)), truncation=True)
    classify(texts[:3])
    started = time.perf_counter()
    classify(texts)
    return time.perf_counter() - started


class Detoxify:
    """Batches sorted by length, and optionally dynamic int8."""

    def __init__(self, int8: bool = False) -> None:
        quiet_transformers()
        self.tokenizer = AutoTokenizer.from_pretrained(fetch_base(DETOXIFY))
        self.model = AutoModelForSequenceClassification.from_pretrained(fetch_base(DETOXIFY)).eval()
        self.outputs = list(self.model.config.id2label.values())
        if int8:
            with warnings.catch_warnings(action="ignore"):
                self.model = torch.ao.quantization.quantize_dynamic(self.model, {torch.nn.Linear})

    @torch.inference_mode()
    def __call__(self, texts: list[str]) -> np.ndarray:
        sequences = self.tokenizer(texts, truncation=True)["input_ids"]
        scores = np.empty((len(texts), len(self.outputs)))
        for batch in batches([len(ids) for ids in sequences], 512):
            inputs = self.tokenizer.pad({"input_ids": [sequences[index] for index in batch]}, return_tensors="pt")
            scores[batch] = self.model(**inputs).logits.sigmoid()
        return scores
