"""Fine-tune one transformer member with Accelerate."""

import random
import time
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from safetensors.torch import load_file

from hptclassify.ensemble.batching import batches, pad
from hptclassify.evaluation.metrics import average_precision, confusion, macro_f1
from hptclassify.labels import NONE
from hptclassify.text.preprocess import PREPROCESS
from hptclassify.training import checkpoint
from hptclassify.training.integer import use_integers
from hptclassify.training.pretrained import load_network, load_tokenizer
from hptclassify.training.progress import bar, say
from hptclassify.training.pruning import narrow
from hptclassify.training.recipe import Transformer
from hptclassify.training.rows import UNLABELLED, Row

# The classes that each gold label allows. The last row serves UNLABELLED (-1): any class, so no loss.
_ALLOWED = torch.tensor([[1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 1, 1], [1, 1, 1]], dtype=torch.bool)
_TOKEN_BUDGET = 4096  # for one forward pass; a larger batch accumulates its gradient
_POOL = 40  # batches whose rows are sorted by length together
_SAMPLES = 1000  # rows that choose which neurons to keep
_SAVE_EVERY = 120  # seconds


@dataclass
class Lesson:
    """What one member learns from."""

    rows: list[Row]
    rates: list[float]
    leans: list[float]  # log-odds by which to favour a flag on rows like each one
    dev: list[Row]
    seed: int
    teacher: np.ndarray | None = None  # probabilities for each row; zeros where it was not asked


def plan_epoch(rates: Sequence[float], lengths: Sequence[int], size: int, seed: int, epoch: int) -> list[list[int]]:
    """An epoch's batches. A row of rate 0.25 appears in every fourth epoch, so later epochs bring fresh rows."""
    phase = np.random.default_rng(seed).random(len(rates))
    shown = [np.floor(phase + np.asarray(rates) * done) for done in (epoch, epoch + 1)]
    drawn = np.repeat(np.arange(len(rates)), (shown[1] - shown[0]).astype(int)).tolist()
    rng = random.Random(f"{seed} {epoch}")
    rng.shuffle(drawn)
    plan = []
    for start in range(0, len(drawn), size * _POOL):
        pool = sorted(drawn[start : start + size * _POOL], key=lengths.__getitem__)
        plan += [pool[at : at + size] for at in range(0, len(pool), size)]
    rng.shuffle(plan)
    return plan


def losses(
    logits: torch.Tensor, labels: torch.Tensor, leans: torch.Tensor, teacher: torch.Tensor | None, share: float
) -> torch.Tensor:
    """For each row, -log of the probability of its allowed classes, blended with cross-entropy to the teacher.

    The labels see `none` raised by the row's lean, so the network learns to lower it (Menon et al. 2021).
    """
    allowed = _ALLOWED.to(logits.device)
    logs = (logits.float() + leans[:, None] * allowed[NONE]).log_softmax(-1)
    loss = -logs.masked_fill(~allowed[labels], -torch.inf).logsumexp(-1)
    if teacher is None:
        return loss
    shares = torch.where(labels == UNLABELLED, 1.0, share * teacher.sum(-1))
    return (1 - shares) * loss - shares * (teacher * logits.float().log_softmax(-1)).sum(-1)


