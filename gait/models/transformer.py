"""The pre-norm Transformer layer that the re-embedder and MobileViT share."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from gait.models.layers import Dropout, Linear

MOST_TOKENS_PACKED, MOST_TOKENS_UNFUSED = 48, 16
# cuDNN's attention is reported to give NaN for 64 tokens, which SMViT has.
ALL_BUT_CUDNN = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class TransformerLayer(nn.Module):
    """Tokens [batch, count, size] to the same shape; dropout is in the feed-forward part only."""

    def __init__(self, size: int, heads: int, hidden: int, dropout: float = 0.0) -> None:
        super().__init__()
        self.heads = heads
        self.attention_norm = nn.LayerNorm(size)
        self.query_key_value = Linear(size, 3 * size)
        self.attention_out = Linear(size, size)
        self.feed_forward_norm = nn.LayerNorm(size)
        self.expand = Linear(size, hidden)
        self.dropout = Dropout(dropout)
        self.contract = Linear(hidden, size)

    def forward(self, tokens: Tensor, present: Tensor | None = None) -> Tensor:
        """`present` [batch, count] hides the other tokens from attention."""
        projected = self.query_key_value(self.attention_norm(tokens))
        query, key, value = projected.unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        mask = None if present is None else present[:, None, None, :]
        attended = attend(query, key, value, mask)
        tokens = tokens + self.attention_out(attended.transpose(1, 2).flatten(2))
        hidden = F.silu(self.expand(self.feed_forward_norm(tokens)))
        return tokens + self.contract(self.dropout(hidden))


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None) -> Tensor:
    """Attention over [batch, heads, count, size]; `mask` is [batch, 1, 1, count]."""
    if torch.compiler.is_exporting():
        return F.scaled_dot_product_attention(query, key, value, mask)
    if not query.is_cpu:
        with sdpa_kernel(ALL_BUT_CUDNN):
            return F.scaled_dot_product_attention(query, key, value, mask)
    _, heads, count, _ = shape = query.shape
    is_packed = heads * count <= MOST_TOKENS_PACKED
    if is_packed:
        # The CPU kernel pays for each head apart, so few tokens go as one masked sequence.
        query, key, value = (part.flatten(1, 2)[:, None] for part in (query, key, value))
        head = torch.arange(heads * count) // count
        own_head = head[:, None] == head
        mask = own_head if mask is None else own_head & mask.repeat(1, 1, 1, heads)
    # Its half-precision form costs more to set up than to run.
    with torch.autocast("cpu", enabled=False):
        query, key, value = query.float(), key.float(), value.float()
        if not is_packed and count <= MOST_TOKENS_UNFUSED and mask is None:
            query, key, value = query.contiguous(), key.contiguous(), value.contiguous()
            return (query @ key.mT * shape[3] ** -0.5).softmax(3) @ value
        return F.scaled_dot_product_attention(query, key, value, mask).reshape(shape)
