"""Random changes to silhouettes, made on the device. All frames of a walk change alike."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gait.config.settings import EncoderTraining

COAT_CHANCE = 0.3


def augment(images: Tensor, settings: EncoderTraining) -> Tensor:
    """Rotate, scale, shift and partly erase [batch, ..., H, W]; `coats` also widens torsos."""
    strength, warps = settings.augmentation, (settings.rotate, settings.zoom, settings.shift)
    batch, (height, width) = len(images), images.shape[-2:]

    def between(low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(batch, 1, 1, device=images.device)

    # Both axes are in half-heights, so that a rotation keeps its angles.
    aspect = width / height
    y = ((2 * torch.arange(height, device=images.device) + 1) / height - 1)[:, None]
    x = (2 * torch.arange(width, device=images.device) + 1 - width) / height

    changed = images.flatten(1, -3)
    if settings.coats or (strength and any(warps)):
        # One draw for the three, so that many walks keep their sharp edges.
        draw = between(0, 1)
        turned, zoomed, shifted = (strength * (draw < chance) for chance in warps)
        angle, zoom = turned * between(-0.1, 0.1), 1 + zoomed * between(-0.06, 0.06)
        source_x = zoom * (x * angle.cos() - y * angle.sin()) + shifted * between(-0.06, 0.06)
        source_y = zoom * (x * angle.sin() + y * angle.cos()) + shifted * between(-0.03, 0.03)
        if settings.coats:
            torso = torch.sigmoid((y + 0.68) * 25) * torch.sigmoid((between(0.0, 0.4) - y) * 25)
            source_x = source_x / (1 + torso * between(0.05, 0.35) * (between(0, 1) < COAT_CHANCE))
        grid = torch.stack([source_x / aspect, source_y], 3)
        changed = F.grid_sample(changed, grid, align_corners=False)
    if strength and settings.erase:
        erased = (
            (between(0, 1) < settings.erase)
            & ((y - between(-1, 1)).abs() < strength * between(0.1, 0.35))
            & ((x - between(-aspect, aspect)).abs() < strength * between(0.1, 0.35))
        )
        changed = changed * ~erased[:, None]
    return changed.view_as(images)