class FineTuning:
    """One run. Every step is seeded by its number, so a resumed run ends with the weights of an unbroken one."""

    def __init__(
        self, name: str, spec: Transformer, lesson: Lesson, accelerator: Accelerator, draft: Path | None = None
    ) -> None:
        self.name, self.spec, self.lesson, self.accelerator = name, spec, lesson, accelerator
        tokenizer = load_tokenizer(spec)
        tokenizer.enable_truncation(spec.max_tokens)
        self.tokens, self.dev_tokens = (
            [
                encoding.ids
                for encoding in tokenizer.encode_batch_fast([PREPROCESS[spec.preprocess](r.text) for r in rows])
            ]
            for rows in (lesson.rows, lesson.dev)
        )
        torch.manual_seed(lesson.seed)
        self.network = load_network(spec).to(accelerator.device)
        if draft:
            self.network.load_state_dict(load_file(draft), strict=False)
        if spec.feed_forward:
            narrow(self.network, spec.feed_forward, self._samples())
        if spec.adapter_rank and accelerator.device.type == "cpu" and accelerator.mixed_precision == "no":
            use_integers(self.network)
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
        sequences = random.Random(self.lesson.seed).choices(self.tokens, self.lesson.rates, k=_SAMPLES)
        for batch in batches([len(ids) for ids in sequences], _TOKEN_BUDGET, padding=False):
            yield self._inputs([sequences[index] for index in batch])

    def _step(self, batch: list[int], rate: float) -> None:
        accelerator, lesson = self.accelerator, self.lesson
        share = batch[accelerator.process_index :: accelerator.num_processes]
        # A process with no row of its own still has to join the gradient exchange.
        scale = accelerator.num_processes / self.spec.batch_size if share else 0.0
        share = share or batch[:1]
        parts = [[share[i] for i in part] for part in batches([len(self.tokens[i]) for i in share], _TOKEN_BUDGET)]
        for part in parts:
            with nullcontext() if part is parts[-1] else accelerator.no_sync(self.model):
                logits = self.model(*self._inputs([self.tokens[i] for i in part]))
                labels = torch.tensor([lesson.rows[i].label for i in part], device=logits.device)
                leans = torch.tensor([lesson.leans[i] for i in part], device=logits.device)
                teacher = None if lesson.teacher is None else torch.from_numpy(lesson.teacher[part]).to(logits.device)
                accelerator.backward(losses(logits, labels, leans, teacher, self.spec.teacher_share).sum() * scale)
        accelerator.clip_grad_norm_(self.model.parameters(), 1.0)
        for group in self.optimizer.param_groups:
            group["lr"] = rate
        self.stepper.step()
        self.stepper.zero_grad()

    @torch.inference_mode()
    def _dev_figures(self) -> dict[str, float]:
        self.network.eval()
        probabilities = np.empty((len(self.dev_tokens), 3))
        for batch in batches([len(ids) for ids in self.dev_tokens], _TOKEN_BUDGET // 4):
            logits = self.network(*self._inputs([self.dev_tokens[i] for i in batch]))
            probabilities[batch] = logits.float().softmax(-1).cpu().numpy()
        gold = np.array([row.label for row in self.lesson.dev])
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
            checkpoint.save_tensors(best, checkpoint.trainable(self.network), merit=merit, epoch=epoch)

    def run(self, result: Path) -> None:
        """Train, or go on from the last checkpoint beside `result`, and leave the best epoch's weights there."""
        spec, lesson, accelerator = self.spec, self.lesson, self.accelerator
        state, best = result.with_suffix(".state"), result.with_suffix(".best")
        lengths = [len(ids) for ids in self.tokens]
        plans = [plan_epoch(lesson.rates, lengths, spec.batch_size, lesson.seed, epoch) for epoch in range(spec.epochs)]
        steps = [(epoch, batch, batch is plan[-1]) for epoch, plan in enumerate(plans, 1) for batch in plan]
        done = checkpoint.load_state(state, self.network, self.optimizer)
        tokens = sum(lengths[i] for _, batch, _ in steps for i in batch)
        say(f"{self.name}: {len(steps):,} steps, {tokens:,} tokens" + (f", resuming at step {done:,}" if done else ""))
        saved = time.monotonic()
        for step in bar(iterable=range(done, len(steps)), desc=self.name, initial=done, total=len(steps), unit="step"):
            epoch, batch, ends_epoch = steps[step]
            torch.manual_seed(hash((lesson.seed, step, accelerator.process_index)))
            self.model.train()
            warm = (step + 1) / max(spec.warmup_steps, 1)
            self._step(
                batch, spec.learning_rate * min(warm, (len(steps) - step) / max(len(steps) - spec.warmup_steps, 1))
            )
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
