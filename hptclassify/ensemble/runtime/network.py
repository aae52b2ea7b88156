"""The one definition of a transformer member. The int8 graph is traced from it."""

from typing import Any

import torch
from torch import nn

from hptclassify.ensemble.manifest import Pooling

_HIDDEN = 1e4  # taken from the attention logits of padding; it fits in half precision


class Network(nn.Module):
    """A transformers encoder, a pooling step and a linear layer.

    `mean` averages the last layer's tokens. `first` is transformers' usual head: a dense layer and tanh on the first
    token. `layers` attends over the first token of every layer (Upadhyay, Srivatsa and Mamidi 2022).
    """

    def __init__(self, encoder: Any, pooling: Pooling, outputs: int, dropout: float = 0.0) -> None:
        super().__init__()
        width = encoder.config.hidden_size
        self.encoder = encoder
        self.pooling = pooling
        if pooling == "first":
            self.pooler = getattr(encoder, "pooler", None) or nn.Linear(width, width)
            self.pooler = getattr(self.pooler, "dense", self.pooler)
        elif pooling == "layers":
            self.layer_attention = nn.Linear(width, 1)
        encoder.pooler = None
        self.dropout = nn.Dropout(dropout)
        self.head = nn.Linear(width, outputs)

    @property
    def embeddings(self) -> nn.Embedding:
        return self.encoder.get_input_embeddings()

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.from_vectors(self.embeddings(ids), mask)

    def from_vectors(self, vectors: torch.Tensor, mask: torch.Tensor | None = None) -> torch.Tensor:
        """Logits for word vectors. Members may share their table of vectors, so the graph starts after it."""
        # Given a plain mask, transformers looks at whether it hides anything, and so waits for the GPU on each pass.
        bias = None if mask is None else ((mask[:, None, None] - 1) * _HIDDEN).to(vectors.dtype)
        output = self.encoder(inputs_embeds=vectors, attention_mask=bias, output_hidden_states=self.pooling == "layers")
        precision = self.head.weight.dtype  # the head may be finer than the encoder
        tokens = output.last_hidden_state.to(precision)
        if self.pooling == "first":
            pooled = torch.tanh(self.pooler(tokens[:, 0]))
        elif self.pooling == "layers":
            layers = torch.stack([layer[:, 0] for layer in output.hidden_states[1:]], 1).to(precision)
            pooled = (self.layer_attention(layers).softmax(1) * layers).sum(1)
        elif mask is None:
            pooled = tokens.mean(1)
        else:
            pooled = (tokens * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        return self.head(self.dropout(pooled))
