"""A trained embedding model, ready for use."""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from gait.errors import GaitError
from gait.evaluation import open_set
from gait.models.card import Calibration, Card, read_card
from gait.models.embedder import Embedder
from gait.models.model_file import load_networks
from gait.progress import log
from gait.recognition.walks import Walk, read_walk
from gait.training.device import choose_compute
from gait.training.inference import for_inference
from gait.training.inputs import ClipInputs, GeiInputs, Inputs

PathLike = str | os.PathLike[str]
WalkLike = PathLike | Walk


@dataclass(frozen=True)
class Verification:
    same: bool
    score: float
    threshold: float


def load_model(path: PathLike, encoder: str | None = None) -> "Model":
    """`encoder`, as `my_file.py:MyNet`, names the code of a model that uses the user's own."""
    card = read_card(Path(path))
    if "encoder" not in card.networks:
        use = ": use `gait classify`" if card.model == "smvit" else ""
        raise GaitError(
            f"{path} is the wrong kind of model: {card.model}, which does not embed walks{use}. "
            "Use two_stage, parts_gei, parts_clips or encoder from a run's models folder."
        )
    networks, card = load_networks(Path(path), encoder)
    return Model(Embedder(networks["encoder"], networks.get("re_embedder")), card)


def warn_if_simulated(card: Card, inputs_are_simulated: bool) -> None:
    if card.lineage[-1].simulated and not inputs_are_simulated:
        log.warning(
            "Warning: this model was trained on simulated walkers, and its answers on real people "
            "mean little. Train on real data first."
        )


class Model:
    """Embeddings have unit length, so their dot product is the score."""

    def __init__(self, network: Embedder, card: Card) -> None:
        weights = hashlib.sha256()
        for _, tensor in sorted(network.state_dict().items()):
            weights.update(tensor.reshape(-1).view(torch.uint8).numpy())
        self.card = card
        self.digest = weights.hexdigest()[:16]
        self._compute = choose_compute("fp32")
        self.network = for_inference(network, self._compute)
        self._warned = False

    def read(self, walk: WalkLike) -> Walk:
        """Read and align a walk at this model's size."""
        return walk if isinstance(walk, Walk) else read_walk(Path(walk), self.card.height)

    def inputs(self, walk: WalkLike) -> np.ndarray:
        """What the network takes for one walk: [1, H, W], or [clips, 3, H, W], in 0..1."""
        walk, card = self.read(walk), self.card
        if not (self._warned or walk.simulated):
            self._warned = True
            warn_if_simulated(card, False)
        served: Inputs
        if card.inputs == "gei":
            served = GeiInputs(walk.gei[None].copy(), self._compute)
        elif walk.frames is None:
            raise GaitError(f"{walk.name} is a GEI, but {card.model} needs silhouette frames.")
        else:
            counts = np.array([len(walk.frames)])
            served = ClipInputs(walk.frames, counts, card.clips, card.width, self._compute)
        return served(np.array([0]))[0].cpu().numpy()

    def embed(self, *walks: WalkLike) -> np.ndarray:
        """One embedding [size] for these walks of one person, fused in any order."""
        if not walks:
            raise GaitError("Give at least one walk.")
        # Sorted, so that even the rounding is the same in any order.
        inputs = sorted(map(self.inputs, walks), key=lambda walk: walk.tobytes())
        stacked = np.stack(inputs)
        with torch.no_grad():
            fused: np.ndarray = self.network(self._compute.send(stacked[None]))[0].cpu().numpy()
        return fused

    def embed_each(self, walks: Iterable[WalkLike]) -> np.ndarray:
        """[walks, size]."""
        return np.stack([self.embed(walk) for walk in walks])

    def threshold(
        self, people: int, walks: int = 1, calibration: Calibration | None = None
    ) -> float:
        """What a probe of `walks` walks must beat in a gallery of `people`."""
        calibration = calibration or self.card.calibration
        if calibration is None:
            raise GaitError(
                "This model has no threshold for strangers, as too few subjects were held out of "
                "its training. Enrol your people, then run `gait calibrate`."
            )
        tail = calibration.single if walks == 1 else calibration.fused
        return open_set.threshold(tail, calibration.false_accept_rate, people)

    def verify(self, first: WalkLike, second: WalkLike) -> Verification:
        """Whether two walks are of one person."""
        score, threshold = float(self.embed(first) @ self.embed(second)), self.threshold(1)
        return Verification(score > threshold, score, threshold)
