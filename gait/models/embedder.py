"""What every embedding model offers: one embedding per view, and their fusion."""

import torch.nn.functional as F
from torch import Tensor, nn

Output = Tensor | tuple[Tensor, dict[str, Tensor]]
"""An encoder's embeddings, alone or with its own named losses."""


def split_output(output: Output) -> tuple[Tensor, dict[str, Tensor]]:
    return (output, {}) if isinstance(output, Tensor) else output


def unit_embedding(features: Tensor) -> Tensor:
    """Flatten [batch, size] or [batch, parts, size] so that a dot product is the mean cosine."""
    return F.normalize(F.normalize(features.float(), dim=-1).flatten(1), dim=-1)


class Embedder(nn.Module):
    """An encoder of single views, fused by a trained re-embedder or else by their mean.

    Under the cosine its embeddings have unit length. Under Euclid's distance they stay as they are.
    """

    def __init__(
        self, encoder: nn.Module, re_embedder: nn.Module | None = None, distance: str = "cosine"
    ) -> None:
        super().__init__()
        self.encoder = encoder
        self.re_embedder = re_embedder
        self.is_unit = distance == "cosine"

    def encode(self, images: Tensor) -> Tensor:
        """GEIs [batch, 1, H, W], or sequences [batch, count, C, H, W], to [batch, size]."""
        features, _ = split_output(self.encoder(images))
        return unit_embedding(features) if self.is_unit else features.float().flatten(1)

    def fuse(self, embeddings: Tensor) -> Tensor:
        """[batch, views, size] to [batch, size], whatever the order of the views."""
        if self.re_embedder is not None:
            return unit_embedding(self.re_embedder(embeddings))
        return F.normalize(embeddings.mean(1), dim=-1) if self.is_unit else embeddings.mean(1)

    def forward(self, images: Tensor) -> Tensor:
        """[batch, views, ...] to [batch, size]."""
        return self.fuse(self.encode(images.flatten(0, 1)).unflatten(0, images.shape[:2]))
