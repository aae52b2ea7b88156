"""Distil the screen from the finished vote, and set how sure a step must be to clear a comment."""

import random
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from hptclassify.ensemble import voting
from hptclassify.ensemble.batching import batches
from hptclassify.ensemble.manifest import ScreenEntry, Track
from hptclassify.ensemble.members import Loader, TransformerMember
from hptclassify.ensemble.pieces import Piece
from hptclassify.ensemble.quantise import restore
from hptclassify.ensemble.weights import compress
from hptclassify.labels import HOMOPHOBIC, LABELS, NONE
from hptclassify.training.graph import int8_graph
from hptclassify.training.recipe import Screen
from hptclassify.training.rows import Row
from hptclassify.training.store import Store
from hptclassify.training.tuning import fit_platt

_HELD_OUT = 8  # one row in this many checks the screen and does not train it
_NEVER_CLEARS = 0.1  # a probability too high to call clearly harmless, whatever the dev data allows
_TOKEN_BUDGET, _TYPICAL_BATCH, _RATE = 1500, 50, 4e-3


class Answered(NamedTuple):
    rows: list[Row]
    probabilities: np.ndarray  # from each seat

    def flags(self, track: Track) -> np.ndarray:
        return voting.hard_vote(self.probabilities, track.weights) != NONE

    def targets(self, track: Track) -> np.ndarray:
        """Half the vote and half a sharpened geometric mean. Both stay low where one eager seat stands alone."""
        voted = np.eye(len(LABELS))[voting.hard_vote(self.probabilities, track.weights)]
        return (voted + voting.softmax(2 * np.log(self.probabilities.clip(1e-9)).mean(1))) / 2


class ScreenNetwork(nn.Module):
    """A convolution over three word vectors at a time. Taking the maximum lets one phrase count in any length."""

    def __init__(self, vector_width: int, width: int) -> None:
        super().__init__()
        self.encoder = nn.ModuleDict({"word": nn.Linear(vector_width, width), "phrase": nn.Linear(3 * width, width)})
        self.head = nn.Sequential(
            nn.Dropout(0.1), nn.Linear(2 * width, width), nn.ReLU(), nn.Linear(width, len(LABELS))
        )

    def from_vectors(self, vectors: torch.Tensor) -> torch.Tensor:
        words = self.encoder["word"](vectors).relu()
        padded = nn.functional.pad(words, (0, 0, 1, 1))
        phrases = (words + self.encoder["phrase"](torch.cat([padded[:, :-2], words, padded[:, 2:]], -1))).relu()
        phrases = phrases.to(next(self.head.parameters()).dtype)
        return self.head(torch.cat([phrases.amax(1), phrases.mean(1)], 1))


def _distil(
    member: TransformerMember, pieces: list[Piece], targets: np.ndarray, spec: Screen, seed: int
) -> ScreenNetwork:
    torch.manual_seed(seed)
    table = torch.from_numpy(restore(*member.vectors))
    spread = table.std()
    table /= spread
    sequences = member.tokens(pieces)
    plan = list(batches([len(ids) for ids in sequences], _TOKEN_BUDGET, padding=False))
    rng, network = random.Random(seed), ScreenNetwork(table.shape[1], spec.width)
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, total_steps=spec.epochs * len(plan) + 1)
    for batch in (batch for _ in range(spec.epochs) for batch in rng.sample(plan, len(plan))):
        logits = network.from_vectors(table[torch.tensor([sequences[index] for index in batch])])
        loss = nn.functional.cross_entropy(logits, torch.from_numpy(targets[batch]).float(), reduction="sum")
        (loss / _TYPICAL_BATCH).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    network.get_parameter("encoder.word.weight").data /= spread
    return network.eval()


def _bar(flagged: np.ndarray, loss: float, offset: float = 0.0) -> float:
    """The highest bar that clears at most `loss` of the flagged comments, given their probabilities after `offset`."""
    ceiling = voting.calibrate(np.array(_NEVER_CLEARS), (1.0, offset))
    return float(min(np.sort(flagged)[int(loss * len(flagged))], ceiling)) if len(flagged) else 0.0


def add_screen(
    track: Track, spec: Screen, pool: Answered, dev: Answered, real: np.ndarray, loader: Loader, store: Store, seed: int
) -> None:
    """The screen reads the first transformer's tokens and word vectors. It and the first seat share `spec.loss`."""
    members = {seat.member: loader.member(seat.member) for seat in track.seats}
    name, member = next((name, member) for name, member in members.items() if isinstance(member, TransformerMember))
    pieces = np.array([Piece(row.text) for row in pool.rows])
    held = np.arange(len(pieces)) % _HELD_OUT == 0
    network = _distil(member, pieces[~held].tolist(), pool.targets(track)[~held], spec, seed)
    tensors = compress({key: weight.numpy() for key, weight in network.state_dict().items()})
    graph = store.put("graph", ".onnx", int8_graph(network, member.vectors.width, tensors))
    track.screen = entry = ScreenEntry(name, graph, store.put_tensors("screen", tensors), (1.0, 0.0), 0.0)

    screen = loader.screen(entry)
    on_dev, on_held = (
        1 - voting.softmax(screen.logits(part))[:, NONE]
        for part in ([Piece(row.text) for row in dev.rows], pieces[held].tolist())
    )
    flagged = dev.flags(track)
    entry.calibration = fit_platt(on_dev[real], np.array([row.hostile for row in dev.rows])[real])
    first = voting.hostility(dev.probabilities[flagged, :1])
    track.seats[0].clears = _bar(first, spec.loss / 2, track.seats[0].offsets[HOMOPHOBIC])
    lost_anyway = first < track.seats[0].clears
    entry.clears = spec.clears or min(
        _bar(np.where(lost_anyway, 0, on_dev[flagged]), spec.loss),
        _bar(on_held[pool.flags(track)[held]], spec.loss / 2),
    )
