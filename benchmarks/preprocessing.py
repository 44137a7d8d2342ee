"""Raw 320x240 silhouettes to a store, beside only reading and decoding them."""

import io
import os
import tarfile
import zipfile
from functools import partial

import cv2
import numpy as np
from PIL import Image

from benchmarks.measuring import Measurement, command, seconds
from gait.data import walkers
from gait.processes import parallel_map, usable_cores

FRAMES, VIEWS, WALKS = 80, range(0, 181, 18), 5


def _write_sources(folder, subjects):
    """One walk's frames in every view, repeated: as a folder, and as a zip of .tar.gz."""
    rng, frames = np.random.default_rng(0), {}
    traits = walkers.draw_walk(walkers.draw_subject(rng), "nm", rng)
    for view, masks in zip(
        VIEWS, walkers.silhouettes(traits, VIEWS, FRAMES, 150, rng), strict=True
    ):
        for number, mask in enumerate(masks):
            Image.fromarray(np.pad(mask, [(45, 45), (60, 60)])).save(png := io.BytesIO(), "PNG")
            frames[f"{view:03}/{number:03}.png"] = png.getvalue()
    with zipfile.ZipFile(folder / "raw.zip", "w") as outer:
        for subject in subjects:
            with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w:gz") as inner:
                for walk in range(1, WALKS + 1):
                    for name, content in frames.items():
                        member = tarfile.TarInfo(f"{subject}/nm-0{walk}/{name}")
                        member.size = len(content)
                        inner.addfile(member, io.BytesIO(content))
                        path = folder / "raw" / member.name
                        path.parent.mkdir(parents=True, exist_ok=True)
                        path.write_bytes(content)
            outer.writestr(f"{subject}.tar.gz", packed.getvalue())


def _decode(content):
    cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_GRAYSCALE)


def _decode_folder(folder, subject):
    for parent, _, names in os.walk(folder / "raw" / subject):
        for name in names:
            with open(f"{parent}/{name}", "rb") as file:
                _decode(file.read())


def _decode_archive(folder, subject):
    with zipfile.ZipFile(folder / "raw.zip") as outer:
        packed = io.BytesIO(outer.read(f"{subject}.tar.gz"))
    with tarfile.open(fileobj=packed) as inner:
        for member in inner:
            _decode(inner.extractfile(member).read())


def _forget(folder):
    """Take the files out of the system's cache, so that they come from the disk."""
    os.sync()
    for path in folder.rglob("*.png"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def run(folder):
    cores = usable_cores()
    subjects = [f"{number + 1:03}" for number in range(min(12 * cores, 124))]
    _write_sources(folder, subjects)
    frames = len(subjects) * WALKS * len(VIEWS) * FRAMES
    cases = [
        ("folder", "raw", _decode_folder, os.listdir),
        ("zip of .tar.gz", "raw.zip", _decode_archive, os.listdir),
    ]
    if hasattr(os, "posix_fadvise"):
        cases.append(("folder, from the disk", "raw", _decode_folder, _forget))
    for work, source, decode, before in cases:
        before(folder)
        bare = seconds(list, parallel_map(partial(decode, folder), subjects, cores))
        before(folder)
        ours, _ = command(folder, "prepare", source, "store.h5", "--dataset", "casia_b")
        yield Measurement(
            f"Raw silhouettes to store, {work}", frames / ours, "frames/s", frames / bare
        )
