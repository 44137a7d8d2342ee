"""Stage 1 of the two-stage paper (Le and Ngo): a shallow CNN over one GEI."""

from itertools import pairwise

from torch import Tensor, nn

from gait.models.convolutions import Conv7
from gait.models.layers import Linear

CHANNELS = (1, 16, 64, 256)
HIDDEN = 512
EMBEDDING_SIZE = 128


class GaitCnn(nn.Module):
    """GEIs [batch, 1, height, width] to [batch, 128]."""

    def __init__(self, height: int, width: int, dropout: float = 0.5) -> None:
        super().__init__()
        self.blocks = nn.Sequential(
            *(
                nn.Sequential(
                    Conv7(before, after), nn.BatchNorm2d(after), nn.SiLU(), nn.MaxPool2d(2)
                )
                for before, after in pairwise(CHANNELS)
            )
        )
        self.head = nn.Sequential(
            Linear(CHANNELS[-1] * (height // 8) * (width // 8), HIDDEN),
            nn.SiLU(),
            nn.Dropout(dropout),
            nn.Linear(HIDDEN, EMBEDDING_SIZE),
        )

    def forward(self, geis: Tensor) -> Tensor:
        # Flattened channels-last, which is how the map lies in memory.
        return self.head(self.blocks(geis).permute(0, 2, 3, 1).flatten(1))
