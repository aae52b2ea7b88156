"""Fine-tune one transformer member with Accelerate."""

import os
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator

from hptclassify.ensemble.members.transformer import Tokenising
from hptclassify.ensemble.runtime.batching import batches, pad
from hptclassify.ensemble.segments import Segment
from hptclassify.ensemble.voting import probabilities as class_probabilities
from hptclassify.evaluation.metrics import average_precision, confusion, macro_f1
from hptclassify.labels import LABELS, NONE, STANCE_OUTPUTS
from hptclassify.training.data.rows import Row
from hptclassify.training.fit import checkpoint
from hptclassify.training.fit.graft import Graft
from hptclassify.training.fit.integer import speed_up_frozen
from hptclassify.training.fit.losses import class_loss, stance_loss
from hptclassify.training.fit.pretrained import load_network, load_tokenizer
from hptclassify.training.fit.pruning import narrow
from hptclassify.training.fit.vocabulary import needed_tokens, trimmed
from hptclassify.training.progress import bar, say
from hptclassify.training.recipe import Transformer

_TOKEN_BUDGET = 4096  # for one forward pass; a larger batch accumulates its gradient
_POOL = 40  # batches whose rows are sorted by length together
_SAMPLES = 1000  # rows that choose which neurons to keep
_SAVE_EVERY = 120  # seconds

# On a CPU, torch compiles a kernel for each shape, and by default keeps too few of them for batches of every length.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "16384")


@dataclass
class TrainingSet:
    """What one member learns from."""

    rows: list[Row]
    rates: list[float]
    dev: list[Row]
    seed: int
    stance: bool  # whether the member has the stance outputs, in place of one for each class


def draw_epoch(rates: Sequence[float], seed: int, epoch: int) -> list[int]:
    """The rows that an epoch shows. One of rate 0.25 appears in every fourth epoch, so each brings fresh rows."""
    phase = np.random.default_rng(seed).random(len(rates))
    shown = [np.floor(phase + np.asarray(rates) * done) for done in (epoch, epoch + 1)]
    return np.repeat(np.arange(len(rates)), (shown[1] - shown[0]).astype(int)).tolist()


def plan_epoch(rates: Sequence[float], lengths: Sequence[int], size: int, seed: int, epoch: int) -> list[list[int]]:
    """An epoch's batches, each of rows of about one length."""
    drawn = draw_epoch(rates, seed, epoch)
    rng = random.Random(f"{seed} {epoch}")
    rng.shuffle(drawn)
    plan = []
    for start in range(0, len(drawn), size * _POOL):
        pool = sorted(drawn[start : start + size * _POOL], key=lengths.__getitem__)
        plan += [pool[at : at + size] for at in range(0, len(pool), size)]
    rng.shuffle(plan)
    return plan


