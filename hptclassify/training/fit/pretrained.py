"""A member's network and tokenizer as they stand before training."""

from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer, normalizers
from transformers import AutoConfig, AutoModel, AutoTokenizer

from hptclassify.ensemble.hub import fetch_base, quiet_transformers
from hptclassify.ensemble.runtime.network import Network
from hptclassify.ensemble.runtime.quantise import pack, restore
from hptclassify.ensemble.runtime.weights import Vectors, base_vectors
from hptclassify.errors import UsageError
from hptclassify.training.fit.graft import Graft
from hptclassify.training.recipe import Transformer


def load_config(name: str, layers: int | None) -> Any:
    quiet_transformers()
    config = AutoConfig.from_pretrained(fetch_base(name))
    config.num_hidden_layers = min(layers or config.num_hidden_layers, config.num_hidden_layers)
    return config


def _encoder(name: str, layers: int | None) -> Any:
    config = load_config(name, layers)
    return AutoModel.from_pretrained(fetch_base(name), config=config, use_safetensors=True, dtype=torch.float32)


def frozen_vectors(spec: Transformer, vocabulary: list[int] | None) -> Vectors:
    """The mean of related models' word vectors, in four bits. Members that name the same models store it once."""
    tables = [_encoder(name, 1).get_input_embeddings().weight.detach().numpy() for name in spec.embeddings]
    config = load_config(spec.base, None)
    if {table.shape for table in tables} != {
        (config.vocab_size, getattr(config, "embedding_size", config.hidden_size))
    }:
        raise UsageError(f"`embeddings` needs models with the vocabulary and width of {spec.base}")
    return Vectors(*pack(np.mean([table[vocabulary or slice(None)] for table in tables], 0)))


def load_network(
    spec: Transformer, outputs: int, vocabulary: list[int] | None = None, graft: Graft | None = None
) -> Network:
    """`vocabulary` lists the tokens to keep, by their ids in the base model."""
    encoder = _encoder(spec.base, spec.layers)
    network = Network(encoder, spec.pooling, outputs, spec.dropout)
    if spec.embeddings or graft:
        own = network.embeddings.weight.detach().numpy()
        vectors = frozen_vectors(spec, vocabulary) if spec.embeddings else base_vectors(own)
        table = restore(*(vectors.followed_by(graft.vectors(vectors)) if graft else vectors))
        encoder.set_input_embeddings(torch.nn.Embedding.from_pretrained(torch.from_numpy(table)))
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
        for layer in encoder.modules():
            if hasattr(layer, "cast_input_dtype_enabled"):
                layer.cast_input_dtype_enabled = (
                    False  # under mixed precision it would copy each input to float and back
                )
    if not spec.encoder_dropout:
        for layer in encoder.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = 0.0
    return network


def load_tokenizer(spec: Transformer) -> Tokenizer:
    """The base model's tokenizer. Beyond English it keeps accents, since Tamil vowel signs are combining marks."""
    marks = set(spec.langs) != {"en"} and not spec.graft
    options = {"keep_accents": True, "strip_accents": False} if marks else {}
    tokenizer = AutoTokenizer.from_pretrained(fetch_base(spec.base), **options).backend_tokenizer
    if marks and isinstance(tokenizer.normalizer, normalizers.Sequence):
        steps = [step for step in tokenizer.normalizer if not isinstance(step, normalizers.StripAccents)]  # type: ignore[attr-defined]
        tokenizer.normalizer = normalizers.Sequence(steps)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer
