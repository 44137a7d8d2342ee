"""Stage 2 of the two-stage paper: a Transformer that fuses any number of Stage 1 embeddings."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gait.models.transformer import TransformerLayer


def slot_encoding(slots: int, size: int, device: torch.device) -> Tensor:
    """The sinusoidal positional encoding, [slots, size]."""
    rates = torch.exp(torch.arange(0, size, 2, device=device) * (-math.log(10_000.0) / size))
    angles = torch.arange(slots, device=device)[:, None] * rates
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)


class ReEmbedder(nn.Module):
    """Embeddings [batch, views, size] to [batch, size]."""

    def __init__(
        self, size: int, layers: int, heads: int, feed_forward: int, dropout: float
    ) -> None:
        super().__init__()
        self.size = size
        stack = [TransformerLayer(size, heads, feed_forward, dropout) for _ in range(layers)]
        # Each layer starts as the identity, so training starts near the plain average.
        for layer in stack:
            for output in (layer.attention_out, layer.contract):
                nn.init.zeros_(output.weight)
                nn.init.zeros_(output.bias)
        self.layers = nn.ModuleList(stack)
        self.norm = nn.LayerNorm(size)

    def forward(self, embeddings: Tensor, present: Tensor | None = None) -> Tensor:
        """Training passes `present` [batch, views] and shuffles the slots itself."""
        tokens = F.normalize(embeddings, dim=-1) * math.sqrt(self.size)
        if present is None:
            # Views may be unknown, so slots go by content and the caller's order never matters.
            order = tokens[..., 0].argsort(1)
            tokens = tokens.gather(1, order[..., None].expand_as(tokens))
        tokens = tokens + slot_encoding(tokens.shape[1], self.size, tokens.device)
        for layer in self.layers:
            tokens = layer(tokens, present)
        tokens = self.norm(tokens)
        if present is None:
            return tokens.mean(1)
        return (tokens * present[..., None]).sum(1) / present.sum(1, keepdim=True)
