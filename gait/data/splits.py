"""Which subjects train, validate and test. A data set has one split in a run, for all models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from gait.errors import GaitError

LEAST_IN_A_PART = 2


@dataclass(frozen=True)
class Split:
    """`note` is empty if this is the published split. `tuning` keeps the test subjects unseen.

    While tuning, the last `lent_to_tuning` training subjects validate too.
    """

    train: tuple[str, ...]
    validation: tuple[str, ...]
    test: tuple[str, ...]
    note: str = ""
    tuning: bool = False
    validation_trains: bool = False
    lent_to_tuning: int = 0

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
    rule: Callable[[Sequence[str]], Split], subjects: Sequence[str], tuning: bool = False
) -> Split:
    """`subjects` are in their natural order."""
    split = rule(subjects)
    is_one_part = not split.validation and not (split.train and split.test)
    if is_one_part and len(subjects) >= LEAST_IN_A_PART:
        return replace(split, tuning=tuning)
    if min(map(len, (split.train, split.validation, split.test))) < LEAST_IN_A_PART or (
        len(subjects) < 3 * LEAST_IN_A_PART
    ):
        raise GaitError(
            f"There are too few subjects: {len(subjects)}, where training, validation and test "
            f"need {LEAST_IN_A_PART} each under this split."
        )
    if tuning and (lent := split.lent_to_tuning):
        split = replace(
            split, train=split.train[:-lent], validation=split.train[-lent:] + split.validation
        )
    return replace(split, tuning=tuning)


def everyone_trains(subjects: Sequence[str]) -> Split:
    return Split(tuple(subjects), (), (), "every subject trains")


def nobody_trains(subjects: Sequence[str]) -> Split:
    return Split((), (), tuple(subjects))


def in_ratio(subjects: Sequence[str], *ratio: int) -> list[tuple[str, ...]]:
    """Training, validation and test subjects, in their order."""
    validation, test = (max(LEAST_IN_A_PART, len(subjects) * n // sum(ratio)) for n in ratio[1:])
    train = len(subjects) - validation - test
    ends = (0, train, train + validation, len(subjects))
    return [tuple(subjects[start:stop]) for start, stop in pairwise(ends)]
