"""Solving for the last linear layers, once the features are trained.

Training sees a few clips of a walk, so its layer learns to ignore whatever varies between clips.
Over a whole walk most of that averages out, and Fisher's discriminant makes use of it. Training
also keeps the parts apart, so none can use what the others see of a coat or a view.
"""

from collections.abc import Callable
from copy import deepcopy

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gait.models.clips import PART_SIZE, ClipsEncoder
from gait.models.damping import NUISANCES
from gait.training.device import Compute
from gait.training.inference import for_inference, infer

MOST_WALKS = 12_000
SHRINKAGE = 0.25
"""Of the scatter within subjects, when there are as many walks as features."""
TRAINED_LAYER_SUBJECTS = 10
"""The trained layer counts as much as a discriminant of this many subjects."""
LEAST_KEPT = 0.5
"""Of the strongest nuisance. A fixed share is safe however few the walks are."""


@torch.no_grad()
def solve_last_layers(
    network: ClipsEncoder,
    inputs: Callable[[np.ndarray], Tensor],
    labels: np.ndarray,
    compute: Compute,
) -> None:
    walks = np.sort(np.argsort(labels, kind="stable")[:MOST_WALKS])  # whole subjects, if too many
    people, ready = torch.from_numpy(labels[walks]), for_inference(deepcopy(network), compute)
    with compute.autocast():
        found = infer(lambda x: torch.cat(ready.features(x), 2), inputs, walks, torch.float16)
    both = torch.from_numpy(found).tensor_split([-PART_SIZE], 2)
    for part, centre, layer in zip(
        both[0].unbind(1), network.centre, network.part_weights, strict=True
    ):
        mean = part.float().mean(0)
        centre.copy_(mean)
        layer.copy_(refitted(part - mean, people, layer.cpu()))
    batches = zip(*(each.split(256) for each in both), strict=True)
    parts = [network.parts(*(each.to(network.centre) for each in some)).cpu() for some in batches]
    unit = F.normalize(torch.cat(parts), dim=2).flatten(1)
    network.damping.nuisances.copy_(nuisances(unit, people))


def _means(features: Tensor, labels: Tensor) -> Tensor:
    counts = labels.bincount()[:, None]
    return (
        features.new_zeros(len(counts), features.shape[1]).index_add_(0, labels, features) / counts
    )


def nuisances(embeddings: Tensor, labels: Tensor) -> Tensor:
    """N [size, NUISANCES], for which x - x N N' damps what varies most between a person's walks."""
    within = embeddings - _means(embeddings, labels)[labels]
    _, spreads, axes = torch.svd_lowrank(within, min(NUISANCES, *within.shape), niter=4)
    # The least is for copies of one walk, whose scatter is rounding alone.
    strengths = (spreads / spreads[0].clamp(min=1e-3 * embeddings.norm() + 1e-12)) ** 2
    kept = (1 + (LEAST_KEPT**-2 - 1) * strengths).rsqrt()
    return F.pad(axes * (1 - kept).sqrt(), (0, NUISANCES - len(kept)))


def refitted(features: Tensor, labels: Tensor, trained: Tensor) -> Tensor:
    """A layer like `trained` [width, size], for centred `features` [walks, width]."""
    (walks, width), size, means = features.shape, trained.shape[1], _means(features, labels)
    within = (features - means[labels]).T.cov(correction=0)
    shrinkage = SHRINKAGE * width / (walks - len(means))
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

    weight = (TRAINED_LAYER_SUBJECTS / len(means)) ** 0.5
    both = torch.cat([scaled(fisher), weight * scaled(trained)], 1)
    principal = torch.linalg.eigh((features @ both).T.cov()).eigenvectors[:, -size:]
    # As large as before, so that the same learning rate suits it in fine-tuning.
    layer: Tensor = both @ principal
    return layer * (trained.norm() / layer.norm().clamp(min=1e-12))
