"""The baselines: textbook PyTorch on our networks, at the same batch size and on the same data.

That is fp32, a DataLoader over PNG files, separate passes for anchor, positive and negative, and
`loss.item()` after each step. Each function returns samples through the network a second.
"""

import math
import time
from itertools import islice

import numpy as np
import torch
import torch.nn.functional as F
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset, RandomSampler, TensorDataset

from benchmarks.measuring import seconds
from gait.data.frame_splits import HELD_OUT_SHARE
from gait.models import (
    convolutions,
    gaitbase,
    gaitpart,
    layers,
    mobilevit,
    parts,
    smvit,
    transformer,
    winograd,
)
from gait.models.card import Network
from gait.models.cnn import GaitCnn
from gait.models.model_file import build
from gait.models.re_embedder import ReEmbedder
from gait.recipes import ENCODERS

BATCH = 128
ON_GPU = torch.cuda.is_available()
DEVICE = "cuda" if ON_GPU else "cpu"
WARM_UP = 3
WALKS, FRAMES = 32 if ON_GPU else 4, 30


class Pictures(Dataset):
    def __init__(self, folder):
        self.paths = sorted(folder.glob("*.png"))

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, number):
        return torch.from_numpy(np.asarray(Image.open(self.paths[number]), np.float32) / 255)[None]


def _stock(network):
    """The same network from PyTorch's own layers."""
    stock = {convolutions.Conv7: nn.Conv2d, mobilevit.HalvingDepthwise: nn.Conv2d}
    stock |= {layers.Dropout: nn.Dropout, layers.Linear: nn.Linear}
    winograd.LEAST_BATCH = math.inf
    transformer.attend = F.scaled_dot_product_attention
    for layer in network.modules():
        if isinstance(layer, smvit.MeanOfMap):
            layer.forward = nn.AdaptiveAvgPool2d(1).forward
        layer.__class__ = stock.get(type(layer), type(layer))
    return network.to(DEVICE)


def _rate(dataset, batches, work):
    sampler = RandomSampler(dataset, True, (batches + WARM_UP) * BATCH)
    loader = iter(DataLoader(dataset, BATCH, sampler=sampler, num_workers=4 * ON_GPU))

    def go(count):
        for batch in islice(loader, count):
            work((batch[0] if isinstance(batch, list) else batch).to(DEVICE))

    go(WARM_UP)
    started = time.perf_counter()
    go(batches)
    return batches * BATCH / (time.perf_counter() - started)


def _training(network, loss_of):
    optimiser = torch.optim.Adam(network.parameters(), 1e-4)

    def step(batch):
        loss = loss_of(batch)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        loss.item()

    return step


def _triplets(network):
    def loss_of(batch):
        anchor, positive, negative = (network(part)[: BATCH // 3] for part in batch.chunk(3))
        gap = F.cosine_similarity(anchor, negative) - F.cosine_similarity(anchor, positive)
        return F.relu(gap + 0.2).mean()

    return _training(network, loss_of)


def stage1(pictures, batches):
    dataset = Pictures(pictures)
    return _rate(dataset, batches, _triplets(_stock(GaitCnn(*dataset[0].shape[1:]))))


def stage2(batches):
    network = _stock(ReEmbedder(128, 12, 8, 512, 0.5))
    return _rate(TensorDataset(torch.randn(1000, 4, 128)), batches, _triplets(network))


def smvit_view(pictures, batches, subjects):
    extractor, network = _stock(smvit.extractor()).eval(), _stock(smvit.classifier(subjects))
    labels = torch.randint(subjects, (BATCH,), device=DEVICE)

    def loss_of(frames):
        with torch.no_grad():
            features = extractor(frames)
        return F.cross_entropy(network(features), labels)

    @torch.no_grad()
    def validate(frames):
        (network.eval()(extractor(frames)).argmax(1) == labels).sum().item()

    dataset = Pictures(pictures)
    training = _rate(dataset, batches, _training(network, loss_of))
    held_out_each = HELD_OUT_SHARE / (1 - HELD_OUT_SHARE)
    return 1 / (1 / training + held_out_each / _rate(dataset, batches, validate))


def baseline(name, batches):
    """Frames a second, with the walks already in memory and the triplet loss alone."""
    recipe = ENCODERS[name]
    arguments = recipe.arguments(recipe.sections[name](), 64, 44)
    network = _stock(build(Network(architecture=name, arguments=arguments)))
    gaitbase.frame_maps = gaitpart.frame_maps = lambda backbone, walks: backbone(
        walks.flatten(0, 1)
    )
    gaitbase.max_over_frames = lambda maps, frames: maps.unflatten(0, (-1, frames)).max(1).values
    parts.Shortcut.forward = lambda layer, maps: F.conv2d(maps, layer.weight, stride=layer.step)
    gaitpart.FocalConv.forward = lambda layer, maps: torch.cat(
        [F.conv2d(strip, layer.weight, padding=1) for strip in maps.chunk(layer.strips, 2)], 2
    )
    walks = (torch.rand(WALKS, FRAMES, 1, 64, 44) > 0.7).float()

    def loss_of(walks):
        anchor, positive = network(walks.to(DEVICE)).reshape(2, WALKS // 2, -1)
        return F.triplet_margin_loss(anchor, positive, positive.roll(1, 0), 0.2)

    step = _training(network, loss_of)
    step(walks)
    return batches * WALKS * FRAMES / seconds(lambda: [step(walks) for _ in range(batches)])


@torch.no_grad()
def extraction(pictures, batches):
    dataset = Pictures(pictures)
    network = _stock(GaitCnn(*dataset[0].shape[1:])).eval()
    return _rate(dataset, batches, lambda geis: F.normalize(network(geis)).cpu())
