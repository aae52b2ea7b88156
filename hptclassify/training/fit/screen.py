"""Train the screen: a network so small that it costs less than tokenising, which clears plainly harmless comments."""

import random
from pathlib import Path

import torch
from torch import nn

from hptclassify.ensemble.manifest import ScreenEntry, TransformerEntry
from hptclassify.ensemble.members.loader import Loader
from hptclassify.ensemble.members.transformer import TransformerMember
from hptclassify.ensemble.runtime.batching import batches
from hptclassify.ensemble.runtime.quantise import restore
from hptclassify.ensemble.runtime.weights import Tensors, compress
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.store import Store
from hptclassify.labels import LABELS, STANCE_OUTPUTS
from hptclassify.training.data.corpus import Corpus
from hptclassify.training.data.rows import Row
from hptclassify.training.export.graph import int8_graph
from hptclassify.training.fit.checkpoint import checkpointed
from hptclassify.training.fit.finetune import draw_epoch
from hptclassify.training.fit.losses import class_loss, stance_loss
from hptclassify.training.recipe import Member, Recipe

_TOKEN_BUDGET, _TYPICAL_BATCH, _RATE = 1500, 50, 3e-3
_WORD_DROPOUT = 0.1  # so that no one word carries a row; more would blur short rows


class ScreenNetwork(nn.Module):
    """A convolution over three word vectors at a time. Taking the maximum lets one phrase count in any length."""

    def __init__(self, vector_width: int, width: int, outputs: int) -> None:
        super().__init__()
        self.encoder = nn.ModuleDict({"word": nn.Linear(vector_width, width), "phrase": nn.Linear(3 * width, width)})
        self.head = nn.Sequential(nn.Dropout(0.1), nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, outputs))

    def from_vectors(self, vectors: torch.Tensor) -> torch.Tensor:
        words = self.encoder["word"](vectors).relu()
        padded = nn.functional.pad(words, (0, 0, 1, 1))
        phrases = (words + self.encoder["phrase"](torch.cat([padded[:, :-2], words, padded[:, 2:]], -1))).relu()
        phrases = phrases.to(next(self.head.parameters()).dtype)
        return self.head(torch.cat([phrases.amax(1), phrases.mean(1)], 1))


def _fit(table: torch.Tensor, sequences: list[list[int]], rated: list[tuple[Row, float]], recipe: Recipe) -> Tensors:
    spec = recipe.screen
    assert spec
    rows, rates = zip(*rated, strict=True)
    spread = table.std()
    table /= spread
    plan, rng = [], random.Random(recipe.seed)
    for epoch in range(spec.epochs):
        drawn = draw_epoch(rates, recipe.seed, epoch)
        cuts = list(batches([len(sequences[index]) for index in drawn], _TOKEN_BUDGET, padding=False))
        plan += [[drawn[at] for at in cut] for cut in rng.sample(cuts, len(cuts))]

    torch.manual_seed(recipe.seed)
    loss, outputs = (stance_loss, STANCE_OUTPUTS) if recipe.on_topic else (class_loss, LABELS)
    network = ScreenNetwork(table.shape[1], spec.width, len(outputs))
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, total_steps=len(plan) + 1)
    for batch in plan:
        ids = torch.tensor([sequences[index] for index in batch])
        vectors = table[ids].mul_(torch.rand(*ids.shape, 1) > _WORD_DROPOUT)
        (loss(network.from_vectors(vectors), [rows[index] for index in batch]) / _TYPICAL_BATCH).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    network.get_parameter("encoder.word.weight").data /= spread
    return {key: weight.numpy() for key, weight in network.state_dict().items()}


def train_screen(reads: str, lang: str, corpus: Corpus, loader: Loader, work: Path, store: Store) -> ScreenEntry:
    """It learns from the language's rows, through the tokens and word vectors of the member `reads`."""
    entry, recipe, rated = loader.folder.manifest.members[reads], corpus.recipe, corpus.rates(Member(langs=(lang,)))
    assert isinstance(entry, TransformerEntry) and recipe.screen
    vectors, width, epochs = loader.vectors(entry), recipe.screen.width, recipe.screen.epochs

    def fit() -> Tensors:
        member = loader.member(reads)
        assert isinstance(member, TransformerMember)
        sequences = member.tokens([Segment(row.text, row.lang) for row, _ in rated])
        return _fit(torch.from_numpy(restore(*vectors)), sequences, rated, recipe)

    read_as = (entry.preprocess, entry.tokenizer, entry.vectors or entry.base_checksum, entry.graft)
    floats = checkpointed(work, "screen", (rated, read_as, width, epochs, recipe.seed, recipe.on_topic), fit)
    network, tensors = ScreenNetwork(vectors.width, width, len(floats["head.3.bias"])), compress(floats)
    graph = store.put("graph", ".onnx", int8_graph(network.eval(), vectors.width, tensors))
    return ScreenEntry(reads, graph, store.put_tensors("screen", tensors), (1.0, 0.0), 0.0)
