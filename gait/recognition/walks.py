"""Walks given one by one, read by the same reader as training data."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from logging import INFO, WARNING
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gait.data import reader
from gait.data.alignment import energy_image
from gait.data.archives import Visitor, as_folder, is_archive, is_data
from gait.data.layouts import DATA_SUFFIXES, Placement, SequenceId
from gait.data.pictures import Unusable, as_bytes
from gait.data.reader import LEAST_FRAMES, Pictures
from gait.data.sources import nothing_to_read, read_file, shards
from gait.errors import GaitError, some
from gait.names import natural_key
from gait.progress import log

Files = dict[str, bytes | OSError]


@dataclass(frozen=True)
class Walk:
    """An aligned walk. `frames` is [count, H, H / 8] at one bit a pixel, or None for a GEI."""

    name: str
    gei: np.ndarray
    frames: np.ndarray | None
    simulated: bool


def _files(source: Path) -> Files:
    if source.is_file() and source.name.lower().endswith(DATA_SUFFIXES):
        return {source.name: read_file(str(source))}
    if source.is_file() and not is_archive(source.name):
        raise GaitError(f"{source} is not a folder or archive of silhouettes, a .pkl or a GEI.")
    files: Files = {}
    for shard in shards(source):
        shard.visit(Visitor(lambda _: True, files.__setitem__))
    if not files:
        raise GaitError(f"{source} is empty of walks. {nothing_to_read(source)}")
    return files


def _gathered(files: Files) -> Pictures:
    walk = Pictures()
    for path, content in files.items():
        walk.add(path, content)
    return walk


def _read(name: str, walk: Pictures, height: int, is_gei: bool) -> Walk:
    placement = Placement(SequenceId("", "", "", ""), is_gei, "")
    if is_gei:
        piece = reader.read_gei(placement, walk, height, tidy=True)
    else:
        piece = reader.read_frames(placement, walk, height, tidy=True)
    reasons = Counter(reason for _, reason in piece.skipped)
    if piece.refusal == reader.TOO_SHORT:
        count = "one frame" if reasons[piece.refusal] == 1 else f"{reasons[piece.refusal]} frames"
        raise GaitError(
            f"{name} is only {count} of a whole body. A walk needs at least {LEAST_FRAMES}, and "
            "is best with a whole gait cycle, about 25."
        )
    bad = Counter({why: count for why, count in reasons.items() if why not in reader.HARMLESS})
    if not piece.paths or bad.total() > len(piece.paths) / 4:
        cause = piece.refusal or (bad or reasons).most_common(1)[0][0]
        raise GaitError(f"{name} cannot be used: {cause}.")
    for reason, frames in reasons.items():
        log.log(
            WARNING if reason in bad else INFO, f"{name}: left out {frames} frame(s): {reason}."
        )
    joined = reader.join([(piece.paths, piece.pictures)], is_gei)
    if is_gei:
        return Walk(name, joined[0], None, piece.simulated)
    return Walk(name, energy_image(joined), joined, piece.simulated)


def find_walks(source: Path, height: int) -> list[Walk]:
    """Each folder of frames, each `.pkl` and each GEI at or under `source`."""
    groups: dict[str, Files] = defaultdict(dict)
    for path, content in _files(source).items():
        groups[path if path.lower().endswith(".pkl") else path.rpartition("/")[0]][path] = content

    def full_name(path: str) -> str:
        return str(source / path if source.is_dir() else source)

    walks = []
    for group in sorted(groups, key=natural_key):
        files, walk = groups[group], _gathered(groups[group])
        if not group.lower().endswith(".pkl") and walk.are_geis():
            walks += [_read(full_name(p), _gathered({p: files[p]}), height, True) for p in files]
        else:
            walks.append(_read(full_name(group), walk, height, False))
    return walks


def read_walk(source: Path, height: int) -> Walk:
    walks = find_walks(source, height)
    if len(walks) > 1:
        raise GaitError(
            f"{source} holds {len(walks)} walks ({some((walk.name for walk in walks), 3)}). "
            "Name each one, if they are all of one person."
        )
    return walks[0]


def read_array(pictures: ArrayLike | Sequence[ArrayLike], height: int) -> Walk:
    """Masks [frames, H, W], or a list of masks of any sizes, or one GEI [H, W]."""
    name, walk = "The array", Pictures()
    try:
        is_list = isinstance(pictures, list | tuple) and np.ndim(pictures[0]) > 1
        frames = [np.asarray(each) for each in pictures] if is_list else np.asarray(pictures)  # type: ignore[union-attr]
        is_gei = not is_list and np.ndim(frames) == 2
        frames = [np.squeeze(frame) for frame in ([frames] if is_gei else frames)]
        if not frames or any(f.ndim != 2 or f.dtype.kind not in "buif" for f in frames):
            raise ValueError
    except (ValueError, TypeError, IndexError, RuntimeError):
        raise GaitError(
            "A walk is a path, masks [frames, height, width], or a GEI [height, width]. "
            "A tensor must be on the CPU."
        ) from None
    try:
        walk.add_frames(name, [np.ascontiguousarray(as_bytes(frame)) for frame in frames])
    except Unusable as reason:
        raise GaitError(f"{name} cannot be used: {reason}.") from None
    if is_gei and not walk.are_geis():
        raise GaitError("The array is one silhouette frame. Give a walk [frames, height, width].")
    return _read(name, walk, height, is_gei)


def read_frame(path: Path, height: int) -> Walk:
    """One silhouette, aligned, as a walk of that frame alone."""
    frame = _gathered(_files(path) if not path.is_dir() else {})
    if len(frame.files) != 1 or path.suffix.lower() == ".pkl" or frame.are_geis():
        raise GaitError(f"{path} is not one silhouette frame, which is what SMViT classifies.")
    # As the frames that SMViT trained on were read.
    piece = reader.read_frames(
        Placement(SequenceId("", "", "", ""), False, ""), frame, height, False
    )
    if not piece.paths:
        raise GaitError(f"{path} cannot be used: {piece.skipped[0][1]}.")
    return Walk(str(path), energy_image(piece.pictures), piece.pictures, piece.simulated)


def find_people(folder: Path) -> dict[str, list[Path]]:
    """Each folder or archive in `folder` is a person of that name."""
    if not folder.is_dir():
        raise GaitError(f"{folder} is not a folder.")
    people: dict[str, list[Path]] = defaultdict(list)
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir() or is_archive(entry.name):
            people[entry.name if entry.is_dir() else as_folder(entry.name)].append(entry)
        elif is_data(entry.name):
            raise GaitError(
                f"{entry} lies loose in {folder}, so it is nobody's walk. Move it into a folder of "
                "its person's name, or away."
            )
    if not people:
        raise GaitError(f"{folder} is empty of people: each needs a folder of their name.")
    (name, (only, *_)), *others = people.items()
    inside = [each for each in only.iterdir() if each.is_dir()] if only.is_dir() else []
    if not others and len(inside) > 1:
        raise GaitError(
            f"{folder} holds one folder, {name}, with {len(inside)} inside. If those are people, "
            f"use --people {only}. If {name} is one person, give NAME and {only} instead."
        )
    return people
