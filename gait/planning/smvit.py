"""SMViT's views, variants and frames."""

from typing import Any

from gait.config.settings import SmvitTraining
from gait.data.frame_splits import HELD_OUT_WALKS
from gait.errors import some
from gait.planning.run import Run
from gait.planning.sources import Source
from gait.training import curricula

# These choose what runs, and change no network.
_CHOICES = ("smvit.views", "smvit.splits", "smvit.variants", "smvit.ablation")


class Smvit:
    """All variants share the model of the reference view, from which T moves outward."""

    def __init__(self, run: Run) -> None:
        self._run, self.settings = run, run.config.smvit
        self.variants = [f"smvit_{name}" for name in sorted({*self.settings.variants})]
        self.packaged = self.variants[-1]
        self.variants += ["smvit_t_no_factor"] if self.settings.ablation else []
        self.training = self.settings.only(SmvitTraining)
        self.pretraining = self.training | {"epochs": self.settings.pretrain_epochs}
        self.views: list[str] = []
        if "casia_b" in run.sources:
            self.source = run.sources["casia_b"]
            self.source.require_views(self.settings.views, "smvit.views")
            self.reference = curricula.start_view(self.source.survey.views)
            chosen = {*(self.settings.views or self.source.survey.views), self.reference}
            self.views = [view for view in self.source.survey.views if view in chosen]

    @property
    def lacks(self) -> str:
        if not self.views:
            return "needs casia_b"
        if not self.source.has_frames:
            return "needs silhouette frames, and casia_b holds only GEIs"
        walks = {*self.source.survey.walk_names}
        if "walk_split" in self.settings.splits and not walks & {*HELD_OUT_WALKS}:
            return f"needs a walk of {some(HELD_OUT_WALKS)}, or smvit='{{splits: frame_split}}'"
        return ""

    def origin(self, split: str) -> str:
        """What the extractor is pretrained on: CASIA-C, or else the split's training frames."""
        return "casia_c" if "casia_c" in self._run.sources else split

    def source_of(self, origin: str) -> Source:
        return self._run.sources.get(origin, self.source)

    def sampling(self, origin: str) -> dict[str, Any]:
        splitting, split = self.source.splitting, None if origin == "casia_c" else origin
        tuning = splitting.of_subjects_alone() if split and splitting.tuning else None
        return {"split": split, "frames_per_walk": self.settings.frames_per_walk, "tuning": tuning}

    def inward(self, view: str) -> str:
        """The view one step nearer the reference."""
        at = self.views.index(view)
        return self.views[at + 1 if at < self.views.index(self.reference) else at - 1]

    @property
    def changes(self) -> list[str]:
        changes = [each for each in self._run.changes("smvit") if not each.startswith(_CHOICES)]
        if "casia_c" not in self._run.sources:
            changes.append(f"pretrained on {self.reference}° frames, not on CASIA-C")
        return changes
