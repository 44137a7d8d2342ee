"""Which frames SMViT's jobs work on."""

from gait.config.settings import FrameSplit, Section
from gait.data.frame_splits import Frames, split_frames
from gait.data.store import Store
from gait.stages.splitting import Splitting


class Sampling(Section):
    """`split` is None where all frames train, as on CASIA-C. `tuning` is CASIA-B's split."""

    split: FrameSplit | None
    frames_per_walk: int | str
    tuning: Splitting | None = None

    def subjects(self, store: Store) -> list[str]:
        """The classes: everyone, but for the test subjects while tuning."""
        if self.tuning:
            split = self.tuning.of(store)
            return [*split.train, *split.validation]
        return store.labels("subject")

    def frames(self, store: Store, view: str) -> Frames:
        return split_frames(store, self.subjects(store), view, self.split, self.frames_per_walk)