def schedule(step: int, steps: int, warmup: int) -> float:
    """The learning rate's share at a step: a linear rise, over a quarter of the run at most, and then a linear fall."""
    warmup = min(warmup, steps // 4)
    return min((step + 1) / max(warmup, 1), (steps - step) / (steps - warmup))


class FineTuning:
    """One run. Every step is seeded by its number, so a resumed run ends with the weights of an unbroken one."""

    def __init__(
        self, name: str, spec: Transformer, data: TrainingSet, accelerator: Accelerator, graft: Graft | None = None
    ) -> None:
        self.name, self.spec, self.data, self.accelerator = name, spec, data, accelerator
        segments = [Segment(row.text, row.lang) for row in data.rows]
        tokenizer = graft.tokenizer(load_tokenizer(spec)) if graft else load_tokenizer(spec)
        self.vocabulary = None
        if spec.trim_vocabulary:
            self.vocabulary = needed_tokens(tokenizer, [segment.text(spec.preprocess) for segment in segments])
            tokenizer = trimmed(tokenizer, self.vocabulary)
        tokenizer.enable_truncation(spec.max_tokens)
        self.tokenise = Tokenising(tokenizer, spec.preprocess, spec.grafted)
        self.tokens = self.tokenise(segments)
        torch.manual_seed(data.seed)
        outputs = len(STANCE_OUTPUTS if data.stance else LABELS)
        self.network = load_network(spec, outputs, self.vocabulary, graft).to(accelerator.device)
        if spec.feed_forward:
            narrow(self.network, spec.feed_forward, self._samples())
        if accelerator.device.type == "cpu":
            self.network.encoder.set_attn_implementation("eager")  # the fused kernel's backward pass halves the speed
            if spec.adapter_rank:
                speed_up_frozen(self.network, accelerator.mixed_precision)
        weights = [weight for weight in self.network.parameters() if weight.requires_grad]
        groups = [
            {"params": [weight for weight in weights if weight.ndim > 1], "weight_decay": spec.weight_decay},
            {"params": [weight for weight in weights if weight.ndim < 2], "weight_decay": 0.0},
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.999), eps=1e-8, fused=True)
        self.model, self.stepper = accelerator.prepare(self.network, self.optimizer)

    def _inputs(self, sequences: list[list[int]]) -> list[torch.Tensor]:
        arrays = pad(sequences, self.network.encoder.config.pad_token_id or 0)
        return [torch.from_numpy(array).to(self.accelerator.device) for array in arrays]

    def _samples(self) -> Iterator[list[torch.Tensor]]:
        sequences = random.Random(self.data.seed).choices(self.tokens, self.data.rates, k=_SAMPLES)
        for batch in batches([len(ids) for ids in sequences], _TOKEN_BUDGET, padding=False):
            yield self._inputs([sequences[index] for index in batch])

    def _step(self, batch: list[int], rate: float) -> None:
        accelerator, data = self.accelerator, self.data
        share = batch[accelerator.process_index :: accelerator.num_processes]
        # A process with no row of its own still has to join the gradient exchange.
        scale = accelerator.num_processes / self.spec.batch_size if share else 0.0
        share = share or batch[:1]
        parts = [[share[i] for i in part] for part in batches([len(self.tokens[i]) for i in share], _TOKEN_BUDGET)]
        for part in parts:
            with nullcontext() if part is parts[-1] else accelerator.no_sync(self.model):
                logits = self.model(*self._inputs([self.tokens[i] for i in part]))
                loss = (stance_loss if data.stance else class_loss)(logits.float(), [data.rows[i] for i in part])
                accelerator.backward(loss * scale)
        accelerator.clip_grad_norm_(self.model.parameters(), 1.0)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.stepper.step()
        self.stepper.zero_grad()

    @torch.inference_mode()
    def probabilities(self, segments: Sequence[Segment]) -> np.ndarray:
        """Each class's probability by the text alone, from the network as it stands."""
        self.network.eval()
        tokens, probabilities = self.tokenise(segments), np.empty((len(segments), len(LABELS)))
        for batch in batches([len(ids) for ids in tokens], _TOKEN_BUDGET // 4):
            outputs = self.network(*self._inputs([tokens[i] for i in batch])).double().cpu().numpy()
            probabilities[batch] = class_probabilities(outputs, on_topic=False)
        return probabilities

    def _dev_figures(self) -> dict[str, float]:
        probabilities = self.probabilities([Segment(row.text, row.lang) for row in self.data.dev])
        gold = np.array([row.gold(on_topic=False) for row in self.data.dev])
        return {
            "average_precision": average_precision(gold != NONE, 1 - probabilities[:, NONE]),
            "macro_f1": float(macro_f1(confusion(gold, probabilities.argmax(1)))),
        }

    def _keep_if_best(self, best: Path, epoch: int) -> None:
        merit = float(epoch)
        if self.spec.keep != "last":
            figures = self._dev_figures()
            say(f"{self.name}: epoch {epoch}, dev " + ", ".join(f"{key} {value:.3f}" for key, value in figures.items()))
            merit = figures[self.spec.keep]
        if merit > checkpoint.read_notes(best).get("merit", -1):
            checkpoint.save_tensors(best, checkpoint.trainable(self.network), merit=merit, vocabulary=self.vocabulary)

    def run(self, result: Path) -> None:
        """Train, or go on from the last checkpoint beside `result`, and leave the best epoch's weights there."""
        spec, data, accelerator = self.spec, self.data, self.accelerator
        state, best = result.with_suffix(".state"), result.with_suffix(".best")
        lengths = [len(ids) for ids in self.tokens]
        plans = [plan_epoch(data.rates, lengths, spec.batch_size, data.seed, epoch) for epoch in range(spec.epochs)]
        steps = [(epoch, batch, batch is plan[-1]) for epoch, plan in enumerate(plans, 1) for batch in plan]
        done = checkpoint.load_state(state, self.network, self.optimizer)
        tokens = sum(lengths[i] for _, batch, _ in steps for i in batch)
        say(f"{self.name}: {len(steps):,} steps, {tokens:,} tokens" + (f", resuming at step {done:,}" if done else ""))
        saved = time.monotonic()
        for step in bar(iterable=range(done, len(steps)), desc=self.name, initial=done, total=len(steps), unit="step"):
            epoch, batch, ends_epoch = steps[step]
            torch.manual_seed(hash((data.seed, step, accelerator.process_index)))
            self.model.train()
            self._step(batch, spec.learning_rate * schedule(step, len(steps), spec.warmup_steps))
            if accelerator.is_main_process and (ends_epoch or time.monotonic() - saved > _SAVE_EVERY):
                if ends_epoch:
                    self._keep_if_best(best, epoch)
                checkpoint.save_state(state, self.network, self.optimizer, step + 1)
                saved = time.monotonic()
        if accelerator.is_main_process:
            best.replace(result)
            state.unlink()
        accelerator.wait_for_everyone()
        accelerator.free_memory()
