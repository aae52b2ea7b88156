"""Narrow an encoder's feed-forward layers, which are two thirds of its size and work."""

from collections.abc import Iterable
from functools import partial

import torch
from torch import nn

from hptclassify.ensemble.runtime.network import Network
from hptclassify.errors import UsageError

_DAMPING = 0.01


def _record(moments: torch.Tensor, _: nn.Module, inputs: tuple[torch.Tensor]) -> None:
    """Add to the neurons' second moments. A last column of ones gives their sums and the count."""
    active = nn.functional.pad(inputs[0].flatten(0, -2), (0, 1), value=1.0)
    moments.addmm_(active.T, active)


def _shrink(widen: nn.Linear, gather: nn.Linear, moments: torch.Tensor, width: int) -> None:
    """Optimal brain surgeon (Hassibi and Stork 1992): keep dropping the neuron that is easiest to replace."""
    neurons = gather.in_features
    damping = _DAMPING * moments.diagonal()[:-1].mean() * torch.eye(neurons + 1, device=moments.device)
    inverse = torch.linalg.inv((moments + damping).double()).float()
    weights = torch.cat([gather.weight, gather.bias[:, None]], 1)
    kept = torch.ones(neurons, dtype=torch.bool, device=moments.device)
    for _ in range(neurons - width):
        harm = weights.square().sum(0) / inverse.diagonal()
        dropped = int(harm[:-1].masked_fill(~kept, torch.inf).argmin())
        stand_ins = inverse[dropped] / inverse[dropped, dropped]
        weights.addr_(weights[:, dropped].clone(), stand_ins, alpha=-1)
        inverse.addr_(inverse[:, dropped].clone(), stand_ins, alpha=-1)
        kept[dropped] = False
    widen.weight, widen.bias = nn.Parameter(widen.weight[kept]), nn.Parameter(widen.bias[kept])
    gather.weight, gather.bias = nn.Parameter(weights[:, :-1][:, kept]), nn.Parameter(weights[:, -1].clone())
    widen.out_features = gather.in_features = width


@torch.no_grad()
def narrow(network: Network, width: int, samples: Iterable[list[torch.Tensor]]) -> None:
    """Keep `width` neurons in each layer, refitted to give the same output on `samples` of ids and masks."""
    config, layers = network.encoder.config, getattr(network.encoder.encoder, "layer", None)
    if layers is None:
        raise UsageError(f"`feed_forward` needs a BERT or RoBERTa, not {config.model_type}")
    if width >= config.intermediate_size:
        return
    size = config.intermediate_size + 1
    moments = torch.zeros(len(layers), size, size, device=network.encoder.device)
    hooks = [
        layer.output.dense.register_forward_pre_hook(partial(_record, moment))
        for layer, moment in zip(layers, moments, strict=True)
    ]
    for sample in samples:
        network.eval()(*sample)
    for layer, moment, hook in zip(layers, moments, hooks, strict=True):
        hook.remove()
        _shrink(layer.intermediate.dense, layer.output.dense, moment, width)
    config.intermediate_size = width
