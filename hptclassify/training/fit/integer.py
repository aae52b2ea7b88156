"""Train adapters faster on a CPU: the frozen matrices under them multiply in int8, forward and backward."""

from typing import Any

import numpy as np
import torch
from torch import nn

from hptclassify.ensemble.runtime.onnx import open_session
from hptclassify.ensemble.runtime.quantise import quantise
from hptclassify.training.export.graph import product_graph


class _Matrix:
    def __init__(self, weight: torch.Tensor, session: Any) -> None:
        values, scale = quantise(weight.numpy())
        self.inputs, self.session = {"matrix": np.ascontiguousarray(values.T), "matrix.scale": scale}, session

    def times(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.from_numpy(self.session.run(None, self.inputs | {"rows": rows.detach().contiguous().numpy()})[0])


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: torch.Tensor, layer: "IntegerLinear") -> torch.Tensor:
        context.layer = layer
        return layer.matrix.times(rows).add_(layer.shift)

    @staticmethod
    def backward(context: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        return context.layer.transposed.times(gradients[0]), None


class IntegerLinear(nn.Module):
    def __init__(self, layer: nn.Linear, session: Any) -> None:
        super().__init__()
        self.matrix, self.transposed = _Matrix(layer.weight, session), _Matrix(layer.weight.T, session)
        self.shift = 0.0 if layer.bias is None else layer.bias.detach()

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        return _Product.apply(rows, self)


def speed_up_frozen(network: nn.Module, mixed_precision: str) -> None:
    """Under bf16, cast each frozen linear layer once in place of at every step. Otherwise make it an integer one."""
    session = open_session(product_graph(), {}, torch.get_num_threads())
    for name, layer in list(network.named_modules()):
        if isinstance(layer, nn.Linear) and not layer.weight.requires_grad:
            network.set_submodule(
                name, layer.bfloat16() if mixed_precision == "bf16" else IntegerLinear(layer, session)
            )
