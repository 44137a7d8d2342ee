"""A coat or a view moves many parts at once, which no part can see by itself."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

NUISANCES = 128


class Damping(nn.Module):
    """Shortens trained parts [batch, parts, size] along directions that cross all parts.

    `nuisances` holds those directions, each scaled by the root of the share that is taken out.
    The parts are not centred first: that would get more strangers named.
    """

    def __init__(self, values: int) -> None:
        super().__init__()
        self.nuisances = nn.Buffer(torch.zeros(values, NUISANCES))

    def forward(self, parts: Tensor) -> Tensor:
        if self.training:
            return parts
        excess = F.normalize(parts, dim=2).flatten(1) @ self.nuisances @ self.nuisances.T
        return parts - excess.view_as(parts) * parts.norm(dim=2, keepdim=True)
