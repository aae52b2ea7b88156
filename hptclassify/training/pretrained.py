"""A member's network and tokenizer as they stand before training."""

from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, normalizers
from transformers import AutoConfig, AutoModel, AutoTokenizer

from hptclassify.ensemble.hub import fetch, quiet_transformers
from hptclassify.ensemble.network import Network
from hptclassify.ensemble.quantise import pack, restore
from hptclassify.errors import UsageError
from hptclassify.training.recipe import Transformer


def load_config(name: str, layers: int | None) -> Any:
    quiet_transformers()
    config = AutoConfig.from_pretrained(fetch(name))
    config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
    return config


def _encoder(name: str, layers: int | None) -> Any:
    config = load_config(name, layers)
    return AutoModel.from_pretrained(fetch(name), config=config, use_safetensors=True, dtype=torch.float32)


def shared_embeddings(bases: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The mean of related models' word vectors, packed. It stays frozen, so members that name it store it once."""
    tables = [_encoder(name, 1).get_input_embeddings().weight.detach().numpy() for name in bases]
    if len({table.shape for table in tables}) > 1:
        raise UsageError(f"`embeddings` needs models of one vocabulary and width, unlike {', '.join(bases)}")
    return pack(np.mean(tables, 0))


def load_network(spec: Transformer) -> Network:
    encoder = _encoder(spec.base, spec.layers)
    network = Network(encoder, spec.pooling, spec.dropout)
    if spec.embeddings:
        table = torch.from_numpy(restore(*shared_embeddings(spec.embeddings)))
        if table.shape != network.embeddings.weight.shape:
            raise UsageError(f"`embeddings` needs models with the vocabulary and width of {spec.base}")
        network.embeddings.weight = torch.nn.Parameter(table, requires_grad=False)
    if spec.adapter_rank:
        from peft import LoraConfig, inject_adapter_in_model

        depth = encoder.config.num_hidden_layers
        adapters = LoraConfig(
            r=spec.adapter_rank,
            lora_alpha=spec.adapter_rank,  # a scale of 1: merging is W + BA
            target_modules=["query", "key", "value", "dense"],
            layers_to_transform=list(range(max(depth - spec.adapter_layers, 0), depth)),
        )
        inject_adapter_in_model(adapters, encoder)
        # Adapters are too small to need the encoder's dropout, which is slow on a CPU.
        for layer in encoder.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = 0.0
    return network


def load_tokenizer(spec: Transformer) -> Tokenizer:
    """The base model's tokenizer. For Tamil it keeps accents, since vowel signs are combining marks."""
    tamil = set(spec.langs) != {"en"}
    options = {"keep_accents": True, "strip_accents": False} if tamil else {}
    tokenizer = AutoTokenizer.from_pretrained(fetch(spec.base), **options).backend_tokenizer
    if tamil and isinstance(tokenizer.normalizer, normalizers.Sequence):
        steps = [step for step in tokenizer.normalizer if not isinstance(step, normalizers.StripAccents)]  # type: ignore[attr-defined]
        tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
