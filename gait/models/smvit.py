"""SMViT (Yang, Yun, Li and Cheng, 2023): who is in one aligned 64x64 silhouette frame."""

import torch
from torch import Tensor, nn

from gait.models.mobilevit import MobileVitBlock, conv_block, mobile_block

FRAME_SIZE = 64
FEATURE_SHAPE = (48, 16, 16)
POOLED = 512


class CmBlock(nn.Module):
    """A convolution path beside a MobileViT path, fused by a 1x1 convolution; halves the map."""

    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.convolution = conv_block(before, after, 3, stride=2)
        self.mobile_vit = nn.Sequential(mobile_block(before, before), MobileVitBlock(before, 32, 1))
        self.fuse = conv_block(after + before, after, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return self.fuse(torch.cat([self.convolution(maps), self.mobile_vit(maps)], 1))


class MeanOfMap(nn.Module):
    """Unlike a pooling layer's, its gradient is channels-last."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).mean((1, 2))


def extractor() -> nn.Module:
    """Frames [batch, 1, 64, 64] to features. Both Siamese branches are this one network.

    It is shallow and wide because it is frozen: what it discards no classifier gets back.
    """
    return nn.Sequential(conv_block(1, 16, 3, stride=2), CmBlock(16, FEATURE_SHAPE[0]))


def classifier(subjects: int) -> nn.Module:
    """Features to logits [batch, subjects]."""
    return nn.Sequential(
        mobile_block(FEATURE_SHAPE[0], 96),
        MobileVitBlock(96, 64, 1),
        mobile_block(96, 192),
        MobileVitBlock(192, 96, 1),
        conv_block(192, POOLED, 1),
        MeanOfMap(),
        nn.Flatten(),
        nn.Dropout(0.3),
        nn.Linear(POOLED, subjects),
    )


def view_factor(reference_mean: Tensor, view_mean: Tensor) -> Tensor:
    """The PFC block: the offset that moves a view's mean feature onto the reference view's."""
    # Equations 6 and 7 as printed subtract the other way round, which doubles the gap.
    return reference_mean - view_mean


def convert_view(features: Tensor, factor: Tensor) -> Tensor:
    """The IT block: features [batch, C, H, W] as they would be from the reference view."""
    return features + factor.to(features.dtype)


class Smvit(nn.Module):
    """The frozen extractor with one factor and one classifier for each view."""

    factors: Tensor

    def __init__(self, views: int, subjects: int) -> None:
        super().__init__()
        self.extractor = extractor()
        self.classifiers = nn.ModuleList(classifier(subjects) for _ in range(views))
        self.register_buffer("factors", torch.zeros(views, *FEATURE_SHAPE))

    def forward(self, frames: Tensor, view: int) -> Tensor:
        """Logits for frames of the `view`-th view."""
        return self.classifiers[view](convert_view(self.extractor(frames), self.factors[view]))
