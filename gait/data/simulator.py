"""Simulated stand-ins for the data sets, written in their official layouts."""

import json
import pickle
import re
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from gait.data import alignment, walkers
from gait.data.pictures import SIMULATED_MARK
from gait.data.survey import Survey
from gait.datasets import DATASETS
from gait.datasets.description import Dataset, Imitation
from gait.errors import GaitError
from gait.files import digest
from gait.processes import parallel_map
from gait.progress import Progress

DEMO_FRAMES = 6
PARTITION_FILE = "partition.json"


def demo_survey(dataset: str) -> Survey:
    """What the demo's stand-in will hold, known before it is written."""
    imitation, count = DATASETS[dataset].imitation, DATASETS[dataset].demo_subjects
    sequences = count * len(imitation.walks) * len(imitation.views)
    walks = {str(number): len(imitation.walks) for number in range(1, count + 1)}
    frames = sequences * DEMO_FRAMES if "{frame" in imitation.path else 0
    views = [str(view) for view in imitation.views]
    return Survey(walks, list(imitation.walks), views, sequences, frames)


def simulate(
    dataset: str,
    out: Path,
    subjects: int,
    frames: int = 10,
    seed: int = 0,
    processes: int = 1,
    pickles: bool = False,
) -> None:
    """Write a new folder in the form of the download, or else of OpenGait's `pickles`.

    A data set that is scored by a list gets one there too.
    """
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise GaitError(f"{out} exists already. Name a new or empty folder.")
    names, tested = _names(DATASETS[dataset], subjects)
    scratch = out.with_name(f".{out.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    write = partial(_write_subject, dataset, scratch, frames, seed, pickles)
    progress, written = Progress(subjects, "subjects"), []
    for keys in parallel_map(write, enumerate(names, start=1), min(processes, subjects // 8)):
        written.append(keys)
        progress.advance()
    if DATASETS[dataset].listed:
        lists = {"TRAIN_SET": [n for n in names if n not in tested], "TEST_SET": sorted(tested)}
        firsts = [keys[0] for keys in written if keys and keys[0].partition("-")[0] in tested]
        if side := DATASETS[dataset].benchmark.listed:
            lists["PROBE_SET" if side == "probes" else "GALLERY_SET"] = sorted(firsts)
        (scratch / PARTITION_FILE).write_text(json.dumps(lists), encoding="utf-8")
    scratch.replace(out)


def _names(dataset: Dataset, count: int) -> tuple[list[str], set[str]]:
    """The subjects, and who of them is tested. Where lists decide that, both sides get some."""
    if dataset.splits or not (dataset.partition or dataset.listed):
        return [dataset.imitation.subject.format(n) for n in range(1, count + 1)], set()
    if official := dataset.partition:
        both = [*filter(None, chain(*zip_longest(official.train or (), official.test)))]
        if count > len(both):
            raise GaitError(f"{dataset.title} has names for {len(both):,} subjects.")
        return both[:count], {*both[:count]} & {*official.test}
    if count > 10_000:
        raise GaitError(f"{dataset.title} has names for 10,000 subjects.")
    assert dataset.listed
    share = dataset.listed.test / (dataset.listed.train + dataset.listed.test)
    names = [f"{number:04}" for number in range(count)]
    tested = max(2, min(round(share * count), count - 4))
    return names, {name for n, name in enumerate(names) if n * tested % count < tested}


def _recordings(imitation: Imitation, rng: np.random.Generator) -> Iterator[tuple[str, list[int]]]:
    """One subject's walks, each with the places in `views` of those that saw it."""
    lost = rng.random(len(imitation.walks)) < imitation.absent
    if imitation.walks_each:
        lost = rng.permutation(len(lost)) >= rng.integers(*imitation.walks_each, endpoint=True)
    for walk, is_lost in zip(imitation.walks, lost, strict=True):
        views = [at for at in range(len(imitation.views)) if rng.random() >= imitation.absent]
        if views and (lost.all() or not is_lost):
            yield (
                walk,
                [*rng.choice(views, imitation.views_each)] if imitation.views_each else views,
            )


def _write_subject(
    dataset: str, root: Path, frames: int, seed: int, pickles: bool, numbered: tuple[int, str]
) -> list[str]:
    """Returns its walks as a partition file names them."""
    cv2.setNumThreads(0)
    described, (number, subject), keys = DATASETS[dataset], numbered, []
    imitation, by_area = described.imitation, bool(described.layout and described.layout.by_area)
    rng = np.random.default_rng(int(digest([dataset, seed, number]), 16))
    body = walkers.draw_subject(rng)
    for walk, views in _recordings(imitation, rng):
        dress = next(
            (k for k, found in imitation.dress.items() if re.search(found, walk)), walk[:2]
        )
        traits = walkers.draw_walk(body, dress, rng, imitation.unrest)
        angles = [imitation.views[at] for at in views]
        for at, masks in zip(
            views, walkers.silhouettes(traits, angles, frames, imitation.height, rng), strict=True
        ):
            view = imitation.view_names[at] if imitation.view_names else f"{imitation.views[at]:03}"
            keys.append(f"{subject}-{walk}-{view}")
            path = partial(imitation.path.format, subject=subject, walk=walk, view=view)
            if pickles or imitation.path.endswith(".pkl"):
                stems = (
                    f"{subject}/{walk}/{view}/{name.format(view=view)}"
                    for name in imitation.pickles
                )
                files = [f"{stem}.pkl" for stem in stems] if pickles else [path()]
                aligned = np.stack([alignment.align(mask, 64, by_area) for mask in masks])
                _write_pickles([root / file for file in files], aligned)
            else:
                pictures = list(masks) if "{frame" in imitation.path else [_gei(masks)]
                _write_pictures([root / path(frame=n + 1) for n in range(len(pictures))], pictures)
    return keys


def _write_pictures(paths: list[Path], pictures: list[np.ndarray]) -> None:
    mark = PngImagePlugin.PngInfo()
    mark.add_text("Software", SIMULATED_MARK)
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    for path, picture in zip(paths, pictures, strict=True):
        Image.fromarray(picture).save(path, "PNG", pnginfo=mark, compress_level=1)


def _write_pickles(paths: list[Path], frames: np.ndarray) -> None:
    """The first is the walk. The others stand for what lies beside it, and must not be read."""
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    for path in paths:
        content = frames if path == paths[0] else frames[:1, ::-1]
        path.write_bytes(pickle.dumps(content) + SIMULATED_MARK.encode())


def _gei(masks: np.ndarray) -> np.ndarray:
    aligned = np.stack([alignment.align(mask, masks.shape[1]) for mask in masks])
    return alignment.energy_image(np.packbits(aligned >= 128, axis=2))
