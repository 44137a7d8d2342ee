"""Every table and figure: what makes it, and from which scores."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from gait.datasets import DATASETS
from gait.files import digest, file_digest, workflow_folder
from gait.names import BEFORE
from gait.planning.run import Run
from gait.planning.scoring import ScoreFile, closed_scores, has_paper_views, open_scores
from gait.planning.smvit import Smvit
from gait.planning.sources import Source
from gait.recipes import ENCODERS, MODELS, SERIES
from gait.runtime.calls import Given
from gait.runtime.code import PACKAGE


@dataclass(frozen=True)
class Item:
    """`function` is `module:function` within `gait.reporting`; the papers' items have a script."""

    name: str
    scores: list[ScoreFile]
    function: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    pictures_of: Source | None = None

    @property
    def is_figure(self) -> bool:
        return "_figure" in (self.function or self.name)

    @property
    def arguments(self) -> dict[str, Any]:
        """For its call."""
        shared = {"options": self.options, "depends_on": wording_digest()}
        if self.function:
            return shared | {"maker": f"gait.reporting.{self.function}"}
        script = workflow_folder() / "workflow" / "scripts" / f"{self.name}.py"
        return shared | {"maker": Given(str(script), self.name), "uses": [f"{script}:make"]}


@cache
def wording_digest() -> str:
    """Of what tables, figures and the page show that is neither code nor a score."""
    files = [Path(PACKAGE, "reporting", name) for name in ("published.csv", "report.html.jinja")]
    datasets = [(each.title, each.published) for each in DATASETS.values()]
    return digest([*map(file_digest, files), datasets, SERIES, [m.title for m in MODELS.values()]])


def items_of(run: Run, model: str, repeats: list[str]) -> list[Item]:
    scores = closed_scores(run, model, repeats)
    if paper := {"two_stage": _two_stage, "smvit": _smvit}.get(model):
        return paper(run, [each for each in scores if each.model != BEFORE])
    if model not in ENCODERS or not scores:
        return []
    home = run.sources[scores[0].on]
    away, scores = scores, [each for each in scores if each.on == home.name]
    items = [Item(f"{model}_metrics", away, "model_tables:metrics")]
    items += [Item(f"{model}_training", scores, "model_figures:training")]
    if len(home.survey.views) > 1 and home.dataset.benchmark.grid and home.survey.density > 0.4:
        items += [Item(f"{model}_views", scores, "model_tables:probe_views")]
        items += [_cross_view(model, scores, model)] if model in run.variants else []
    return items


def _cross_view(model: str, scores: list[ScoreFile], series: str) -> Item:
    return Item(f"{model}_cross_view", scores, "model_figures:cross_view", {"model": series})


def _two_stage(run: Run, scores: list[ScoreFile]) -> list[Item]:
    source, is_the_papers = run.training_set("two_stage"), not run.config.stage1.curriculum
    home, views = [each for each in scores if each.on == source.name], source.survey.views
    stage1 = [each for each in home if each.model == "stage1"]
    items = [Item(f"two_stage_table{number}", home) for number in (1, 2, 3)[: len(views)]]
    if "casia_b" in run.sources and has_paper_views(run.sources["casia_b"]):
        away = [each for each in scores if each.on == "casia_b"]
        items += [Item("two_stage_table4", away), Item("two_stage_table5", away)]
    if len(views) > 1:
        items += [
            Item("two_stage_figure1", stage1, options={"whole": not is_the_papers}),
            *([Item("two_stage_figure2", stage1)] if is_the_papers else []),
            Item("two_stage_figure3", home),
            _cross_view("two_stage", home, "stage1"),
            Item("two_stage_view_count", home, "model_figures:view_count"),
            Item("two_stage_forgetting", stage1, "two_stage_figures:forgetting"),
        ]
    return items


def _smvit(run: Run, scores: list[ScoreFile]) -> list[Item]:
    smvit = Smvit(run)
    items = [Item(f"smvit_{name}", scores) for name in ("table1", "table2", "figure7", "figure8")]
    items += [Item("smvit_splits", scores, "smvit_tables:splits")]
    items += [Item("smvit_figure4", scores, pictures_of=smvit.source)]
    of_views = {"smvit_figure5": "54", "smvit_figure6": "126", "smvit_figure9": "18"}
    items += [Item(name, scores) for name, view in of_views.items() if view in smvit.views]
    if len(smvit.views) > 1:
        options = {"reference": smvit.reference}
        items += [Item("smvit_transfer", scores, "smvit_tables:transfer", options=options)]
        items += [Item("smvit_figure10", scores, options=options)]
    return items


def joint_items(run: Run, shown: dict[str, list[str]]) -> list[Item]:
    """What sets the embedding models side by side, on the data set that the encoders train on."""
    models = {model: repeats for model, repeats in shown.items() if model != "smvit"}
    scores = [*dict.fromkeys(each for m in models for each in closed_scores(run, m, models[m]))]
    if not scores:
        return []
    home = run.config.training_set("parts") or ""
    source = run.sources[home if any(each.on == home for each in scores) else scores[0].on]
    strangers = [each for model in models for each in open_scores(run, model, models[model])]
    here = [each for each in scores if each.on == source.name]
    return [
        Item("leaderboard", scores, "model_tables:leaderboard"),
        Item("leaderboard", here, "model_figures:leaderboard"),
        *[Item("cross_dataset", scores, "model_tables:cross_dataset")] * (len(here) < len(scores)),
        Item("metrics", here, "model_tables:metrics"),
        Item("cmc", here, "model_figures:cmc"),
        Item("roc", here, "model_figures:roc"),
        *([Item("open_set", strangers, "model_tables:open_set")] if strangers else []),
        Item("samples", here, "picture_figures:samples", pictures_of=source),
        Item("confusions", here, "picture_figures:confusions", pictures_of=source),
    ]
