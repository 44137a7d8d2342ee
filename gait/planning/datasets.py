"""The run's data sets: where they are, what they hold, and the stores made of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gait import budgets
from gait.code_digest import code_digest
from gait.config import Config
from gait.data.layouts import layout_of
from gait.data.simulator import IMITATIONS
from gait.data.sources import listing_digest
from gait.data.survey import Survey, survey
from gait.errors import GaitError, some
from gait.files import digest
from gait.names import DATASET_TITLES
from gait.processes import usable_cores

CASIA_HEIGHT = 64


@dataclass(frozen=True)
class Dataset:
    """`listing` changes with the source's files; it is empty for the demo's stand-ins."""

    name: str
    source: Path
    listing: str
    survey: Survey
    height: int
    keeps_frames: bool

    @property
    def has_frames(self) -> bool:
        return self.keeps_frames and self.survey.frames > 0

    def require_views(self, views: object, key: str) -> None:
        """Check a setting that holds views, nested to any depth."""
        if isinstance(views, tuple | list):
            for view in views:
                self.require_views(view, key)
        elif isinstance(views, str) and views not in self.survey.views:
            message = (
                f"{key} names the view {views}, which {DATASET_TITLES[self.name]} lacks. "
                f"Its views are {some(self.survey.views, 20)}."
            )
            if views.isdecimal() and (meant := f"{int(views):o}") in self.survey.views:
                message += (
                    f"\nYAML reads 0{meant} as an octal number, {views}: write {meant} or "
                    f"'0{meant}'."
                )
            raise GaitError(message)


def find_datasets(
    config: Config, root: Path, known: dict[str, Any], rescan: bool
) -> dict[str, Dataset]:
    """Survey the sources whose files changed. Cluster jobs, without `rescan`, do not look."""
    heights = {"oumvlp": config.data.oumvlp_height, "own": config.data.own_height}
    datasets = {}
    for name in config.paths or budgets.DEMO_SUBJECTS:
        if config.is_demo:
            source, listing, found = root / "simulated" / name, "", _demo_survey(name)
        else:
            source = Path(config.paths[name]).expanduser()
            try:
                listing, found = _survey(name, source, config.layout, known.get(name), rescan)
            except (GaitError, OSError) as error:
                raise GaitError(f"{name}: {error}") from None
        keeps_frames = name != "oumvlp" or config.data.oumvlp_frames
        height = heights.get(name, CASIA_HEIGHT)
        datasets[name] = Dataset(name, source, listing, found, height, keeps_frames)
    return datasets


def _survey(
    name: str, source: Path, pattern: str | None, known: dict[str, Any] | None, rescan: bool
) -> tuple[str, Survey]:
    layout = layout_of(name, pattern)
    if known and not rescan:
        return known["listing"], Survey(**known["survey"])
    listing = digest([listing_digest(source), layout.patterns, code_digest("gait.data.survey")])
    if known and known["listing"] == listing:
        return listing, Survey(**known["survey"])
    return listing, survey(source, layout, usable_cores())


def _demo_survey(name: str) -> Survey:
    imitation, count = IMITATIONS[name], budgets.DEMO_SUBJECTS[name]
    sequences = count * len(imitation.walks) * len(imitation.views)
    return Survey(
        {str(number): len(imitation.walks) for number in range(1, count + 1)},
        list(imitation.walks),
        [str(view) for view in imitation.views],
        sequences,
        sequences * budgets.DEMO_FRAMES * (name != "oumvlp"),
    )
