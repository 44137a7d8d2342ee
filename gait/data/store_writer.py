"""Writing a store, a few sequences at a time."""

import hashlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import h5py
import numpy as np

from gait.data.alignment import network_width
from gait.data.layouts import SequenceId
from gait.data.store import FORMAT, FORMAT_VERSION, LABELS
from gait.files import atomic, canonical_json

SEQUENCES_A_WRITE = 256
FRAMES_A_CHUNK = 64


def write_store(
    path: Path,
    dataset: str,
    height: int,
    sequences: list[SequenceId],
    contents: Iterable[tuple[np.ndarray, np.ndarray]],
    keep_frames: bool,
    simulated: bool,
    skipped: list[tuple[str, str]],
) -> None:
    """`contents` gives each sequence's GEI and its packed frames, of which there may be none."""
    counts: list[int] = []
    fingerprints: list[int] = []
    digest = hashlib.sha256(canonical_json(sequences).encode())
    contents = iter(contents)
    # Through a Python file, so that a full disk raises here and not when HDF5 tidies up.
    with atomic(path) as scratch, scratch.open("w+b") as raw, h5py.File(raw, "w") as file:
        geis = file.create_dataset("gei", (len(sequences), height, network_width(height)), np.uint8)
        if keep_frames:
            shape = (height, height // 8)
            frames = file.create_dataset(
                "frames",
                (0, *shape),
                np.uint8,
                maxshape=(None, *shape),
                chunks=(FRAMES_A_CHUNK, *shape),
                compression="lzf",
            )
        while block := list(islice(contents, SEQUENCES_A_WRITE)):
            stack = np.stack([gei for gei, _ in block])
            geis[len(counts) : len(counts) + len(block)] = stack
            counts += [len(packed) for _, packed in block]
            hashes = [hashlib.sha256(gei).digest()[:8] for gei in stack]
            fingerprints += [int.from_bytes(hashed) for hashed in hashes]
            digest.update(b"".join(hashes))
            if keep_frames:
                joined = np.concatenate([packed for _, packed in block])
                frames.resize(len(frames) + len(joined), axis=0)
                frames[-len(joined) :] = joined
                digest.update(joined.data)

        for name in LABELS:
            _write_text(file, f"index/{name}", [getattr(sequence, name) for sequence in sequences])
        file["index/frames"] = np.array(counts, np.int64)
        file["index/fingerprint"] = np.array(fingerprints, np.uint64)
        _write_text(file, "skipped/path", [path for path, _ in skipped])
        _write_text(file, "skipped/reason", [reason for _, reason in skipped])
        file.attrs.update(
            format=FORMAT,
            version=FORMAT_VERSION,
            dataset=dataset,
            simulated=simulated,
            digest=digest.hexdigest()[:16],
        )


def _write_text(file: h5py.File, name: str, values: list[str]) -> None:
    encoded = [value.encode(errors="backslashreplace") for value in values]
    longest = max(map(len, encoded), default=1)
    file[name] = np.array(encoded, h5py.string_dtype(length=longest))
