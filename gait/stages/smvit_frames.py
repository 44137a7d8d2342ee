"""Which frames SMViT's jobs work on."""

from gait.data.frame_splits import Frames, split_frames
from gait.data.store import Store
from gait.settings import FrameSplit, Section
from gait.stages.subjects import Roles


class Sampling(Section):
    """`split` is None where all frames train, as in pretraining on CASIA-C."""

    split: FrameSplit | None
    frames_per_walk: int | str
    tuning: bool = False

    def subjects(self, store: Store) -> list[str]:
        """The classes: everyone, but for the test subjects while tuning."""
        if self.tuning:
            split = Roles().of(store)
            return [*split.train, *split.validation]
        return store.labels("subject")

    def frames(self, store: Store, view: str) -> Frames:
        return split_frames(store, self.subjects(store), view, self.split, self.frames_per_walk)
