"""Solving for each part's linear layer, once the features are trained.

Training sees a few clips of a walk, so its layer learns to ignore whatever varies between clips.
Over a whole walk most of that averages out, and Fisher's discriminant makes use of it.
"""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from gait.models.clips import ClipsEncoder
from gait.training.device import Compute
from gait.training.inference import for_inference, infer

MOST_WALKS = 12_000
SHRINKAGE = 0.25
"""Of the scatter within subjects, when there are as many walks as features."""
TRAINED_LAYER_SUBJECTS = 10
"""The trained layer counts as much as a discriminant of this many subjects."""


@torch.no_grad()
def refit_parts(
    network: ClipsEncoder,
    inputs: Callable[[np.ndarray], Tensor],
    labels: np.ndarray,
    compute: Compute,
) -> None:
    walks = np.sort(np.argsort(labels, kind="stable")[:MOST_WALKS])  # whole subjects, if too many
    with compute.autocast():
        found = infer(
            for_inference(deepcopy(network), compute).features, inputs, walks, torch.float16
        )
    parts = zip(
        torch.from_numpy(found).unbind(1), network.centre, network.part_weights, strict=True
    )
    for part, centre, layer in parts:
        mean = part.float().mean(0)
        centre.copy_(mean)
        layer.copy_(refitted(part - mean, torch.from_numpy(labels[walks]), layer.cpu()))


def refitted(features: Tensor, labels: Tensor, trained: Tensor) -> Tensor:
    """A layer like `trained` [width, size], for centred `features` [walks, width]."""
    (walks, width), size = features.shape, trained.shape[1]
    counts = labels.bincount()[:, None]
    means = features.new_zeros(len(counts), width).index_add_(0, labels, features) / counts
    within = (features - means[labels]).T.cov(correction=0)
    shrinkage = SHRINKAGE * width / (walks - len(counts))
    # Copies of one walk have no scatter at all.
    usual = within.diagonal().mean() + 1e-4 * features.square().mean() + 1e-12
    root = torch.linalg.cholesky(within.double() + shrinkage * usual * torch.eye(width))
    white = torch.linalg.solve_triangular(root, means.T.double(), upper=False) / len(means) ** 0.5
    axes, spreads, _ = torch.linalg.svd(white, full_matrices=False)
    # Along each axis, the share of the variation that lies between subjects.
    axes = (axes * spreads / (1 + spreads**2).sqrt())[:, :size]
    fisher = torch.linalg.solve_triangular(root.T, axes, upper=True).float()

    def scaled(layer: Tensor) -> Tensor:
        return layer / (features @ layer).norm().clamp(min=1e-12)

    weight = (TRAINED_LAYER_SUBJECTS / len(counts)) ** 0.5
    both = torch.cat([scaled(fisher), weight * scaled(trained)], 1)
    principal = torch.linalg.eigh((features @ both).T.cov()).eigenvectors[:, -size:]
    # As large as before, so that the same learning rate suits it in fine-tuning.
    layer: Tensor = both @ principal
    return layer * (trained.norm() / layer.norm().clamp(min=1e-12))
