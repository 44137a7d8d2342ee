"""What all parts of a plan share: the config, the data, and where files go."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from gait import budgets
from gait.config import Config
from gait.data.splits import split_subjects
from gait.errors import GaitError, some
from gait.evaluation.protocols import GALLERY_WALKS
from gait.models.card import Card, read_card
from gait.names import DATASET_TITLES
from gait.planning.calls import call
from gait.planning.datasets import Dataset


class Wildcards(Protocol):
    def __getattr__(self, name: str) -> str: ...


@dataclass(frozen=True)
class Run:
    config: Config
    root: Path
    datasets: dict[str, Dataset]

    @property
    def repeats(self) -> list[str]:
        """What each seed adds to a file's name; the first adds nothing."""
        return ["", *(f"-seed{seed}" for seed in self.config.seeds[1:])]

    def seed(self, repeat: str) -> int:
        return int(repeat.removeprefix("-seed")) if repeat else self.config.seeds[0]

    @property
    def tuning(self) -> bool:
        return self.config.score_on == "validation"

    @property
    def roles(self) -> dict[str, Any]:
        return {"split": self.config.split, "tuning": self.tuning}

    def training(self, repeat: str, section: str) -> dict[str, Any]:
        """The arguments that every training stage takes."""
        changes = getattr(self.config, section).changes_from(getattr(self._usual, section), section)
        # These choose what runs, and change no network.
        changes = [
            c for c in changes if not c.startswith(("smvit.views", "smvit.splits", "smvit.abl"))
        ]
        return {"seed": self.seed(repeat), "precision": self.config.precision, "changes": changes}

    @cached_property
    def _usual(self) -> Config:
        return self.config.usual()

    def training_set(self, family: str) -> Dataset | None:
        return self.datasets.get(self.config.training_set(family) or "")

    @cached_property
    def initial_card(self) -> Card | None:
        return (
            read_card(Path(self.config.init_from).expanduser()) if self.config.init_from else None
        )

    def initial_model(self, model: str) -> list[Path]:
        """The file in `init_from`, if it holds this model."""
        if self.initial_card and self.config.init_from and self.initial_card.model == model:
            return [Path(self.config.init_from).expanduser()]
        return []

    def height(self, model: str, dataset: Dataset) -> int:
        """The height at which `model` trains on `dataset`."""
        return (
            self.initial_card.height
            if self.initial_card and self.initial_model(model)
            else dataset.height
        )

    def store(self, dataset: Dataset, height: int | None = None) -> Path:
        resized = "" if height in (None, dataset.height) else f"-{height}"
        return self.root / "data" / f"{dataset.name}{resized}.h5"

    def simulation_call(self, wildcards: Wildcards) -> str:
        name = wildcards.dataset
        subjects, frames = budgets.DEMO_SUBJECTS[name], budgets.DEMO_FRAMES
        return call("simulate:simulate", dataset=name, subjects=subjects, frames=frames)

    def simulated_source(self, wildcards: Wildcards) -> list[Path]:
        return [self.datasets[wildcards.dataset].source] if self.config.is_demo else []

    def preprocess_call(self, wildcards: Wildcards) -> str:
        dataset = self.datasets[wildcards.dataset]
        return call(
            "preprocess:preprocess",
            dataset.listing,
            dataset=dataset.name,
            layout=self.config.layout if dataset.name == "own" else None,
            height=int(wildcards.resized[1:]) if wildcards.resized else dataset.height,
            keep_frames=dataset.keeps_frames,
            most_bad_share=self.config.data.most_bad_share,
        )

    def require_enough(self, dataset: Dataset) -> None:
        """Stop before training if the split or the protocols cannot be made of this data."""
        walks, names = dataset.survey.walks, dataset.survey.walk_names
        if dataset.name == "own" and (unknown := set(self.config.split.own_gallery) - set(names)):
            raise GaitError(
                f"split.own_gallery names the walk {some(unknown)}, but the walks are "
                f"{some(names)}. Put a name such as '01' in quotes."
            )
        gallery = {*GALLERY_WALKS.get(dataset.name, self.config.split.own_gallery)}
        if gallery and (not gallery & {*names} or gallery >= {*names}):
            raise GaitError(
                f"{DATASET_TITLES[dataset.name]} has too few walks: {some(names)}. Scoring needs "
                f"one of the gallery's ({some(sorted(gallery))}), and another as the probe."
            )
        split = split_subjects(dataset.name, dataset.survey.subjects, self.config.split.oumvlp)
        for part in ("train", "validation", "test"):
            if sum(walks[subject] > 1 for subject in getattr(split, part)) < 2:
                raise GaitError(
                    f"{DATASET_TITLES[dataset.name]} has too few walks: only "
                    f"{sum(count > 1 for count in walks.values())} of {len(walks)} subjects have "
                    f"two or more, and the {part} subjects need two such. Check that {{walk}} in "
                    "the layout tells a subject's walks apart."
                )
