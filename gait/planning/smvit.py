"""SMViT's jobs: pretraining, view factors, and a classifier for each view."""

from pathlib import Path
from typing import Any

from gait.data.frame_splits import HELD_OUT_WALKS
from gait.errors import some
from gait.planning.calls import call
from gait.planning.datasets import Dataset
from gait.planning.run import Run, Wildcards
from gait.settings import SmvitTraining
from gait.training import curricula


class Smvit:
    """A variant is `smvit_base`, `smvit_t` or `smvit_t_no_factor`. All share the 90° model."""

    def __init__(self, run: Run) -> None:
        self._run, self._settings = run, run.config.smvit
        self.dataset = run.datasets.get("casia_b")
        if self.dataset:
            self.dataset.require_views(self._settings.views, "smvit.views")

    @property
    def lacks(self) -> str:
        if self.dataset is None:
            return "needs casia_b"
        if not self.dataset.has_frames:
            return "needs silhouette frames, and casia_b holds only GEIs"
        walks = {*self.dataset.survey.walk_names}
        if "walk_split" in self._settings.splits and not walks & {*HELD_OUT_WALKS}:
            return (
                f"needs one of the walks {some(HELD_OUT_WALKS)}, or smvit='{{splits: frame_split}}'"
            )
        return ""

    @property
    def data(self) -> Dataset:
        assert self.dataset
        return self.dataset

    @property
    def reference(self) -> str:
        return curricula.start_view(self.data.survey.views)

    @property
    def views(self) -> list[str]:
        """Those chosen, and always the reference view, from which the chains start."""
        chosen = {*(self._settings.views or self.data.survey.views), self.reference}
        return [view for view in self.data.survey.views if view in chosen]

    @property
    def variants(self) -> list[str]:
        return ["smvit_base", "smvit_t", *["smvit_t_no_factor"] * self._settings.ablation]

    def _folder(self, repeat: str) -> Path:
        return self._run.root / "checkpoints" / f"smvit{repeat}"

    def _sampling(self, split: str) -> dict[str, Any]:
        on_casia_c = split == "casia_c"
        return {
            "split": None if on_casia_c else split,
            "frames_per_walk": self._settings.frames_per_walk,
            "tuning": self._run.tuning and not on_casia_c,
        }

    def _training(self, split: str, repeat: str) -> dict[str, Any]:
        settings = self._settings.model_dump(include=set(SmvitTraining.model_fields))
        arguments = self._run.training(repeat, "smvit")
        if "casia_c" not in self._run.datasets:
            arguments["changes"].append(f"pretrained on {self.reference}° frames, not on CASIA-C")
        return arguments | {"sampling": self._sampling(split), "settings": settings}

    def store(self, _: Wildcards) -> Path:
        return self._run.store(self.data)

    def pretraining_store(self, wildcards: Wildcards) -> Path:
        on_casia_c = wildcards.origin == "casia_c"
        return self._run.store(self._run.datasets["casia_c"] if on_casia_c else self.data)

    def pretrain_call(self, wildcards: Wildcards) -> str:
        arguments = self._training(wildcards.origin, wildcards.repeat)
        del arguments["changes"]
        view = "90" if wildcards.origin == "casia_c" else self.reference
        return call("smvit:pretrain", view=view, **arguments)

    def _split(self, wildcards: Wildcards) -> str:
        """The model file comes from the first split."""
        return getattr(wildcards, "split", self._settings.splits[0])

    def extractor(self, wildcards: Wildcards) -> Path:
        origin = "casia_c" if "casia_c" in self._run.datasets else self._split(wildcards)
        return self._folder(wildcards.repeat) / f"extractor-{origin}.safetensors"

    def factors(self, wildcards: Wildcards) -> Path:
        return self._folder(wildcards.repeat) / self._split(wildcards) / "factors.safetensors"

    def factors_call(self, wildcards: Wildcards) -> str:
        sampling = self._sampling(wildcards.split)
        return call(
            "smvit:view_factors", views=self.views, reference=self.reference, sampling=sampling
        )

    def _checkpoint(self, wildcards: Wildcards, variant: str, view: str) -> Path:
        variant = "smvit_base" if view == self.reference else variant
        folder = self._folder(wildcards.repeat) / self._split(wildcards) / variant
        return folder / f"{view:0>3}.safetensors"

    def neighbour(self, wildcards: Wildcards) -> Path | list[Path]:
        """The checkpoint one view nearer the reference; Base starts afresh."""
        if wildcards.variant == "smvit_base":
            return []
        at = self.views.index(str(int(wildcards.view)))
        inward = 1 if at < self.views.index(self.reference) else -1
        return self._checkpoint(wildcards, wildcards.variant, self.views[at + inward])

    def view_call(self, wildcards: Wildcards) -> str:
        return call(
            "smvit:train_view",
            view=str(int(wildcards.view)),
            convert=wildcards.variant != "smvit_t_no_factor",
            **self._training(wildcards.split, wildcards.repeat),
        )

    def checkpoints(self, wildcards: Wildcards) -> list[Path]:
        variant = getattr(wildcards, "variant", "smvit_t")
        return [self._checkpoint(wildcards, variant, view) for view in self.views]

    def outcomes(self, wildcards: Wildcards) -> list[Path]:
        return [path.with_suffix(".json") for path in self.checkpoints(wildcards)]

    def score_call(self, wildcards: Wildcards) -> str:
        sampling = self._sampling(wildcards.split)
        return call("smvit_score:score_variant", model=wildcards.variant, sampling=sampling)

    def pixels_call(self, wildcards: Wildcards) -> str:
        sampling = self._sampling(wildcards.split)
        return call("smvit_score:score_pixels", views=self.views, sampling=sampling)

    def scores(self) -> list[Path]:
        folder, splits = self._run.root / "scores", self._settings.splits
        return [folder / "pixels" / f"{split}.csv" for split in splits] + [
            folder / variant / f"{split}{repeat}.csv"
            for variant in self.variants
            for split in splits
            for repeat in self._run.repeats
        ]
