"""What a source holds, from its file names alone, and the checks that names allow."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from gait.data.archives import Visitor
from gait.data.layouts import Layout, Placement, SequenceId, own_layout
from gait.data.sources import Shard, nothing_to_read, shards
from gait.data.store import Store, is_store, open_store
from gait.datasets import DATASETS, LAYOUTS
from gait.datasets.own import OWN
from gait.errors import GaitError, some
from gait.names import natural_key
from gait.processes import parallel_map

# A pickle is not opened to count its frames; this is for estimates of time only.
TYPICAL_FRAMES = 80


@dataclass(frozen=True)
class Survey:
    """`walks` gives each subject's number of walks, and `walk_names` all their labels."""

    walks: dict[str, int]
    walk_names: list[str]
    views: list[str]
    sequences: int
    frames: int

    @property
    def density(self) -> float:
        """The share of all views that a walk has, on average."""
        return self.sequences / sum(self.walks.values()) / len(self.views)

    @property
    def subjects(self) -> list[str]:
        return sorted(self.walks, key=natural_key)


def survey(source: Path, layout: Layout, processes: int = 1) -> Survey:
    if is_store(source):
        store = open_source_store(source, layout.dataset)
        sequences = list(map(SequenceId._make, store.index[list(SequenceId._fields)].to_numpy()))
        return _summarise(sequences, int(store.index.frames.sum()) * store.has_frames)

    packed: list[Shard] = []
    files: Counter[Placement] = Counter()
    strays: list[str] = []
    listings = []
    for shard in shards(source):
        if shard.is_archive:
            packed.append(shard)
        else:
            listings.append(_list_shard(layout, shard))
    listings += parallel_map(partial(_list_shard, layout), packed, min(processes, len(packed) // 4))
    for counted, others in listings:
        files.update(counted)
        strays += others
    check_placements(source, layout, files, strays)
    frames = sum(count for placement, count in files.items() if not placement.is_gei)
    return _summarise({placement.sequence for placement in files}, frames)


def open_source_store(source: Path, dataset: str) -> Store:
    store = open_store(source)
    if store.dataset != dataset:
        raise GaitError(
            f"{source} is a store of {DATASETS[store.dataset].title}: pass it as {store.dataset}."
        )
    return store


def _list_shard(layout: Layout, shard: Shard) -> tuple[Counter[Placement], list[str]]:
    files: Counter[Placement] = Counter()
    strays: list[str] = []

    def note(path: str) -> bool:
        if placement := layout.place(path):
            files[placement] += TYPICAL_FRAMES if path.endswith(".pkl") else 1
        elif not (strays or layout.ignores(path)):
            strays.append(path)
        return False

    shard.visit(Visitor(note, lambda path, content: None))
    return files, strays


def _summarise(sequences: Iterable[SequenceId], frames: int) -> Survey:
    sequences = list(sequences)
    walks = Counter(subject for subject, _ in {sequence[:2] for sequence in sequences})
    views = sorted({sequence.view for sequence in sequences}, key=natural_key)
    names = sorted({sequence.walk for sequence in sequences}, key=natural_key)
    return Survey(dict(sorted(walks.items())), names, views, len(sequences), frames)


def check_placements(
    source: Path, layout: Layout, placements: Iterable[Placement], strays: list[str]
) -> None:
    """Stop if no file fits the layout, or if files fit it in ways that contradict each other."""
    placements = list(placements)
    if not placements:
        raise GaitError(_nothing_matches(source, layout, strays))
    if len({placement.is_gei for placement in placements}) > 1:
        raise GaitError(f"{source} holds both GEIs and silhouette frames. Point at one of them.")
    if any(placement.sequence.view.startswith("mean") for placement in placements):
        raise GaitError(f"{source} has a view named mean..., which scores use for averages.")
    if layout.is_untidy:  # any folder's name could be a subject's
        subjects = {placement.sequence.subject for placement in placements}
        for sequence, _, above in placements:
            if above in subjects and above != sequence.subject:
                raise GaitError(
                    f"Under {source}, the folder {above}/{sequence.subject} fits the layout as a "
                    f"subject, but lies inside subject {above}. Move it up or out."
                )


def _nothing_matches(source: Path, layout: Layout, strays: list[str]) -> str:
    message = f"no images under {source} match {' or '.join(layout.patterns)}."
    if not strays:
        return f"{message} {nothing_to_read(source)}"
    for other in LAYOUTS.values():
        if other.place(strays[0]):
            title = DATASETS[other.dataset].title
            return (
                f"{message}\nThe first file there, {strays[0]}, fits {title}: pass it as "
                f"{other.dataset}."
            )
    return f"{message}\nThe first file there is {strays[0]}. For other layouts, use own and layout."


def choose_layout(source: Path, dataset: str | None, pattern: str | None) -> Layout:
    """The layout that the user names, or else the built-in one that the first files fit."""
    if pattern:
        if dataset not in (None, OWN.name):
            raise GaitError("Give --dataset or --layout, not both.")
        return own_layout(pattern)
    if dataset:
        if dataset not in LAYOUTS:
            raise GaitError(f"--dataset is {some(LAYOUTS)}; other data takes --layout.")
        return LAYOUTS[dataset]
    if is_store(source):
        return Layout(open_store(source).dataset, ())
    first = list(islice(shards(source), 3))
    if not first:
        raise GaitError(f"There is nothing to read in {source}. {nothing_to_read(source)}")
    for shard in first:
        for layout in LAYOUTS.values():
            if _list_shard(layout, shard)[0]:
                return layout
    raise GaitError(
        f"The files under {source} fit none of {some(LAYOUTS)}. Describe them with --layout, "
        "such as '{subject}/{view}_{walk}/*.png'."
    )
