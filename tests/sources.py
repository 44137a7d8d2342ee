"""Small sources for the reader's tests, as {path: bytes}."""

import io
import tarfile
import zipfile

import numpy as np
from PIL import Image

from gait.data import walkers
from gait.data.layouts import own_layout
from gait.data.prepare import Preparation, prepare
from gait.datasets import LAYOUTS


def masks(seed=0, frames=12, height=96):
    rng = np.random.default_rng(seed)
    traits = walkers.draw_walk(walkers.draw_subject(rng), "nm", rng)
    return walkers.silhouettes(traits, [90], frames, height, rng)[0]


def encode(picture, form="PNG", **options):
    buffer = io.BytesIO()
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    image.save(buffer, form, **options)
    return buffer.getvalue()


def photograph(seed=0, colour=True):
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    image = Image.fromarray(coarse).resize((128, 96), Image.Resampling.BICUBIC)
    return np.asarray(image if colour else image.convert("L"))


def casia_files(write=encode, name="{:03}.png".format):
    """Two subjects with two walks of 12 frames."""
    walks = [(subject, walk) for subject in ("001", "002") for walk in ("nm-01", "bg-01")]
    return {
        f"{subject}/{walk}/090/{name(number)}": write(mask)
        for seed, (subject, walk) in enumerate(walks)
        for number, mask in enumerate(masks(seed), start=1)
    }


def write_tree(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def store_of(tmp_path, files, layout="casia_b", inside="", **options):
    """Write the files into a new folder and preprocess it, or the path `inside` it."""
    root = tmp_path / f"source{len(list(tmp_path.iterdir()))}"
    root.mkdir()
    chosen = LAYOUTS.get(layout) or own_layout(layout)
    plan = Preparation(chosen, options.pop("height", 64), **options)
    return prepare(write_tree(root, files) / inside, root.with_suffix(".h5"), plan)
