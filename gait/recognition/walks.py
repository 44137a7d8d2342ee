"""Walks given one by one, read by the same reader as training data."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gait.data import pictures
from gait.data.alignment import energy_image
from gait.data.archives import Visitor, as_folder, is_archive
from gait.data.layouts import DATA_SUFFIXES, Placement, SequenceId
from gait.data.reader import Piece, Reader, join
from gait.data.sources import read_file, shards
from gait.errors import GaitError, some
from gait.names import natural_key
from gait.progress import log

LEAST_FRAMES = 4


@dataclass(frozen=True)
class Walk:
    """An aligned walk. `frames` is [count, H, H / 8] at one bit a pixel, or None for a GEI."""

    name: str
    gei: np.ndarray
    frames: np.ndarray | None
    simulated: bool


def _files(source: Path) -> dict[str, bytes]:
    if source.is_file() and source.name.lower().endswith(DATA_SUFFIXES):
        return {source.name: read_file(str(source))}
    if source.is_file() and not is_archive(source.name):
        raise GaitError(f"{source} is not a folder or archive of silhouettes, a .pkl or a GEI.")
    files: dict[str, bytes] = {}
    for shard in shards(source):
        shard.visit(Visitor(lambda _: True, files.__setitem__))
    if not files:
        raise GaitError(f"{source} is empty: it holds no PNG, JPEG, BMP, TIFF or .pkl file.")
    return files


def _holds_geis(files: dict[str, bytes]) -> bool:
    votes = []
    for name in list(files)[:: len(files) // 5 + 1]:
        try:
            votes.append(pictures.is_blurred(pictures.decode(name, files[name]).grey))
        except pictures.Unusable:
            continue  # the reader reports it
    return 2 * sum(votes) > len(votes)


def _read(name: str, files: dict[str, bytes], height: int, is_gei: bool) -> Walk:
    pieces: list[Piece] = []
    placement = Placement(SequenceId("", "", "", ""), is_gei, "")
    reader = Reader(lambda _: placement, height, pieces.append)
    for path, content in files.items():
        reader.take(path, content)
    reader.finish()

    intake, reasons = reader.intake, Counter(reason for _, reason in reader.intake.skipped)
    # Frames before a person enters and after they leave are empty, and that is no fault.
    if not intake.used or len(intake.skipped) - reasons[pictures.NO_BODY] > intake.used / 4:
        raise GaitError(f"{name} cannot be used: {reasons.most_common(1)[0][0]}.")
    for reason, count in reasons.items():
        log.warning(f"{name}: skipped {count} frame(s): {reason}.")
    joined = join(((piece.paths, piece.pictures) for piece in pieces), is_gei)
    if is_gei:
        return Walk(name, joined[0], None, intake.simulated)
    return Walk(name, energy_image(joined), joined, intake.simulated)


def find_walks(source: Path, height: int) -> list[Walk]:
    """Each folder of frames, each `.pkl` and each GEI at or under `source`."""
    groups: dict[str, dict[str, bytes]] = defaultdict(dict)
    for path, content in _files(source).items():
        groups[path if path.lower().endswith(".pkl") else path.rpartition("/")[0]][path] = content

    def full_name(path: str) -> str:
        return str(source / path if source.is_dir() else source)

    walks = []
    for group in sorted(groups, key=natural_key):
        files = groups[group]
        if _holds_geis(files):
            walks += [_read(full_name(path), {path: files[path]}, height, True) for path in files]
        else:
            walks.append(_read(full_name(group), files, height, False))
    for walk in walks:
        if walk.frames is not None and len(walk.frames) < LEAST_FRAMES:
            count = "one frame" if len(walk.frames) == 1 else f"{len(walk.frames)} frames"
            raise GaitError(
                f"{walk.name} is only {count}. A walk needs at least {LEAST_FRAMES}, and is best "
                "with a whole gait cycle, about 25."
            )
    return walks


def read_walk(source: Path, height: int) -> Walk:
    walks = find_walks(source, height)
    if len(walks) > 1:
        raise GaitError(
            f"{source} holds {len(walks)} walks ({some((walk.name for walk in walks), 3)}). "
            "Name each one, if they are all of one person."
        )
    return walks[0]


def read_frame(path: Path, height: int) -> Walk:
    """One silhouette, aligned, as a walk of that frame alone."""
    files = _files(path) if not path.is_dir() else {}
    if len(files) != 1 or path.suffix.lower() == ".pkl" or _holds_geis(files):
        raise GaitError(f"{path} is not one silhouette frame, which is what SMViT classifies.")
    return _read(str(path), files, height, False)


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
    if not people:
        raise GaitError(f"{folder} is empty of people: each needs a folder of their name.")
    return people
