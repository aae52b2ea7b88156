"""Store a fine-tuned member: weights, word vectors, tokenizer and graph."""

from pathlib import Path

from safetensors.numpy import load_file

from hptclassify.ensemble.hub import WEIGHTS, fetch_base
from hptclassify.ensemble.manifest import GraftEntry, TransformerEntry
from hptclassify.ensemble.runtime.pytorch import build_network
from hptclassify.ensemble.runtime.weights import WORD_VECTORS, base_vectors, compress, merge_adapters
from hptclassify.ensemble.store import Store
from hptclassify.files import checksum
from hptclassify.training.export.graph import int8_graph
from hptclassify.training.fit.checkpoint import read_notes
from hptclassify.training.fit.graft import Graft
from hptclassify.training.fit.pretrained import frozen_vectors, load_config, load_tokenizer
from hptclassify.training.fit.vocabulary import trimmed
from hptclassify.training.recipe import Transformer


def export(name: str, spec: Transformer, trained: Path, graft: Graft | None, store: Store) -> TransformerEntry:
    config, floats, tokenizer = load_config(spec.base, spec.layers), load_file(trained), load_tokenizer(spec)
    if vocabulary := read_notes(trained).get("vocabulary"):
        config.vocab_size, tokenizer = len(vocabulary), trimmed(tokenizer, vocabulary)
    if graft:
        config.vocab_size, tokenizer = config.vocab_size + len(graft.tokens), graft.tokenizer(tokenizer)
    if spec.feed_forward:
        config.intermediate_size = len(floats["encoder.encoder.layer.0.intermediate.dense.bias"])
    entry = TransformerEntry(
        preprocess=spec.preprocess,
        base=spec.base,
        config=config.to_diff_dict(),
        pooling=spec.pooling,
        # `max_tokens` cuts training rows short. Labelling reads a whole window; RoBERTa reserves two positions.
        max_tokens=config.max_position_embeddings - 2,
        tokenizer=store.put("tokenizer", ".json", tokenizer.to_str().encode()),
        graph="",
        weights="",
    )
    if spec.adapter_rank:
        stored = {key: tensor.astype("float16") for key, tensor in floats.items()}
        base = fetch_base(spec.base)
        entry.base_checksum = checksum(base / WEIGHTS)
        entry.base_revision = None if Path(spec.base).is_dir() else base.name  # the hub's cache names it for its commit
        tensors, vectors = merge_adapters(entry, stored)
    else:
        vectors = frozen_vectors(spec, vocabulary) if spec.embeddings else base_vectors(floats.pop(WORD_VECTORS))
        entry.vectors = store.put_tensors("vectors", vectors._asdict())
        stored = tensors = compress(floats)
    if graft:
        added = graft.vectors(vectors)
        entry.graft = GraftEntry(spec.grafted, store.put_tensors("graft", added._asdict()))
        vectors = vectors.followed_by(added)
    entry.weights = store.put_tensors(name, stored)
    network = build_network(entry, tensors, vectors)
    network.encoder.set_attn_implementation("eager")
    entry.graph = store.put("graph", ".onnx", int8_graph(network, vectors.width, tensors))
    return entry
