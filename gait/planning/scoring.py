"""What each model is scored on, and how."""

from typing import Any, NamedTuple

from gait.evaluation.suites import PAPER_VIEWS
from gait.names import BEFORE
from gait.planning.run import Run
from gait.planning.smvit import Smvit
from gait.planning.sources import Source
from gait.recipes import ENCODERS, MODELS

# With more views than this, only the pairs and triples spread around the circle are scored.
MOST_VIEWS_FOR_ALL_SETS = 16
ON_STAGE1 = ("stage1", "stage1_mean", "stage2", "two_stage")


class ScoreFile(NamedTuple):
    """`on` is a data set, one of SMViT's splits, or `open_set`."""

    model: str
    on: str
    repeat: str


def encoder_of(model: str) -> str:
    """The training whose embeddings a model is scored from."""
    return "stage1" if model in ON_STAGE1 else model


def scored_on(run: Run, model: str) -> list[Source]:
    """Its own data set first, then all others that have what it takes. The demo keeps to a few."""
    home = run.training_set(model)
    others = [each for each in run.sources.values() if each is not home]
    if run.config.is_demo:
        others = [] if run.recipe(model) else [run.sources["casia_b"]]
    if run.takes_frames(model):
        others = [each for each in others if each.has_frames]
    return [each for each in (home, *others) if each.splitting.scores_anyone]


def closed_scores(run: Run, model: str, repeats: list[str]) -> list[ScoreFile]:
    """A model's score files, after those of its control."""
    if model == "smvit":
        series, places = Smvit(run).variants, [str(split) for split in run.config.smvit.splits]
    else:
        series = run.variants_of(model) if model in ENCODERS else [*MODELS[model].series]
        places = [each.name for each in scored_on(run, model)]
    files = [ScoreFile(BEFORE, on, "") for on in places[:1] if run.initial(model)]
    files += [ScoreFile(name, on, repeat) for name in series for on in places for repeat in repeats]
    if model == "two_stage":  # this control only fuses views
        unfused = [name for name in places if not run.sources[name].dataset.benchmark.fuses_views]
        files = [each for each in files if each.model != "stage1_mean" or each.on not in unfused]
    return [ScoreFile("pixels", on, "") for on in places] + files


def open_scores(run: Run, model: str, repeats: list[str]) -> list[ScoreFile]:
    names = run.variants_of(model) if model == "two_stage" or model in ENCODERS else []
    return [ScoreFile(name, "open_set", repeat) for name in names for repeat in repeats]


def varied(run: Run, series: str) -> dict[str, Any] | None:
    return run.variants[series].varied or None if series in run.variants else None


def has_paper_views(source: Source) -> bool:
    """Whether the two-stage paper's Tables 4 and 5 can be made of it."""
    return source.name == "casia_b" and set(PAPER_VIEWS) <= set(source.survey.views)


def protocols(run: Run, model: str, source: Source) -> dict[str, Any]:
    """Stage 2 and its controls get every pair and triple of the data set that it trained on."""
    at_home = source.name == run.config.training_set("two_stage")
    in_paper = model in (*ON_STAGE1, "pixels")
    all_sets = in_paper and at_home and len(source.survey.views) <= MOST_VIEWS_FOR_ALL_SETS
    chosen = {
        "splitting": source.splitting,
        "benchmark": source.dataset.benchmark,
        "fusion": "none" if model == "stage1" else "all" if all_sets else "spread",
        "paper_tables": in_paper and has_paper_views(source),
        "source": source.content,
    }
    if model != "pixels":
        chosen |= {"model": model, "single": model != "stage1_mean"}
        return chosen | {"varied": varied(run, model)}
    inherited = run.initial_card.lineage if run.initial_card and run.initial("stage1") else []
    chosen["any_direction"] = source.dataset.any_direction
    return chosen | {"everyone": not at_home and source.name not in [d.dataset for d in inherited]}
