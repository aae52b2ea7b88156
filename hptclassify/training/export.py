"""Store a fine-tuned member: weights, word vectors, tokenizer and graph."""

from pathlib import Path

from safetensors.numpy import load_file

from hptclassify.ensemble.accelerated import build_network
from hptclassify.ensemble.hub import fetch
from hptclassify.ensemble.manifest import TransformerEntry
from hptclassify.ensemble.quantise import quantise
from hptclassify.ensemble.weights import WORD_VECTORS, Vectors, compress, merge_adapters
from hptclassify.files import checksum
from hptclassify.training.graph import int8_graph
from hptclassify.training.pretrained import load_config, load_tokenizer, shared_embeddings
from hptclassify.training.recipe import Transformer
from hptclassify.training.store import Store


def export(name: str, spec: Transformer, trained: Path, store: Store) -> TransformerEntry:
    config, floats = load_config(spec.base, spec.layers), load_file(trained)
    if spec.feed_forward:
        config.intermediate_size = len(floats["encoder.encoder.layer.0.intermediate.dense.bias"])
    entry = TransformerEntry(
        preprocess=spec.preprocess,
        base=spec.base,
        config=config.to_diff_dict(),
        pooling=spec.pooling,
        # `max_tokens` cuts training rows short. Labelling reads a whole window; RoBERTa reserves two positions.
        max_tokens=config.max_position_embeddings - 2,
        tokenizer=store.put("tokenizer", ".json", load_tokenizer(spec).to_str().encode()),
        graph="",
        weights="",
    )
    if spec.adapter_rank:
        stored = {key: tensor.astype("float16") for key, tensor in floats.items()}
        entry.base_checksum = checksum(fetch(spec.base) / "model.safetensors")
        tensors, vectors = merge_adapters(entry, stored)
    else:
        table = shared_embeddings(spec.embeddings) if spec.embeddings else quantise(floats.pop(WORD_VECTORS), 127)
        vectors = Vectors(*table)
        entry.vectors = store.put_tensors("vectors", vectors._asdict())
        stored = tensors = compress(floats)
    entry.weights = store.put_tensors(name, stored)
    network = build_network(entry, tensors, vectors)
    network.encoder.set_attn_implementation("eager")
    entry.graph = store.put("graph", ".onnx", int8_graph(network, vectors.width, tensors))
    return entry
