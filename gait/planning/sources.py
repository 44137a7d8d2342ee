"""The run's data: where each data set is, what it holds, and a digest of its content."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from gait.config.schema import Config
from gait.data.layouts import Layout, own_layout
from gait.data.simulator import demo_survey
from gait.data.sources import content_digest, listing_digest
from gait.data.store import is_store
from gait.data.survey import Survey, survey
from gait.datasets import DATASETS
from gait.datasets.description import Dataset
from gait.errors import GaitError, some
from gait.files import digest, write_text
from gait.processes import usable_cores
from gait.runtime.cache import RESULTS
from gait.runtime.calls import Given
from gait.runtime.code import code_digests
from gait.stages.splitting import Splitting, splitting_for

_MEMORY = "data/sources.json"


@dataclass(frozen=True)
class Source:
    """`listing` stands for the files' sizes and times. The demo has neither it nor a `path`."""

    dataset: Dataset
    layout: Layout
    height: int
    keeps_frames: bool
    splitting: Splitting
    survey: Survey
    path: Path | None = None
    listing: str = ""
    content: str = "simulated"

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def has_frames(self) -> bool:
        return self.keeps_frames and self.survey.frames > 0

    @property
    def given(self) -> Given | None:
        if (path := self.path) is None:
            return None
        return Given(
            str(path), self.content, {}, lambda: _listing(path, self.layout) == self.listing
        )

    def require_views(self, views: object, key: str) -> None:
        """Check a setting that holds views, nested to any depth."""
        if isinstance(views, tuple | list):
            for view in views:
                self.require_views(view, key)
        elif isinstance(views, str) and views not in self.survey.views:
            message = (
                f"{key} names the view {views}, which {self.dataset.title} lacks. "
                f"Its views are {some(self.survey.views, 20)}."
            )
            if views.isdecimal() and (meant := f"{int(views):o}") in self.survey.views:
                message += f"\nYAML reads 0{meant} as an octal number, {views}: write {meant}."
            raise GaitError(message)


def find_sources(config: Config, root: Path, rescan: bool) -> dict[str, Source]:
    """Read the sources whose files changed. A cluster's jobs, without `rescan`, do not look."""
    _require_same_datasets(config, root)
    sources = {}
    for name in config.datasets:
        dataset, path = DATASETS[name], Path(config.paths.get(name, "")).expanduser()
        layout = Layout(name, ()) if is_store(path) else dataset.layout
        layout = layout or own_layout(config.layout or "")
        height = getattr(config.data, f"{name}_height", dataset.height)
        keeps_frames = getattr(config.data, f"{name}_frames", dataset.keeps_frames)
        try:
            found = (
                _read(path, layout, root, rescan) if config.paths else {"survey": demo_survey(name)}
            )
        except (GaitError, OSError) as error:
            raise GaitError(f"{name}: {error}") from None
        splitting = splitting_for(config, dataset)
        sources[name] = Source(dataset, layout, height, keeps_frames, splitting, **found)
    return sources


def remember(sources: dict[str, Source], encoder: str | None, root: Path) -> None:
    known = {
        name: {"listing": each.listing, "content": each.content, "survey": asdict(each.survey)}
        for name, each in sources.items()
    }
    write_text(root / _MEMORY, json.dumps({"datasets": known, "encoder": encoder}))


def remembered(root: Path, what: str = "datasets") -> Any:
    file = root / _MEMORY
    return json.loads(file.read_bytes()).get(what) if file.is_file() else {}


def _listing(path: Path, layout: Layout) -> str:
    return digest([listing_digest(path), repr(layout), code_digests("gait.data.survey:survey")])


def _read(path: Path, layout: Layout, root: Path, rescan: bool) -> dict[str, Any]:
    listing = _listing(path, layout) if rescan else remembered(root)[layout.dataset]["listing"]
    for run in (root, *RESULTS.glob("*")):
        if (known := remembered(run).get(layout.dataset)) and known["listing"] == listing:
            return known | {"path": path, "survey": Survey(**known["survey"])}
    found = survey(path, layout, usable_cores())
    # An archive's name counts only if the layout takes a label from it, which the survey shows.
    content = digest([content_digest(path, usable_cores(), layout.ignores), asdict(found)])
    return {"path": path, "survey": found, "listing": listing, "content": content}


def _require_same_datasets(config: Config, root: Path) -> None:
    """A forgotten data set would otherwise replace the run's results with those of other data."""
    known = remembered(root)
    real = [name for name in known if known[name]["listing"]]
    if missing := [name for name in real if name not in config.paths]:
        raise GaitError(
            f"{root} was started with {some(missing)}, which this command does not give. "
            f"Add --config {missing[0]}=PATH, or choose another run=NAME."
        )
    if known and not real and not config.is_demo:
        raise GaitError(f"{root} holds the demo. Choose another run=NAME for real data.")
