"""A trained embedding model, ready for use."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike

from gait.errors import GaitError
from gait.evaluation.matching import all_scores
from gait.models.card import Card, read_card
from gait.models.embedder import Embedder
from gait.models.model_file import load_networks
from gait.progress import log
from gait.recognition.walks import Walk, read_array, read_walk
from gait.stages.embedding_file import measure_of
from gait.training import direction
from gait.training.device import choose_compute
from gait.training.inference import for_inference, infer
from gait.training.inputs import Inputs, Walks, feeding_of, inputs_of

PathLike = str | os.PathLike[str]
WalkLike = PathLike | Walk | ArrayLike


@dataclass(frozen=True)
class Verification:
    """Without a threshold there is no verdict, and `same` is None."""

    same: bool | None
    score: float
    threshold: float | None


def load_model(path: PathLike, encoder: str | None = None) -> "Model":
    """`encoder`, as `my_file.py:MyNet`, names the code of a model that uses the user's own."""
    card = read_card(Path(path))
    if "encoder" not in card.networks:
        use = ": use `gait classify`" if card.model == "smvit" else ""
        raise GaitError(
            f"{path} is the wrong kind of model: {card.model}, which does not embed walks{use}. "
            "Use any other file from a run's models folder."
        )
    networks, card = load_networks(Path(path), encoder)
    return Model(Embedder(networks["encoder"], networks.get("re_embedder"), card.distance), card)


def warn_if_simulated(card: Card, inputs_are_simulated: bool) -> None:
    if card.lineage[-1].simulated and not inputs_are_simulated:
        log.warning(
            "Warning: this model was trained on simulated walkers, and its answers on real people "
            "mean little. Train on real data first."
        )


class Model:
    """Under the cosine, embeddings have unit length and their dot product is the score."""

    def __init__(self, network: Embedder, card: Card) -> None:
        weights = hashlib.sha256()
        for _, tensor in sorted(network.state_dict().items()):
            weights.update(tensor.reshape(-1).view(torch.uint8).numpy())
        self.card = card
        self.digest = weights.hexdigest()[:16]
        self._compute = choose_compute("fp32")
        self.network = for_inference(network, self._compute)
        self.measure = measure_of(card)
        self._warned = False

    def read(self, walk: WalkLike) -> Walk:
        """Read and align a walk at this model's size."""
        if isinstance(walk, str | os.PathLike):
            return read_walk(Path(walk), self.card.height)
        return walk if isinstance(walk, Walk) else read_array(walk, self.card.height)

    def _inputs(self, walks: Sequence[WalkLike]) -> Inputs:
        if not walks:
            raise GaitError("Give at least one walk.")
        read, card = [self.read(walk) for walk in walks], self.card
        if not (self._warned or all(walk.simulated for walk in read)):
            self._warned = True
            warn_if_simulated(card, False)
        for walk in read:
            if card.inputs != "gei" and walk.frames is None:
                raise GaitError(f"{walk.name} is a GEI, but {card.model} needs silhouette frames.")
        # Sorted, so that even the rounding is the same in any order.
        read.sort(key=lambda walk: walk.gei.tobytes())
        frames = [walk.frames for walk in read if walk.frames is not None]
        walks_read = Walks.listed([walk.gei for walk in read], frames)
        return inputs_of(walks_read, feeding_of(card), self._compute)

    def inputs(self, walk: WalkLike) -> np.ndarray:
        """What the network takes for one walk: [1, H, W] or [count, C, H, W], in 0..1."""
        return self._inputs([walk])(np.array([0]))[0].cpu().numpy()

    @torch.no_grad()
    def _fuse(self, embeddings: np.ndarray) -> np.ndarray:
        fused: np.ndarray = self.network.fuse(self._compute.send(embeddings)).cpu().numpy()
        return fused

    def embed(self, *walks: WalkLike) -> np.ndarray:
        """One embedding [size] for these walks of one person as they are, fused in any order."""
        each = infer(self.network.encode, self._inputs(walks), np.arange(len(walks)))
        return self._fuse(each[None])[0]

    def embed_each(self, walks: Iterable[WalkLike]) -> np.ndarray:
        """[walks, size]."""
        return np.stack([self.embed(walk) for walk in walks])

    @cached_property
    def _leftward(self) -> np.ndarray:
        return direction.leftward(self.network.encode, self.card, self._compute)

    def embed_both_ways(self, *walks: WalkLike) -> np.ndarray:
        """[2, size]: the walks fused with all facing left, and with all facing right."""
        left, right = direction.both_ways(self.network.encode, self._inputs(walks), len(walks))
        direction.face_left(left, right, self._leftward)
        return self._fuse(np.stack([left, right]))

    def verify(
        self, first: WalkLike, second: WalkLike, threshold: float | None = None
    ) -> Verification:
        """The score of two walks, and with a `threshold` whether they are of one person."""
        return self.judge(self.embed_both_ways(first), self.embed_both_ways(second), threshold)

    def score(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """[first, second] of scores from -1 to 1, for embeddings [count, size] or [size]."""
        return all_scores(self.measure, *(np.atleast_2d(each) for each in (first, second)))

    def judge(self, first: np.ndarray, second: np.ndarray, threshold: float | None) -> Verification:
        """Of two walks embedded both ways. Each is searched for with the other as its gallery."""
        require_score(threshold)
        scores = self.score(first, second)
        score = float(max(scores[0].max(), scores[1, 0]))
        return Verification(None if threshold is None else score > threshold, score, threshold)


def require_score(threshold: float | None) -> None:
    if threshold is not None and not -1 <= threshold <= 1:
        raise GaitError(f"A threshold is a score from -1 to 1, such as 0.8, not {threshold:g}.")
