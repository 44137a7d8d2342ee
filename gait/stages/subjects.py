"""Who takes part in a job, and the record of whom a model has seen."""

import pkgutil
from collections.abc import Iterable

from gait.config.settings import Section
from gait.data.splits import Split, split_subjects
from gait.data.store import Store
from gait.errors import GaitError, some
from gait.evaluation.protocols import ProbeSet, standard_probe_sets
from gait.models.card import Card, Lineage


class Splitting(Section):
    """`rule` names one of a data set's splits, and `gallery` the walks that it enrols."""

    rule: str
    tuning: bool = False
    gallery: tuple[str, ...] = ()

    def of(self, store: Store) -> Split:
        return split_subjects(pkgutil.resolve_name(self.rule), store.labels("subject"), self.tuning)

    def probe_sets(self, store: Store, subjects: tuple[str, ...]) -> list[ProbeSet]:
        return standard_probe_sets(store.of_subjects(subjects), self.gallery)


def _fingerprints(store: Store, subjects: Iterable[str]) -> dict[str, str]:
    least = store.of_subjects(tuple(subjects)).groupby("subject").fingerprint.min()
    return {str(subject): f"{int(value):016x}" for subject, value in least.items()}


def lineage(
    earlier: Card | None, store: Store, trained: Iterable[str], selected: Iterable[str] = ()
) -> list[Lineage]:
    """The earlier model's data, then this store's."""
    ours = Lineage(
        dataset=store.dataset,
        simulated=store.simulated,
        digest=store.digest,
        trained=_fingerprints(store, trained),
        selected=_fingerprints(store, selected),
    )
    return [*(data for data in (earlier.lineage if earlier else []) if data != ours), ours]


def seen_subjects(card: Card, store: Store, count_selection: bool = True) -> set[str]:
    """The store's subjects that shaped the model: by name in the same data set, else by content."""
    seen: set[str] = set()
    for data in card.lineage:
        known = data.trained | (data.selected if count_selection else {})
        if (data.dataset, data.simulated) == (store.dataset, store.simulated):
            seen |= known.keys() & set(store.index.subject.unique())
        prints = {int(fingerprint, 16) for fingerprint in known.values()}
        seen.update(
            store.index.subject[[value in prints for value in store.index.fingerprint.tolist()]]
        )
    return seen


def require_unseen(card: Card, store: Store, split: Split) -> None:
    leaked = seen_subjects(card, store, count_selection=not split.tuning) & set(split.scored)
    if leaked:
        raise GaitError(
            f"{card.model} was trained on {split.scored_name} subjects of {store.dataset} "
            f"({some(sorted(leaked), 6)}), so scoring them would flatter it. Use the split it was "
            "trained under; if these are other people with the same names, rename them."
        )
