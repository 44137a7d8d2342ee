"""Making the model file that people use: the weights, and a threshold for strangers."""

from pathlib import Path

from gait.data.store import open_store
from gait.evaluation.calibration import check_threshold, fit_tails
from gait.evaluation.score_set import ScoreSet
from gait.models.card import Calibration
from gait.models.model_file import load_networks, save_networks
from gait.progress import log
from gait.stages.embed import fuser
from gait.stages.embedding_file import read_embeddings
from gait.stages.facts import score_facts
from gait.stages.job import Job
from gait.stages.subjects import Splitting, require_unseen, seen_subjects

# Every walk is compared with every other, and more people than this add little.
MOST_PEOPLE = 400


def package_model(
    job: Job,
    *,
    store: Path,
    checkpoint: Path,
    embeddings: Path,
    re_embedder: Path | None = None,
    model_file: Path,
    scores: Path,
    model: str,
    splitting: Splitting,
    false_accept_rate: float,
    encoder: str | None = None,
) -> None:
    """Validation subjects calibrate; if they were trained on, half of the test subjects do."""
    data = open_store(store)
    networks, card = load_networks(checkpoint, encoder)
    if re_embedder:
        second, stage2 = load_networks(re_embedder)
        networks |= second
        joined = {"networks": card.networks | stage2.networks, "steps": card.steps + stage2.steps}
        card = stage2.model_copy(update=joined)
    split = splitting.of(data)
    require_unseen(card, data, split)
    fitting, checking = split.validation, () if split.tuning else split.test
    if seen_subjects(card, data, count_selection=False) & set(split.validation):
        half = len(split.test) // 2
        fitting, checking = split.test[:half], split.test[half:]
    fitting, checking = fitting[:MOST_PEOPLE], checking[:MOST_PEOPLE]

    embed = fuser(read_embeddings(embeddings), networks.get("re_embedder"))
    name = "stage2" if re_embedder else model
    score_set = ScoreSet(facts=score_facts(name, card, data, "test", checking, split.note))
    calibration = None
    if tails := fit_tails(splitting.probe_sets(data, fitting), embed):
        single, fused, people = tails
        calibration = Calibration(
            single=single, fused=fused, false_accept_rate=false_accept_rate, people=people
        )
        check_threshold(
            score_set, splitting.probe_sets(data, checking), embed, single, false_accept_rate
        )
        score_set.facts |= {"false_accept_rate": false_accept_rate, "calibrated_on": people}
    else:
        log.info("Too few held-out subjects for a threshold: use `gait calibrate` on a gallery.")
    card = card.model_copy(update={"model": model, "calibration": calibration})
    save_networks(model_file, networks, card)
    score_set.write(scores)
