"""Describing a store to a person: counts, what was skipped, and a contact sheet."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from gait.data.reader import LEAST_FRAMES
from gait.data.store import Store
from gait.datasets import DATASETS
from gait.errors import some
from gait.files import atomic
from gait.spreadsheets import write_csv


def describe(store: Store) -> dict[str, Any]:
    return {
        "kind": "store",
        "dataset": store.dataset,
        "simulated": store.simulated,
        "subjects": int(store.index.subject.nunique()),
        "sequences": len(store.index),
        "frames": int(store.index.frames.sum()),
        "skipped": len(store.skipped()),
        "views": [int(view) if view.isdecimal() else view for view in store.labels("view")],
        "conditions": store.labels("condition"),
        "size": [store.height, store.width],
        "frames_kept": store.has_frames,
        "identical_walks": store.identical_walks(),
        "digest": store.digest,
    }


def write_skipped(store: Store, path: Path) -> None:
    write_csv(path, pd.DataFrame(store.skipped(), columns=["path", "reason"]))


def summarise(store: Store, skipped_file: Path | None = None) -> str:
    """A few lines on the whole store. `skipped_file` is where `write_skipped` wrote."""
    skipped, facts = store.skipped(), describe(store)
    lines = [
        f"{DATASETS[store.dataset].title}{' (simulated)' * store.simulated}: "
        f"{facts['subjects']:,} subjects, {facts['sequences']:,} sequences, "
        f"{facts['frames']:,} frames, {len(skipped):,} skipped. Views: {some(facts['views'])}."
    ]
    examples = {why: path for path, why in reversed(skipped)}
    for why, count in Counter(why for _, why in skipped).most_common(12):
        lines.append(f"  {count:,} skipped: {why} ({examples[why]}{' ...' if count > 1 else ''})")
    if skipped and skipped_file:
        lines.append(f"  {skipped_file} lists them.")
    if facts["identical_walks"]:
        lines.append(f"  Identical walks: {some(map(' = '.join, facts['identical_walks']), 6)}.")
    if brief := int(store.index.frames.between(1, LEAST_FRAMES - 1).sum()):
        lines.append(
            f"  {brief:,} sequences have under {LEAST_FRAMES} frames, and are kept as published."
        )
    walks = store.index.groupby("subject").walk.nunique()
    if DATASETS[store.dataset].gallery and len(short := walks.index[walks < walks.max()]):
        lines.append(f"  {len(short):,} subjects lack walks: {some(short, 8)}.")
    return "\n".join(lines)


def contact_sheet(store: Store, path: Path, most: int = 14) -> None:
    """GEIs with a row for each subject, and a column for each view, or else for each walk."""
    subjects = store.labels("subject")
    chosen = tuple(subjects[:: -(-len(subjects) // 8)])
    column = "view" if store.index.view.nunique() > 1 else "walk"
    labels = store.labels(column)[:most]
    sheet = np.full((len(chosen), store.height, len(labels), store.width), 64, np.uint8)
    shown = store.of_subjects(chosen).drop_duplicates(["subject", column])
    for row, subject, label in zip(shown.index, shown.subject, shown[column], strict=True):
        if label in labels:
            sheet[chosen.index(subject), :, labels.index(label)] = store.geis[row]
    with atomic(path) as scratch:
        Image.fromarray(sheet.reshape(len(chosen) * store.height, -1)).save(scratch, "PNG")
