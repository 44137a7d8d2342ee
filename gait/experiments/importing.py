"""An OpenGait checkpoint as a model file."""

from pathlib import Path

import torch

from gait.data.alignment import network_width
from gait.errors import GaitError
from gait.files import file_digest
from gait.models.card import Card, Lineage
from gait.models.model_file import save_networks
from gait.models.opengait import HEIGHT, read_checkpoint
from gait.names import UNKNOWN_DATA
from gait.training.device import Compute
from gait.training.traits import with_traits


def import_checkpoint(checkpoint: Path, out: Path) -> Card:
    if out.exists():
        raise GaitError(f"{out} exists already, and a gallery may need it. Choose another name.")
    network, design = read_checkpoint(checkpoint)
    if not all(weight.isfinite().all() for weight in network.state_dict().values()):
        raise GaitError(f"{checkpoint} has weights that are not finite: its training diverged.")
    origin = Lineage(
        dataset=UNKNOWN_DATA, simulated=False, digest=file_digest(checkpoint), trained={}
    )
    card = Card(
        model=design.architecture,
        networks={"encoder": design},
        inputs="frames",
        height=HEIGHT,
        width=network_width(HEIGHT),
        distance="euclidean",
        lineage=[origin],
        seed=0,
        settings={},
        training_seconds=0,
    )
    card = with_traits(card, network, Compute(torch.device("cpu"), torch.float32))
    save_networks(out, {"encoder": network}, card)
    return card
