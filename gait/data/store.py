"""The store: one HDF5 file per data set. docs/formats.md describes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import h5py
import numpy as np
import pandas as pd

from gait.errors import GaitError
from gait.files import Stamp, digest, stamp
from gait.names import natural_key

FORMAT = "multiview-gait store"
FORMAT_VERSION = 1
MOST_BYTES_HELD = 2**31
"""Frames beyond this are read from the store for each batch."""
LABELS = ("subject", "walk", "view", "condition")


def is_store(path: Path) -> bool:
    return path.suffix.lower() in (".h5", ".hdf5") and not path.is_dir()


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    if not path.exists():
        raise GaitError(f"{path} does not exist.")
    try:
        # Stores never change in place, and many cluster file systems refuse HDF5's locks.
        with h5py.File(path, "r", locking=False) as file:
            if file.attrs.get("format") != FORMAT:
                raise GaitError(f"{path} is an HDF5 file, but not a multiview-gait store.")
            if file.attrs["version"] > FORMAT_VERSION:
                raise GaitError(
                    f"{path} has the newer store format {file.attrs['version']}. "
                    "Upgrade multiview-gait to read it."
                )
            yield file
    except (OSError, KeyError) as error:
        raise GaitError(f"{path} is cut off, damaged or not a store: {error}") from None


@dataclass(frozen=True, eq=False)
class Store:
    """`index` has a row per sequence: the four labels, `frames` and `fingerprint`."""

    path: Path
    dataset: str
    digest: str
    simulated: bool
    has_frames: bool
    index: pd.DataFrame
    geis: np.ndarray

    @property
    def height(self) -> int:
        return self.geis.shape[1]

    @property
    def width(self) -> int:
        return self.geis.shape[2]

    def labels(self, column: str) -> list[str]:
        return sorted(self.index[column].unique(), key=natural_key)

    def of_subjects(self, subjects: tuple[str, ...]) -> pd.DataFrame:
        return self.index[self.index.subject.isin(subjects)]

    @cached_property
    def _frame_places(self) -> tuple[np.ndarray, np.ndarray]:
        counts = self.index.frames.to_numpy()
        return counts, counts.cumsum()

    def frames(self, rows: np.ndarray) -> np.ndarray:
        """The frames of these sequences end to end, [count, H, H / 8], one bit a pixel."""
        counts, stops = self._frame_places
        result = np.empty((counts[rows].sum(), self.height, self.height // 8), np.uint8)
        with _opened(self.path) as file:
            frames, filled = file["frames"], 0
            for row in rows:
                result[filled : filled + counts[row]] = frames[
                    stops[row] - counts[row] : stops[row]
                ]
                filled += counts[row]
        return result

    def skipped(self) -> list[tuple[str, str]]:
        """(path, reason) for all that was left out."""
        with _opened(self.path) as file:
            paths, reasons = (file[f"skipped/{name}"].asstr()[:] for name in ("path", "reason"))
        return list(zip(paths, reasons, strict=True))

    def pictures_digest(self) -> str:
        """Equal for stores of the same GEIs, with or without their frames."""
        return digest(self.index[[*LABELS, "fingerprint"]].to_dict("list"))

    def identical_walks(self) -> list[list[str]]:
        repeated = self.index[self.index.fingerprint.duplicated(keep=False)]
        names = repeated.subject + "/" + repeated.walk + "/" + repeated.view
        return [list(group) for _, group in names.groupby(repeated.fingerprint, sort=False)]


def store_identity(path: Path) -> str:
    """Equal for stores that hold the same walks, whatever files those were read from."""
    with _opened(path) as file:
        return digest([str(file.attrs[name]) for name in ("dataset", "simulated", "digest")])


def open_store(path: Path) -> Store:
    return _open_store(path.absolute(), stamp(path) if path.exists() else None)


@lru_cache(maxsize=4)
def _open_store(path: Path, _stamp: Stamp | None) -> Store:
    with _opened(path) as file:
        index = {name: file[f"index/{name}"].asstr()[:] for name in LABELS}
        index |= {name: file[f"index/{name}"][:] for name in ("frames", "fingerprint")}
        # Mapped, because HDF5 itself is slow at picking scattered rows.
        geis = np.memmap(path, np.uint8, "r", file["gei"].id.get_offset(), file["gei"].shape)
        return Store(
            path,
            str(file.attrs["dataset"]),
            str(file.attrs["digest"]),
            bool(file.attrs["simulated"]),
            "frames" in file,
            pd.DataFrame(index),
            np.asarray(geis),
        )
