"""What every score says about where it came from."""

from collections.abc import Sized
from typing import Any

from gait.data.store import Store
from gait.models.card import Card
from gait.names import SCORED_ON_SIMULATED, TRAINED_ON_SIMULATED, UNKNOWN_SUBJECTS


def model_notes(card: Card | None, store: Store) -> list[str]:
    """What a reader of any score must know about the data and the weights."""
    notes = [SCORED_ON_SIMULATED] * store.simulated
    if card:
        notes += [TRAINED_ON_SIMULATED] * card.simulated
        notes += [UNKNOWN_SUBJECTS] * card.has_unknown_subjects
    return notes


def score_facts(
    model: str, card: Card | None, store: Store, split: str, subjects: Sized, split_note: str
) -> dict[str, Any]:
    """`card` is None for the pixel control. The notes name all that is not as published."""
    simulated = store.simulated or bool(card and card.simulated)
    notes = model_notes(card, store) + [split_note] * bool(split_note)
    notes += card.changes if card else []
    facts = {
        "dataset": store.dataset,
        "digest": store.digest,
        "pictures": store.pictures_digest(),
        "model": model,
        "trained_on": "",
        "split": split,
        "subjects": len(subjects),
        "split_note": split_note,
        "simulated": simulated,
        "notes": notes,
    }
    if card is None:
        return facts
    encoder = card.networks.get("encoder")
    return facts | {
        "trained_on": "+".join(dict.fromkeys(data.dataset for data in card.lineage)),
        "seed": card.seed,
        "training_subjects": len(card.lineage[-1].trained),
        "parameters": card.parameters,
        "training_seconds": card.training_seconds,
        "devices": card.devices,
        "changes": card.changes,
        "distance": card.distance,
        "settings": card.settings.get(card.model, card.settings),
        "made_with": card.made_with,
        "user_class": encoder.user_class if encoder else "",
    }
