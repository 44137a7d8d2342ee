"""Which models a command makes, and which its scores, tables and figures show."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gait.errors import GaitError, some
from gait.names import BEFORE
from gait.planning.report_items import Item, items_of, joint_items
from gait.planning.run import Run
from gait.planning.scoring import ScoreFile, closed_scores, encoder_of, open_scores, scored_on
from gait.planning.smvit import Smvit
from gait.progress import duration
from gait.recipes import ENCODERS, MODELS
from gait.runtime.calls import PlannedJob
from gait.runtime.graph import Graph
from gait.runtime.machine import Machine
from gait.runtime.records import record_path
from gait.stages.splitting import require_enough

LONGEST_DEFAULT_ON_A_CPU = 2 * 3600
_SEED = r"(-seed\d+)?"
# Each target, with the names of the jobs that forcing it runs again.
TARGETS = {name: rf"train/{name}(\+.*)?{_SEED}" for name in ENCODERS} | {
    "preprocess": "preprocess/.*",
    "stage1": f"stage1{_SEED}/.*",
    "embed": f"embed/stage1{_SEED}-.*",
    "stage2": f"stage2{_SEED}/.*",
    "two_stage": f"stage[12]{_SEED}/.*",
    "stage1_all": f"stage1_all{_SEED}/.*",
    "smvit": f"smvit{_SEED}/.*",
    "tables": "tables/.*",
    "figures": "figures/.*",
    "report": "report",
    "all": "tables/.*|figures/.*|report",
}
_REPORTING = re.compile(r"(.*/)?(tables|figures)(/.*)?|report|.*/(report\.html|scores\.csv)")


@dataclass
class Selection:
    run: Run
    targets: Collection[str]  # names and paths
    graph: Graph
    machine: Machine
    score_path: Callable[[ScoreFile], Path]

    @property
    def takes_defaults(self) -> bool:
        reports = any(map(_REPORTING.fullmatch, self.targets))
        return "all" in self.targets or (reports and MODELS.keys().isdisjoint(self.targets))

    def lacks(self, model: str, only_to_show: bool = False) -> str:
        """Why the data does not allow a model, or nothing if it does."""
        run = self.run
        if model == "smvit":
            return Smvit(run).lacks
        if not run.config.training_set("parts" if model in ENCODERS else "two_stage"):
            return "needs a data set to train on"
        source, encoder = run.training_set(model), ENCODERS.get(model)
        named = run.encoder if only_to_show else run.config.encoder
        if encoder and not (encoder.networks or named):
            return "needs encoder=FILE.py:CLASS"
        if not encoder and not source.splitting.scores_anyone:
            return f"needs validation subjects, and split.{source.name} leaves none"
        takes_frames = run.takes_frames(model)
        if takes_frames and not source.survey.frames:
            return f"needs silhouette frames, and {source.name} holds only GEIs"
        if takes_frames and not source.has_frames:
            return f"needs {source.dataset.title}'s frames: data='{{{source.name}_frames: true}}'"
        return ""

    def require(self, model: str, target: str) -> None:
        if reason := self.lacks(model):
            raise GaitError(f"{target} {reason}.")
        if model != "smvit":
            home = self.run.training_set(model)
            require_enough(home.splitting, home.dataset, home.survey, trains=True)
            for source in scored_on(self.run, model):
                require_enough(source.splitting, source.dataset, source.survey, trains=False)

    def own_jobs(self, model: str, repeats: list[str]) -> list[PlannedJob]:
        """Those that only this model needs."""
        files = closed_scores(self.run, model, repeats) + open_scores(self.run, model, repeats)
        control = self.graph.upstream(self.score_path(f) for f in files if f.model == "pixels")
        return [
            job for job in self.graph.upstream(map(self.score_path, files)) if job not in control
        ]

    def left_out(self, model: str) -> str:
        """Why a model is not among the defaults, or nothing if it is."""
        run = self.run
        if (reason := self.lacks(model)) or model in self.targets:
            return reason
        if run.initial_card and run.initial_card.model in (model, encoder_of(model)):
            return ""
        if MODELS[model].on_request:
            return f"runs on request: name the target {model}"
        if (
            model not in (*ENCODERS, "smvit")
            and not (on := run.training_set(model).dataset).in_papers
        ):
            return f"runs on {on.title} on request: name the target {model}"
        self.require(model, model)
        seconds = self.machine.seconds(self.own_jobs(model, [""]))
        if self.machine.has_gpus or seconds <= LONGEST_DEFAULT_ON_A_CPU:
            return ""
        return (
            f"would take roughly {duration(seconds)} without a GPU: name the target {model}, or "
            f"shorten it with {MODELS[model].shorten}"
        )

    @cached_property
    def made(self) -> list[str]:
        return [
            m for m in MODELS if m in self.targets or (self.takes_defaults and not self.left_out(m))
        ]

    def was_scored(self, model: str, repeat: str = "") -> bool:
        if self.lacks(model, only_to_show=True):
            return False
        files = closed_scores(self.run, model, [repeat])
        own = (each for each in files if each.model not in ("pixels", BEFORE))
        return any(record_path(self.run.root, self.score_path(each)).exists() for each in own)

    def _is_finished(self, model: str, repeat: str) -> bool:
        if not self.was_scored(model, repeat):
            return False
        try:
            self.run.user_code(model)
        except GaitError:  # the encoder was since moved or broken
            return False
        files = closed_scores(self.run, model, [repeat]) + open_scores(self.run, model, [repeat])
        return not any(job.trains for job in self.graph.to_run([*map(self.score_path, files)]))

    @cached_property
    def shown(self) -> dict[str, list[str]]:
        """The models that are made, and those finished under these settings, with their repeats."""
        shown: dict[str, list[str]] = {}
        for model in MODELS:
            repeats = self.run.repeats
            if model in self.made:
                self.require(model, model)
            else:
                repeats = [repeat for repeat in repeats if self._is_finished(model, repeat)]
            shown |= {model: repeats} if repeats else {}
        return shown

    @property
    def absent(self) -> dict[str, str]:
        return {m: self.lacks(m) or "was not asked for" for m in MODELS if m not in self.shown}

    @property
    def scores(self) -> list[ScoreFile]:
        if not self.shown:
            reasons = "".join(f"\n  {model} {self.left_out(model)}." for model in MODELS)
            raise GaitError(f"Nothing can run on {some(self.run.sources)} by default:{reasons}")
        kinds, shown = (closed_scores, open_scores), self.shown.items()
        return [
            *dict.fromkeys(f for kind in kinds for each in shown for f in kind(self.run, *each))
        ]

    @cached_property
    def items(self) -> list[Item]:
        """The tables and figures, in the order of the report."""
        own = [item for both in self.shown.items() for item in items_of(self.run, *both)]
        return joint_items(self.run, self.shown) + own

    def item(self, name: str, is_figure: bool) -> Item:
        for item in self.items:
            if (item.name, item.is_figure) == (name, is_figure):
                return item
        raise GaitError(f"This run has no {name}. It has {some(i.name for i in self.items)}.")
