"""What every embedding model offers: one embedding per view, and their fusion."""

import torch.nn.functional as F
from torch import Tensor, nn


def unit_embedding(features: Tensor) -> Tensor:
    """Flatten [batch, size] or [batch, parts, size] so that a dot product is the mean cosine."""
    return F.normalize(F.normalize(features.float(), dim=-1).flatten(1), dim=-1)


def average(embeddings: Tensor) -> Tensor:
    """Fuse [batch, views, size] by the mean."""
    return F.normalize(embeddings.mean(1), dim=-1)


class Embedder(nn.Module):
    """An encoder of single views, fused by a trained re-embedder or else by their mean."""

    def __init__(self, encoder: nn.Module, re_embedder: nn.Module | None = None) -> None:
        super().__init__()
        self.encoder = encoder
        self.re_embedder = re_embedder

    def encode(self, images: Tensor) -> Tensor:
        """GEIs [batch, 1, H, W] or clips [batch, clips, 3, H, W], in 0..1, to [batch, size]."""
        return unit_embedding(self.encoder(images))

    def fuse(self, embeddings: Tensor) -> Tensor:
        """[batch, views, size] to [batch, size], whatever the order of the views."""
        if self.re_embedder is None:
            return average(embeddings)
        return unit_embedding(self.re_embedder(embeddings))

    def forward(self, images: Tensor) -> Tensor:
        """[batch, views, ...] to [batch, size]."""
        return self.fuse(self.encode(images.flatten(0, 1)).unflatten(0, images.shape[:2]))
