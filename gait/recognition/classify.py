"""Naming the subject of single frames with SMViT."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gait.errors import GaitError, some
from gait.models.card import read_card
from gait.models.model_file import load_networks
from gait.names import view_label
from gait.recognition.model import warn_if_simulated
from gait.recognition.walks import read_frame
from gait.training.device import choose_compute
from gait.training.inference import for_inference, infer
from gait.training.inputs import unpack_frames


@dataclass(frozen=True)
class Classification:
    frame: str
    subject: str
    probability: float


def classify(model: Path, frames: Sequence[Path], view: str) -> list[Classification]:
    """SMViT is closed-set: the answer is always one of the subjects it was trained on."""
    card, view = read_card(model), view_label(view.removesuffix("°"))
    if card.model != "smvit":
        raise GaitError(
            f"{model} is the wrong kind of model: {card.model}. Classifying frames needs "
            "models/smvit.safetensors; for this one use `gait identify`."
        )
    if view not in card.views:
        raise GaitError(f"{model} has no view {view}. Its views are {some(card.views)}.")
    read = [read_frame(frame, card.height) for frame in frames]
    warn_if_simulated(card, all(frame.simulated for frame in read))
    packed = np.concatenate([frame.frames for frame in read if frame.frames is not None])
    compute = choose_compute("fp32")
    network = for_inference(load_networks(model)[0]["smvit"], compute)
    probabilities = infer(
        lambda images: network(images, card.views.index(view)).softmax(1),
        lambda rows: unpack_frames(compute.send(packed[rows]))[:, None],
        np.arange(len(packed)),
    )
    return [
        Classification(frame.name, card.subjects[row.argmax()], float(row.max()))
        for frame, row in zip(read, probabilities, strict=True)
    ]
