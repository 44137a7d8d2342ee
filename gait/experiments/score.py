"""Scoring embeddings that were made anywhere, under a data set's protocols."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

from gait.data.layouts import Layout, SequenceId
from gait.datasets.description import Dataset
from gait.errors import GaitError, some
from gait.evaluation import suites
from gait.evaluation.comparers import by_embedding
from gait.evaluation.matching import Euclidean, Measure, cosine, unit_length
from gait.evaluation.score_set import ScoreSet
from gait.names import SCORED_ON_SIMULATED, TRAINED_ON_SIMULATED, UNKNOWN_DATA, natural_key
from gait.progress import log
from gait.stages.splitting import partition_of, require_list

LABELS = ("subject", "walk", "view")
MADE_ELSEWHERE = "from a file of embeddings, whose training subjects were not checked"
FORM = (
    "It needs embeddings [walk, size] or [walk, parts, size], and the text arrays subject, walk "
    "and view."
)


def _read(path: Path) -> dict[str, np.ndarray]:
    if not path.is_file():
        raise GaitError(f"{path} does not exist, or is not a file.")
    if not zipfile.is_zipfile(path):
        raise GaitError(f"{path} is cut off, or not a .npz file. {FORM}")
    try:
        with np.load(path, allow_pickle=False) as file:
            known = {"embeddings", *LABELS, "condition", "distance", "notes"}
            arrays = {name: file[name] for name in known & {*file}}
    except (ValueError, zipfile.BadZipFile) as error:
        hint = " Save labels as np.array(labels, str)." * ("Object arrays" in str(error))
        raise GaitError(f"{path} cannot be read: {error}.{hint}") from None
    if absent := [name for name in ("embeddings", *LABELS) if name not in arrays]:
        raise GaitError(f"{path} lacks {some(absent)}. {FORM}")
    values = arrays["embeddings"]
    if values.ndim not in (2, 3) or not values.size or values.dtype.kind not in "fiu":
        raise GaitError(f"{path} has embeddings {list(values.shape)} of {values.dtype}. {FORM}")
    if not np.isfinite(values).all():
        raise GaitError(f"{path} has embeddings that are not finite.")
    for name in {*LABELS, "condition"} & {*arrays}:
        if arrays[name].shape != (len(values),) or arrays[name].dtype.kind not in "US":
            raise GaitError(
                f"{path} needs one text in {name} for each of its {len(values):,} embeddings."
            )
    return arrays


def _index(path: Path, arrays: dict[str, np.ndarray], dataset: Dataset) -> pd.DataFrame:
    """Labelled and ordered as in a store, under the embeddings' row numbers."""
    labels = zip(*(arrays[name].astype(str).tolist() for name in LABELS), strict=True)
    layout, sequences = dataset.layout or Layout(dataset.name, ()), []
    for names in labels:
        if (sequence := layout.named(*names)) is None:
            raise GaitError(
                f"{path} has the walk {'/'.join(names)}, which is no name of {dataset.title}'s."
            )
        sequences.append(sequence)
    index = pd.DataFrame(sequences, columns=SequenceId._fields)
    if "condition" in arrays and not dataset.layout:
        index["condition"] = arrays["condition"].astype(str)
    if len(twice := index[index.duplicated([*LABELS])]):
        raise GaitError(f"{path} has the walk {'/'.join(twice.iloc[0][[*LABELS]])} twice.")
    order = sorted(range(len(index)), key=lambda row: [*map(natural_key, sequences[row])])
    return index.iloc[order]


def score_file(
    path: Path, dataset: Dataset, partition_file: Path | None, distance: str | None
) -> ScoreSet:
    """The test subjects among the file's, or everyone where the data has no split."""
    partition = partition_of(dataset, partition_file)
    require_list(dataset, partition, "--partition FILE.json")
    arrays = _read(path)
    index, values = (
        _index(path, arrays, dataset),
        arrays["embeddings"].astype(np.float32, copy=False),
    )
    subjects, note = [*index.subject.unique()], ""
    if partition:
        index = index[index.subject.isin(partition.test)]
        note = partition.test_note(subjects)
    if index.subject.nunique() < 2:
        raise GaitError(
            f"{path} has under two test subjects of {dataset.title}: it has {some(subjects, 6)}."
        )

    if not (distance := distance or str(arrays.get("distance", ""))):
        log.info("Scoring by the cosine. Most of OpenGait's models need --distance euclidean.")
    parts = values.shape[1] if values.ndim == 3 else 1
    if parts > max(values.shape[-1], 64):
        log.warning(f"Warning: read as {parts} parts of {values.shape[-1]}. Are the axes swapped?")
    measure: Measure = cosine
    if distance == "euclidean":
        values = values.reshape(len(values), -1)
        measure = Euclidean.fitting(values, parts)
    else:
        values = unit_length(values.reshape(len(values) * parts, -1)).reshape(len(values), -1)
        values *= parts**-0.5

    notes = [*map(str, np.ravel(arrays.get("notes", []))), MADE_ELSEWHERE, *[note] * bool(note)]
    score_set = ScoreSet(
        facts={
            "dataset": dataset.name,
            "model": path.stem,
            "trained_on": UNKNOWN_DATA,
            "split": "test" if partition else "all",
            "subjects": index.subject.nunique(),
            "split_note": note,
            "simulated": bool({SCORED_ON_SIMULATED, TRAINED_ON_SIMULATED} & {*notes}),
            "notes": notes,
            "distance": distance or "cosine",
            "is_from_a_file": True,
        }
    )
    compare = by_embedding(lambda rows: values[rows[:, 0]], index.view.nunique(), None, measure)
    listed = (partition.probes, partition.gallery) if partition else ((), ())
    suites.score_benchmark(
        score_set, index, compare, dataset.benchmark, dataset.gallery, listed, fusion="none"
    )
    return score_set
