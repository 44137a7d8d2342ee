"""The record of whom a model has seen."""

from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from gait.data.splits import Split
from gait.data.store import Store
from gait.datasets import LAYOUTS
from gait.errors import GaitError, some
from gait.models.card import Card, Lineage


@lru_cache(maxsize=4)
def _fingerprints(store: Store, subjects: tuple[str, ...]) -> dict[str, str]:
    index, found = store.of_subjects(subjects), defaultdict[str, str](str)
    for subject, fingerprint in zip(
        index.subject.tolist(), index.fingerprint.tolist(), strict=True
    ):
        found[subject] += f"{fingerprint:016x}"
    return dict(found)


def lineage(
    earlier: Card | None, store: Store, trained: Iterable[str], selected: Iterable[str] = ()
) -> list[Lineage]:
    """The earlier model's data, then this store's."""
    ours = Lineage(
        dataset=store.dataset,
        simulated=store.simulated,
        digest=store.digest,
        trained=_fingerprints(store, tuple(trained)),
        selected=_fingerprints(store, tuple(selected)),
        has_every_walk=True,
    )
    return [*(data for data in (earlier.lineage if earlier else []) if data != ours), ours]


def seen_subjects(card: Card, store: Store, count_selection: bool = True) -> set[str]:
    """The store's subjects that shaped the model: by any walk that it knows, and by name.

    Names count where they mean the same people: in an official data set, and in one where a known
    walk is still under its name. A model that remembers one walk a subject cannot show that, and
    so takes all names for the same people.
    """
    seen: set[str] = set()
    walks = list(zip(store.index.subject.tolist(), store.index.fingerprint.tolist(), strict=True))
    for data in card.lineage:
        known = data.trained | (data.selected if count_selection else {})
        owners = {
            int(prints[at : at + 16], 16): name
            for name, prints in known.items()
            for at in range(0, len(prints), 16)
        }
        found = {(subject, owners[walk]) for subject, walk in walks if walk in owners}
        seen |= {subject for subject, _ in found}
        is_same_kind = (data.dataset, data.simulated) == (store.dataset, store.simulated)
        is_official = data.dataset in LAYOUTS and not data.simulated
        if any(now == then for now, then in found) or (
            is_same_kind and (is_official or not data.has_every_walk)
        ):
            seen |= known.keys() & {subject for subject, _ in walks}
    return seen


def namesakes(card: Card, store: Store, subjects: Iterable[str]) -> list[str]:
    """Those of `subjects` who share only a name with one that the model knows from like data."""
    alike = [data for data in card.lineage if data.dataset == store.dataset]
    names = {name for data in alike for name in data.trained | data.selected}
    return [subject for subject in subjects if subject in names]


def require_unseen(card: Card, store: Store, split: Split) -> None:
    leaked = seen_subjects(card, store, count_selection=not split.tuning) & set(split.scored)
    if leaked:
        raise GaitError(
            f"{card.model} was trained on {split.scored_name} subjects of {store.dataset} "
            f"({some(sorted(leaked), 6)}), so scoring them would flatter it. Use the split it was "
            "trained under; if these are other people with the same names, rename them."
        )
