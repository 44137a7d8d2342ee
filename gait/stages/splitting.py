"""Who takes part in a job, and which of their walks are probes."""

import pkgutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

from gait.config.schema import Config
from gait.config.settings import Section
from gait.data.partitions import Partition, read_partition
from gait.data.splits import LEAST_IN_A_PART, Split, everyone_trains, nobody_trains, split_subjects
from gait.data.store import Store
from gait.data.survey import Survey
from gait.datasets.description import Dataset
from gait.errors import GaitError, some
from gait.evaluation.protocols import ProbeSet, standard_probe_sets
from gait.runtime.code import reference


class Splitting(Section):
    """`rule` names one of a data set's splits, unless a `partition` lists the subjects.

    `gallery` has the walks that it enrols.
    """

    rule: str = ""
    partition: Partition | None = None
    tuning: bool = False
    gallery: tuple[str, ...] = ()

    def among(self, subjects: Sequence[str]) -> Split:
        if self.partition:
            return replace(self.partition.split(subjects), tuning=self.tuning)
        return split_subjects(pkgutil.resolve_name(self.rule), subjects, self.tuning)

    @property
    def scores_anyone(self) -> bool:
        """Unless everyone trains, or nobody validates while tuning."""
        return self.rule not in map(reference, [everyone_trains, *[nobody_trains] * self.tuning])

    def of(self, store: Store) -> Split:
        return _without_copies(self.among(store.labels("subject")), store)

    def probe_sets(self, store: Store, subjects: tuple[str, ...]) -> list[ProbeSet]:
        return standard_probe_sets(store.of_subjects(subjects), self.gallery)

    def of_subjects_alone(self) -> Self:
        """For a job that no choice of probes may run again."""
        partition = self.partition and replace(self.partition, probes=(), gallery=())
        return self.model_copy(update={"gallery": (), "partition": partition})


def splitting_for(config: Config, dataset: Dataset) -> Splitting:
    name, rules = dataset.name, dataset.splits or {"": nobody_trains}
    chosen, listed = (
        getattr(config.split, name, next(iter(rules))),
        getattr(config.split, f"{name}_test", ()),
    )
    ways = [name in config.partitions, bool(listed), chosen != next(iter(rules))]
    if sum(ways) > 1:
        raise GaitError(
            f"Config: give one of partitions.{name}, split.{name}_test and split.{name}."
        )
    file = Path(config.partitions[name]).expanduser() if ways[0] else None
    partition = Partition(listed, note="the listed test subjects") if listed else None
    if file or not dataset.splits:
        partition = partition_of(dataset, file)
    return Splitting(
        rule="" if partition else reference(rules[chosen]),
        partition=partition,
        tuning=config.score_on == "validation",
        gallery=getattr(config.split, f"{name}_gallery", dataset.gallery),
    )


def partition_of(dataset: Dataset, file: Path | None) -> Partition | None:
    """The user's, marked if it is not the published one, or else the data set's own."""
    if file is None:
        return dataset.partition
    found, official, side = read_partition(file), dataset.partition, dataset.benchmark.listed
    if side and not getattr(found, side):
        key = "PROBE_SET" if side == "probes" else "GALLERY_SET"
        raise GaitError(f"{file} has no {key}, which scoring {dataset.title} needs.")
    if official:
        # Published lists may leave out a name that no copy of the data has.
        pairs = ((found.train or (), official.train or ()), (found.test, official.test))
        is_published = all(
            {*a} <= {*b} and len(b) - len(a) <= bool(official.whole) for a, b in pairs
        )
    else:
        counts = len(found.train or ()), len(found.test)
        is_published = bool(dataset.listed and counts == dataset.listed[1:])
    whole = official.whole if official and is_published else 0
    return replace(found, whole=whole, note="" if is_published else "the partition file's split")


def require_list(dataset: Dataset, partition: Partition | None, how: str) -> None:
    """`how` tells the user where to name the file."""
    side = dataset.benchmark.listed
    if dataset.listed and not (partition and (not side or getattr(partition, side))):
        raise GaitError(
            f"{dataset.title}'s published scores rest on a list that we may not pass on. Take "
            f"datasets/{dataset.listed.file} from OpenGait, and give it as {how}."
        )


def require_enough(splitting: Splitting, dataset: Dataset, found: Survey, trains: bool) -> None:
    """Stop before training if the split or the protocols cannot be made of this data."""
    walks, names, title, gallery = (
        found.walks,
        found.walk_names,
        dataset.title,
        {*splitting.gallery},
    )
    require_list(dataset, splitting.partition, f"partitions='{{{dataset.name}: FILE.json}}'")
    if unknown := gallery - {*names} - {*dataset.gallery}:
        raise GaitError(
            f"split.{dataset.name}_gallery names the walk {some(unknown)}, but the walks are "
            f"{some(names)}. Put a name such as '01' in quotes."
        )
    if gallery and (not gallery & {*names} or gallery >= {*names}):
        raise GaitError(
            f"{title} has too few walks: {some(names)}. Scoring needs one of the gallery's "
            f"({some(sorted(gallery))}), and another as the probe."
        )
    try:
        split = splitting.among(found.subjects)
    except GaitError as error:
        hint = f" To train on them all: split='{{{dataset.name}: all}}'." * (
            "all" in dataset.splits
        )
        raise GaitError(f"{dataset.name}: {error}{hint}") from None
    parts = {"training": split.train} if trains else {}
    parts |= {split.scored_name: split.scored} if split.test or splitting.partition else {}
    for part, subjects in parts.items():
        if len(subjects) < LEAST_IN_A_PART:
            raise GaitError(
                f"{title} has {len(subjects)} of the {LEAST_IN_A_PART} {part} subjects that it "
                f"needs at least: {split.note}. Its subjects are {some(found.subjects, 6)}."
            )
        if sum(walks[subject] > 1 for subject in subjects) < 2:
            raise GaitError(
                f"{title} has too few walks: only {sum(n > 1 for n in walks.values())} of "
                f"{len(walks)} subjects have two or more, and the {part} subjects need two "
                "such. Check that {walk} in the layout tells a subject's walks apart."
            )


def _without_copies(split: Split, store: Store) -> Split:
    """Whoever has a walk of a training subject is that subject, whatever their name."""
    index = store.index[store.index.fingerprint.duplicated(keep=False)]
    known = index.subject.isin(split.train + (() if split.tuning else split.validation))
    copying = {*index.subject[index.fingerprint.isin(index.fingerprint[known])]}
    if not (copies := [subject for subject in split.scored if subject in copying]):
        return split
    kept = tuple(subject for subject in split.scored if subject not in copying)
    if len(kept) < LEAST_IN_A_PART:
        raise GaitError(
            f"The {split.scored_name} subjects {some(copies, 6)} have walks that copy a training "
            "subject's, which leaves too few to score. `gait inspect` lists identical walks."
        )
    note = f"without {some(copies, 6)}, whose walks copy a training subject's"
    split = replace(split, note="; ".join(filter(None, [split.note, note])))
    return replace(split, validation=kept) if split.tuning else replace(split, test=kept)
