"""The losses. All have fixed shapes and no host synchronisation, so a CUDA graph can hold them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def _cosine(parts: Tensor) -> Tensor:
    unit = F.normalize(parts, dim=-1)
    return 1 - unit @ unit.mT


def _euclidean(parts: Tensor) -> Tensor:
    centred = parts - parts.mean(1, keepdim=True)  # or rounding would swamp small distances
    squares = centred.square().sum(2)
    # The root of zero has no gradient.
    return (
        (squares[..., None] + squares[:, None] - 2 * centred @ centred.mT).clamp(min=1e-12).sqrt()
    )


def triplet_totals(
    embeddings: Tensor, labels: Tensor, margin: float, most_positives: int, kind: str = "cosine"
) -> tuple[Tensor, Tensor, Tensor]:
    """Over all triplets of `max(0, d(a,p) - d(a,n) + margin)` with `d = 1 - cos` or Euclid's.

    `embeddings` is [batch, size] or [batch, parts, size], and no sample has more than
    `most_positives` others of its label. Returns the sum and the number of non-zero terms, each
    per part, and the number of triplets.
    """
    with torch.autocast(embeddings.device.type, enabled=False):
        parts = (
            embeddings.float()[None] if embeddings.ndim == 2 else embeddings.float().transpose(0, 1)
        )
        distance = _cosine(parts) if kind == "cosine" else _euclidean(parts)
    same = labels[:, None] == labels
    others = same & ~torch.eye(len(labels), dtype=torch.bool, device=labels.device)
    is_positive, columns = others.float().topk(most_positives, dim=1)
    positive = distance.gather(2, columns.expand(len(distance), -1, -1)) + margin
    # The sum is linear in the distances once each one's active terms are counted, which keeps
    # the [parts, anchor, positive, negative] tensor out of the backward pass.
    with torch.no_grad():
        reach = positive.masked_fill(is_positive == 0, -torch.inf)
        negative = distance.masked_fill(same, torch.inf)
        active = torch.gt(
            reach[..., None],
            negative[:, :, None],
            out=distance.new_empty(*reach.shape, len(labels)),
        )
        per_positive, per_negative = active.sum(3), active.sum(2)
    total = (per_positive * positive).sum((1, 2)) - (per_negative * distance).sum((1, 2))
    return total, per_positive.sum((1, 2)), (others.sum(1) * (~same).sum(1)).sum()


def triplet_loss(
    embeddings: Tensor, labels: Tensor, margin: float, most_positives: int, kind: str = "cosine"
) -> Tensor:
    """The mean of the non-zero terms, or zero if there are none; then the mean over parts."""
    total, active, _ = triplet_totals(embeddings, labels, margin, most_positives, kind)
    return (total / active.clamp(min=1)).mean()


class CosineSoftmax(nn.Module):
    """Per part, a cosine classifier over the training subjects behind a batch norm."""

    def __init__(
        self, parts: int, size: int, subjects: int, scale: float = 16.0, smoothing: float = 0.1
    ) -> None:
        super().__init__()
        self.scale, self.smoothing = scale, smoothing
        self.norm = nn.BatchNorm1d(parts * size)
        self.centres = nn.Parameter(torch.randn(parts, size, subjects) / size**0.5)

    def forward(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        """`embeddings` is [batch, size] or [batch, parts, size]."""
        parts, size, _ = self.centres.shape
        normed = self.norm(embeddings.float().flatten(1)).view(-1, parts, size).transpose(0, 1)
        # Scaling the products is cheaper than normalising the centres, which are more.
        factors = self.scale * (self.centres * self.centres).sum(1, keepdim=True).rsqrt()
        logits = ((F.normalize(normed, dim=2) @ self.centres).float() * factors).flatten(0, 1)
        return F.cross_entropy(logits, labels.repeat(parts), label_smoothing=self.smoothing)
