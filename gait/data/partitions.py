"""Splits that are lists of subjects, and OpenGait's files of such lists."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gait.data.splits import LEAST_IN_A_PART, Split
from gait.errors import GaitError, some
from gait.names import view_label

LISTS = ("TRAIN_SET", "TEST_SET", "PROBE_SET", "GALLERY_SET")


@dataclass(frozen=True)
class Partition:
    """Without `train`, all others train. `probes` and `gallery` hold `subject-walk-view`.

    whole: how many of the listed subjects a complete copy has, if that is not all.
    note: how it differs from the published split.
    """

    test: tuple[str, ...]
    train: tuple[str, ...] | None = None
    probes: tuple[str, ...] = ()
    gallery: tuple[str, ...] = ()
    whole: int = 0
    note: str = ""

    def missing(self, subjects: Sequence[str], only_test: bool = False) -> str:
        """The listed subjects that the data lacks, in words."""
        parts = {"test": self.test} | ({} if only_test else {"training": self.train or ()})
        present = {*subjects}
        absent = {part: [n for n in names if n not in present] for part, names in parts.items()}
        return "; ".join(
            f"{len(names):,} of the {len(parts[part]):,} listed {part} subjects are missing "
            f"({some(names, 4)})"
            for part, names in absent.items()
            if names
        )

    def test_note(self, subjects: Sequence[str]) -> str:
        """For data that is only scored."""
        spare = len(self.train or ()) + len(self.test) - self.whole if self.whole else 0
        is_whole = len({*self.test} - {*subjects}) <= spare
        return "; ".join(
            filter(None, [self.note, "" if is_whole else self.missing(subjects, True)])
        )

    def split(self, subjects: Sequence[str]) -> Split:
        """The last tenth of the training subjects validates, or trains if no epoch is chosen."""
        tested, trained = {*self.test}, {*(subjects if self.train is None else self.train)}
        test = tuple(name for name in subjects if name in tested)
        train = tuple(name for name in subjects if name in trained and name not in tested)
        held_out = max(LEAST_IN_A_PART, len(train) // 10) * (len(train) >= 2 * LEAST_IN_A_PART)
        is_whole = 0 < self.whole <= len(train) + len(test)
        missing = "" if is_whole else self.missing(subjects)
        note = "; ".join(filter(None, [self.note, missing])) if train else self.test_note(subjects)
        cut = len(train) - held_out
        return Split(train[:cut], train[cut:], test, note, validation_trains=True)


def read_partition(path: Path) -> Partition:
    if not path.is_file():
        raise GaitError(f"The partition file {path} does not exist, or is not a file.")
    try:
        content = json.loads(path.read_bytes(), object_pairs_hook=_distinct, parse_int=str)
    except ValueError as error:
        raise GaitError(f"The partition file {path} is not valid JSON: {error}") from None
    if not isinstance(content, dict) or not content.get("TEST_SET"):
        raise GaitError(f'{path} lists no test subjects. It needs {{"TEST_SET": ["001", ...]}}.')
    for key, names in content.items():
        if key not in LISTS:
            raise GaitError(f"{path} has the key {key}, but a partition has only {some(LISTS)}.")
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise GaitError(f"{key} in {path} must be a list of names.")
    train, test, probes, gallery = (tuple(sorted({*content.get(key, ())})) for key in LISTS)
    if both := sorted({*train} & {*test}):
        raise GaitError(f"{path} lists {some(both, 6)} both for training and for testing.")
    return Partition(test, train if "TRAIN_SET" in content else None, _keys(probes), _keys(gallery))


def _distinct(pairs: list[tuple[str, object]]) -> dict[str, object]:
    if len(dict(pairs)) < len(pairs):
        raise ValueError("it gives a key twice")
    return dict(pairs)


def _keys(sequences: Sequence[str]) -> tuple[str, ...]:
    """With degrees spelt as a store spells them."""
    split = (key.rpartition("-") for key in sequences)
    return tuple(f"{start}{dash}{view_label(view)}" for start, dash, view in split)
