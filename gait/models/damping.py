"""A coat or a view moves many parts at once, which no part can see by itself."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

NUISANCES = 128


class Damping(nn.Module):
    """Centres trained parts [batch, parts, size], and shortens them along directions across parts.

    `nuisances` holds those directions, each scaled by the root of the share that is taken out.
    """

    def __init__(self, values: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(values))
        self.nuisances = nn.Buffer(torch.zeros(values, NUISANCES))

    def forward(self, parts: Tensor) -> Tensor:
        if self.training:
            return parts
        centred = F.normalize(parts, dim=2).flatten(1) - self.centre
        damped = centred - centred @ self.nuisances @ self.nuisances.T
        return damped.view_as(parts) * parts.norm(dim=2, keepdim=True)  # for Euclid's distance
