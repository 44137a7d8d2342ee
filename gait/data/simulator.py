"""Simulated stand-ins for the data sets, written in their official layouts."""

import shutil
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, PngImagePlugin

from gait.data import alignment, walkers
from gait.data.pictures import SIMULATED_MARK
from gait.data.survey import Survey
from gait.datasets import DATASETS
from gait.errors import GaitError
from gait.files import digest
from gait.processes import parallel_map
from gait.progress import Progress

DEMO_FRAMES = 6


def demo_survey(dataset: str) -> Survey:
    """What the demo's stand-in will hold, known before it is written."""
    imitation, count = DATASETS[dataset].imitation, DATASETS[dataset].demo_subjects
    sequences = count * len(imitation.walks) * len(imitation.views)
    walks = {str(number): len(imitation.walks) for number in range(1, count + 1)}
    frames = sequences * DEMO_FRAMES if "{frame" in imitation.path else 0
    views = [str(view) for view in imitation.views]
    return Survey(walks, list(imitation.walks), views, sequences, frames)


def simulate(
    dataset: str, out: Path, subjects: int, frames: int = 10, seed: int = 0, processes: int = 1
) -> None:
    """Write a new folder: GEIs of `frames` frames for OU-MVLP, raw frames for the others."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise GaitError(f"{out} exists already. Name a new or empty folder.")
    scratch = out.with_name(f".{out.name}.partial")
    shutil.rmtree(scratch, ignore_errors=True)
    write = partial(_write_subject, dataset, scratch, frames, seed)
    progress = Progress(subjects, "subjects")
    for _ in parallel_map(write, range(1, subjects + 1), min(processes, subjects // 8)):
        progress.advance()
    scratch.replace(out)


def _write_subject(dataset: str, root: Path, frames: int, seed: int, subject: int) -> None:
    cv2.setNumThreads(0)
    imitation = DATASETS[dataset].imitation
    rng = np.random.default_rng(int(digest([dataset, seed, subject]), 16))
    mark = PngImagePlugin.PngInfo()
    mark.add_text("Software", SIMULATED_MARK)
    body = walkers.draw_subject(rng)
    lost_walks = rng.random(len(imitation.walks)) < imitation.absent
    for walk, lost in zip(imitation.walks, lost_walks, strict=True):
        views = [view for view in imitation.views if rng.random() >= imitation.absent]
        if not views or (lost and not lost_walks.all()):
            continue
        traits = walkers.draw_walk(body, walk[:2], rng, imitation.unrest)
        rendered = walkers.silhouettes(traits, views, frames, imitation.height, rng)
        for view, masks in zip(views, rendered, strict=True):
            pictures = list(masks) if "{frame" in imitation.path else [_gei(masks)]
            for frame, picture in enumerate(pictures, start=1):
                path = root / imitation.path.format(
                    subject=subject, walk=walk, view=view, frame=frame
                )
                if frame == 1:
                    path.parent.mkdir(parents=True, exist_ok=True)
                Image.fromarray(picture).save(path, "PNG", pnginfo=mark, compress_level=1)


def _gei(masks: np.ndarray) -> np.ndarray:
    aligned = np.stack([alignment.align(mask, masks.shape[1]) for mask in masks])
    return alignment.energy_image(np.packbits(aligned >= 128, axis=2))
