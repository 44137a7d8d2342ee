"""What a model file says about itself. Reading it needs no torch; docs/formats.md describes it."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError
from safetensors import SafetensorError, safe_open

from gait.errors import GaitError
from gait.names import UNKNOWN_DATA

METADATA_KEY = "multiview-gait model"
FORMAT_VERSION = 2
USER_ARCHITECTURE = "user"


class Network(BaseModel):
    """How to build a network: a built-in name, or `user` with the class's name."""

    architecture: str
    arguments: dict[str, Any] = {}
    user_class: str = ""


class Lineage(BaseModel):
    """One data set that shaped the weights.

    Subjects map to their walks' fingerprints, 16 digits each. Format 1 has one for each subject.
    """

    dataset: str
    simulated: bool
    digest: str
    trained: dict[str, str]
    selected: dict[str, str] = {}
    has_every_walk: bool = False


class Calibration(BaseModel):
    """`single` is the centre and spread of strangers' scores on the model's own cameras."""

    single: tuple[float, float]
    false_accept_rate: float
    people: int


class Step(BaseModel):
    """One finished curriculum step; `validation` maps views to rank-1 after it."""

    views: tuple[str, ...]
    kept_epoch: int
    still_improving: bool
    validation: dict[str, float]


class Card(BaseModel):
    version: int = FORMAT_VERSION
    model: str
    networks: dict[str, Network]
    inputs: Literal["gei", "clips", "frames", "frame"]
    height: int
    width: int
    clips: int = 0
    least_frames: int = 1
    distance: Literal["cosine", "euclidean"] = "cosine"
    parts: int = 1
    usual_distance: float = 1.0
    lineage: list[Lineage]
    seed: int
    settings: dict[str, Any]
    changes: list[str] = []
    training_seconds: float
    devices: list[str] = []
    parameters: int = 0
    steps: list[Step] = []
    curves: dict[str, list[tuple[int, float]]] = {}
    calibration: Calibration | None = None
    views: list[str] = []
    subjects: list[str] = []
    encoder_response: list[float] = []
    made_with: dict[str, str] = {}

    @property
    def simulated(self) -> bool:
        return any(data.simulated for data in self.lineage)

    @property
    def has_unknown_subjects(self) -> bool:
        return any(data.dataset == UNKNOWN_DATA for data in self.lineage)

    def devices_and(self, more: Iterable[str]) -> list[str]:
        return [*dict.fromkeys([*self.devices, *more])]

    def describe(self) -> dict[str, Any]:
        """For a person: without the lists of subjects and steps."""
        trained_on = [
            f"{data.dataset}{' (simulated)' * data.simulated}, "
            f"{len(data.trained) or 'unknown'} subjects"
            for data in self.lineage
        ]
        summary = {"kind": "model", "trained_on": trained_on, "simulated": self.simulated}
        return summary | self.model_dump(
            exclude={"lineage", "steps", "subjects", "settings", "encoder_response", "curves"}
        )


def read_metadata(path: Path, key: str, kind: str, version: int) -> dict[str, Any]:
    """The JSON that a safetensors file of ours holds under `key`, if this release can read it."""
    if not path.is_file():
        raise GaitError(f"{path} does not exist, or is not a file.")
    try:
        with safe_open(path, "numpy") as file:
            metadata = file.metadata() or {}
        if key not in metadata:
            raise GaitError(f"{path} is a safetensors file, but not a multiview-gait {kind}.")
        content: dict[str, Any] = json.loads(metadata[key])
        found = int(content["version"])
    except (SafetensorError, ValueError, KeyError, TypeError) as error:
        raise GaitError(f"{path} is cut off, damaged or not a {kind} file: {error}") from None
    if found > version:
        raise GaitError(
            f"{path} has the newer {kind} format {found}. Upgrade multiview-gait to read it."
        )
    return content


def read_card(path: Path) -> Card:
    try:
        return Card.model_validate(read_metadata(path, METADATA_KEY, "model", FORMAT_VERSION))
    except ValidationError as error:
        raise GaitError(f"{path} has a damaged description: {error.errors()[0]['msg']}.") from None
