"""Random changes to silhouettes, made on the device. All frames of a walk change alike.

Lengths are in half-heights from the picture's middle, so that a rotation keeps its angles.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from gait.config.settings import EncoderTraining

COAT_CHANCE, BAG_CHANCE = 0.1, 0.15
SHOULDERS = -0.68
# With more real people than this, made-up ones would only slow the softmax.
MOST_IDENTITIES = 1000
KNOTS, HEIGHT_SPREAD, WIDTH_SPREAD = 8, 0.02, 0.04


def draw_builds(subjects: int, bodies: int, height: int) -> Tensor:
    """[body * subjects + subject, 2, height, 1]: for each row a shift down and a factor across.

    A build depends on the row alone, so it is the same from every view. Body 0 is the real one.
    """
    bodies = max(1, min(bodies, MOST_IDENTITIES // subjects))
    knots = torch.randn((bodies - 1) * subjects, 2, KNOTS, 1)
    knots[:, 0, [0, -1]] = 0  # aligned bodies fill the picture's height
    knots = torch.cat([torch.zeros(subjects, 2, KNOTS, 1), knots])
    shift, widen = F.interpolate(knots, (height, 1), mode="bicubic", align_corners=True).unbind(1)
    return torch.stack([HEIGHT_SPREAD * shift, 1 + WIDTH_SPREAD * widen], 1)


def augment(images: Tensor, settings: EncoderTraining, builds: Tensor | None = None) -> Tensor:
    """Warp, dress and partly erase [batch, ..., H, W]. `builds` has one for each walk."""
    strength, warps = settings.augmentation, (settings.rotate, settings.zoom, settings.shift)
    batch, (height, width) = len(images), images.shape[-2:]

    def between(low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(batch, 1, 1, device=images.device)

    aspect = width / height
    y = ((2 * torch.arange(height, device=images.device) + 1) / height - 1)[:, None]
    x = (2 * torch.arange(width, device=images.device) + 1 - width) / height

    changed, source_x, source_y = images.flatten(1, -3), x, y
    if is_warped := strength and any(warps):
        # One draw for the three, so that many walks keep their sharp edges.
        draw = between(0, 1)
        turned, zoomed, shifted = (strength * (draw < chance) for chance in warps)
        angle, zoom = turned * between(-0.1, 0.1), 1 + zoomed * between(-0.06, 0.06)
        source_x = zoom * (x * angle.cos() - y * angle.sin()) + shifted * between(-0.06, 0.06)
        source_y = zoom * (x * angle.sin() + y * angle.cos()) + shifted * between(-0.03, 0.03)
    if settings.coats:
        torso = torch.sigmoid((y - SHOULDERS) * 25) * torch.sigmoid((between(0, 0.4) - y) * 25)
        cloth = torso * between(0.03, 0.1) * (between(0, 1) < COAT_CHANCE)
        source_x = source_x.sign() * (source_x.abs() - cloth).relu()
    if builds is not None:
        source_x, source_y = source_x * builds[:, 1], source_y + builds[:, 0]
    # On frames, grey edges would give a build away. Whole pixels, rounded at random, do not.
    stays_binary = images.ndim == 5 and not is_warped
    if source_x is not x:
        if stays_binary:
            source_x, source_y = (at + between(-0.98, 0.98) / height for at in (source_x, source_y))
        grid = torch.stack(torch.broadcast_tensors(source_x / aspect, source_y), 3)
        mode = "nearest" if stays_binary else "bilinear"
        changed = F.grid_sample(changed, grid, mode, align_corners=False)
    if settings.bags:
        across = (x - between(0.12, 0.28) * between(-1, 1).sign()) / between(0.1, 0.22)
        down = (y - between(-0.4, 0.3)) / between(0.12, 0.28)
        bag = (3 - 3 * torch.hypot(across, down)).clamp(0, 1) * (between(0, 1) < BAG_CHANCE)
        changed = torch.maximum(changed, (bag.round() if stays_binary else bag)[:, None])
    if strength and settings.erase:
        erased = (
            (between(0, 1) < settings.erase)
            & ((y - between(-1, 1)).abs() < strength * between(0.1, 0.35))
            & ((x - between(-aspect, aspect)).abs() < strength * between(0.1, 0.35))
        )
        changed = changed * ~erased[:, None]
    return changed.view_as(images)
