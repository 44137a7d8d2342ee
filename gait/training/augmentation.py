"""Random changes to silhouettes, made on the device. All frames of a walk change alike."""

import torch
import torch.nn.functional as F
from torch import Tensor

WARP_CHANCE = 0.5
ERASE_CHANCE = 0.3
COAT_CHANCE = 0.3


def augment(images: Tensor, strength: float, coats: bool) -> Tensor:
    """Rotate, scale, shift and partly erase [batch, ..., H, W]; `coats` also widens torsos."""
    if strength == 0 and not coats:
        return images
    batch, (height, width) = len(images), images.shape[-2:]

    def between(low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(batch, 1, 1, device=images.device)

    # Both axes are in half-heights, so that a rotation keeps its angles.
    aspect = width / height
    y = ((2 * torch.arange(height, device=images.device) + 1) / height - 1)[:, None]
    x = (2 * torch.arange(width, device=images.device) + 1 - width) / height

    amount = strength * (between(0, 1) < WARP_CHANCE)
    angle, zoom = amount * between(-0.1, 0.1), 1 + amount * between(-0.06, 0.06)
    source_x = zoom * (x * angle.cos() - y * angle.sin()) + amount * between(-0.06, 0.06)
    source_y = zoom * (x * angle.sin() + y * angle.cos()) + amount * between(-0.03, 0.03)
    if coats:
        torso = torch.sigmoid((y + 0.68) * 25) * torch.sigmoid((between(0.0, 0.4) - y) * 25)
        source_x = source_x / (1 + torso * between(0.05, 0.35) * (between(0, 1) < COAT_CHANCE))
    grid = torch.stack([source_x / aspect, source_y], 3)
    warped = F.grid_sample(images.flatten(1, -3), grid, align_corners=False)

    erased = (
        (between(0, 1) < ERASE_CHANCE)
        & ((y - between(-1, 1)).abs() < strength * between(0.1, 0.35))
        & ((x - between(-aspect, aspect)).abs() < strength * between(0.1, 0.35))
    )
    return (warped * ~erased[:, None]).view_as(images)
