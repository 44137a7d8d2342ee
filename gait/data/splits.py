"""Which subjects train, validate and test. A data set has one split in a run, for all models."""

from collections.abc import Sequence
from dataclasses import dataclass

from gait.errors import GaitError
from gait.files import digest
from gait.names import DATASET_TITLES

LEAST_IN_A_PART = 2


@dataclass(frozen=True)
class Split:
    """`note` is empty if this is the published split. `tuning` keeps the test subjects unseen."""

    train: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]
    note: str = ""
    tuning: bool = False
    validation_trains: bool = False

    @property
    def scored(self) -> tuple[str, ...]:
        return self.validation if self.tuning else self.test

    @property
    def scored_name(self) -> str:
        return "validation" if self.tuning else "test"

    @property
    def train_without_selection(self) -> tuple[str, ...]:
        """Who trains a recipe that keeps its last epoch: on CASIA-B, all of 001-074."""
        return self.train + (self.validation if self.validation_trains and not self.tuning else ())


def split_subjects(
    dataset: str, subjects: Sequence[str], oumvlp_split: str = "paper", tuning: bool = False
) -> Split:
    """`subjects` are in their natural order."""
    if len(subjects) < 3 * LEAST_IN_A_PART:
        raise GaitError(
            f"{DATASET_TITLES[dataset]} has too few subjects: {len(subjects)}, where training, "
            f"validation and test need {LEAST_IN_A_PART} each."
        )
    if dataset == "casia_b":
        parts, note = _casia_b(subjects)
    elif dataset == "oumvlp":
        parts, note = (_oumvlp_paper if oumvlp_split == "paper" else _oumvlp_standard)(subjects)
    else:
        # Ordered by a hash: a seeded shuffle that no library version can change.
        parts, note = _in_ratio(sorted(subjects, key=digest), 3, 1, 1), "subjects split 3:1:1"
    if min(map(len, parts)) < LEAST_IN_A_PART:
        raise GaitError(f"{DATASET_TITLES[dataset]} has too few subjects for the standard split.")
    train, validation, test = map(tuple, parts)
    return Split(train, validation, test, note, tuning, validation_trains=dataset == "casia_b")


Parts = tuple[Sequence[str], Sequence[str], Sequence[str]]


def _in_ratio(subjects: Sequence[str], *ratio: int) -> Parts:
    validation, test = (max(LEAST_IN_A_PART, len(subjects) * n // sum(ratio)) for n in ratio[1:])
    train = len(subjects) - validation - test
    return subjects[:train], subjects[train : train + validation], subjects[train + validation :]


def _casia_b(subjects: Sequence[str]) -> tuple[Parts, str]:
    train, validation, test = (
        [subject for subject in subjects if first <= int(subject) <= last]
        for first, last in ((1, 62), (63, 74), (75, 124))
    )
    if min(len(train), len(validation), len(test)) < LEAST_IN_A_PART:
        return _in_ratio(subjects, 62, 12, 50), f"{len(subjects)} subjects, split 62:12:50"
    note = "" if len(subjects) == 124 else f"only {len(subjects)} of 124 subjects"
    return (train, validation, test), note


def _oumvlp_paper(subjects: Sequence[str]) -> tuple[Parts, str]:
    if len(subjects) < 10_000:
        return _in_ratio(subjects, 3, 1, 1), f"{len(subjects):,} subjects, split 3:1:1"
    return (subjects[:6000], subjects[6000:8000], subjects[8000:10_000]), ""


def _oumvlp_standard(subjects: Sequence[str]) -> tuple[Parts, str]:
    odd = [subject for subject in subjects if int(subject) % 2 and int(subject) <= 10_305]
    test = sorted(set(subjects) - set(odd))
    cut = len(odd) - max(LEAST_IN_A_PART, len(odd) // 10)
    return (odd[:cut], odd[cut:], test), "the standard split, not the two-stage paper's"
