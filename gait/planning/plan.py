"""The plan of a run: which targets the data and the hardware allow, and the files of each."""

from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from gait.code_digest import code_digest
from gait.config import load_config
from gait.errors import GaitError, some
from gait.files import file_digest
from gait.planning import exhibits
from gait.planning.calls import call
from gait.planning.datasets import find_datasets
from gait.planning.encoders import SECTIONS, Encoders
from gait.planning.estimates import Estimate, estimate
from gait.planning.exhibits import Exhibit
from gait.planning.record import read_record, require_comparable, require_same_datasets
from gait.planning.run import Run, Wildcards
from gait.planning.scoring import Scoring
from gait.planning.smvit import Smvit
from gait.planning.two_stage import TwoStage
from gait.progress import duration

MODELS = ("two_stage", "stage1_all", "smvit", *SECTIONS)
PARTIAL_TARGETS = ("preprocess", "stage1", "embed", "stage2")
REPORTING_TARGETS = ("all", "tables", "figures", "report")
LONGEST_DEFAULT_ON_A_CPU = 2 * 3600


class Plan:
    """`targets` gives the command's targets, which Snakemake knows only after parsing."""

    def __init__(
        self,
        raw_config: Mapping[str, Any],
        targets: Callable[[], Collection[str]],
        gpus: Callable[[], int],
        is_main_process: bool = True,
    ) -> None:
        config = load_config(raw_config)
        self.root = Path("results") / (config.run or ("demo" if config.is_demo else "main"))
        record = read_record(self.root)
        require_same_datasets(config, self.root, record)
        datasets = find_datasets(config, self.root, record.get("datasets", {}), is_main_process)
        self.run = run = Run(config, self.root, datasets)
        require_comparable(run, record)
        self.two_stage, self.smvit, self.encoders = TwoStage(run), Smvit(run), Encoders(run)
        self.scoring = Scoring(run, self.two_stage, self.encoders)
        self._targets, self._gpus = targets, gpus
        if run.initial_card and (
            run.initial_card.model == "smvit" or run.initial_card.model not in MODELS
        ):
            raise GaitError(
                f"init_from is a {run.initial_card.model} file. It takes a two_stage, parts_gei, "
                "parts_clips or encoder file from a run's models folder."
            )

    def lacks(self, model: str) -> str:
        """Why the data does not allow a model, or nothing if it does."""
        if model == "smvit":
            return self.smvit.lacks
        if model in SECTIONS:
            return self.encoders.lacks(model)
        return "" if self.two_stage.dataset else "needs oumvlp, casia_b or own"

    def estimate(self, model: str) -> Estimate:
        return estimate(model, self.run, self.two_stage, self.smvit, self.encoders, self._gpus())

    def left_out(self, model: str) -> str:
        """Why a model is not among the defaults, or nothing if it is."""
        if reason := self.lacks(model):
            return reason
        if model in self._targets() or self.run.initial_model(model):
            return ""
        if model in ("two_stage", "stage1_all") and self.two_stage.data.name == "own":
            return f"runs on own data on request: name the target {model}"
        cost = self.estimate(model)
        if (
            not self._gpus()
            and cost.seconds / len(self.run.config.seeds) > LONGEST_DEFAULT_ON_A_CPU
        ):
            return (
                f"would take roughly {duration(cost.seconds)} without a GPU: name the target "
                f"{model}, or shorten it with {cost.shorten}"
            )
        return ""

    @cached_property
    def models(self) -> list[str]:
        """The models of this command: those named, and the defaults if it asks for more."""
        targets = {*self._targets()} or {"all"}
        if targets & {*REPORTING_TARGETS} or not targets & {*MODELS}:
            return [model for model in MODELS if not self.left_out(model)]
        return [model for model in MODELS if model in targets]

    def _require(self, model: str, target: str) -> None:
        if reason := self.lacks(model):
            raise GaitError(f"{target} {reason}.")
        if model != "smvit":
            for dataset in self.scoring.datasets(model):
                self.run.require_enough(dataset)

    def model_files(self, model: str) -> list[Path]:
        repeats = [] if model == "stage1_all" else self.run.repeats
        return [self.root / "models" / f"{model}{repeat}.safetensors" for repeat in repeats]

    def _open_set_scores(self, models: list[str]) -> list[Path]:
        return [
            self.root / "scores" / model / f"open_set{repeat}.csv"
            for model in models
            if model not in ("smvit", "stage1_all")
            for repeat in self.run.repeats
        ]

    def _closed_scores(self, model: str) -> list[Path]:
        self._require(model, model)
        if model == "smvit":
            return self.smvit.scores()
        if model == "two_stage":
            return exhibits.two_stage_scores(self.scoring)
        return self.scoring.files(["pixels", model], self.scoring.datasets(model))

    def _scores_of(self, models: list[str]) -> list[Path]:
        return list(dict.fromkeys(path for model in models for path in self._closed_scores(model)))

    def scores(self, _: Wildcards | None = None) -> list[Path]:
        if not self.models:
            reasons = "".join(f"\n  {model} {self.left_out(model)}." for model in MODELS)
            raise GaitError(f"Nothing can run on {some(self.run.datasets)} by default:{reasons}")
        return self._scores_of(self.models) + self._open_set_scores(self.models)

    def _exhibits_of(self, model: str) -> list[Exhibit]:
        self._require(model, model)
        if model == "two_stage":
            return exhibits.two_stage_exhibits(self.run, self.two_stage, self.scoring)
        if model == "smvit":
            return exhibits.smvit_exhibits(self.run, self.smvit)
        return (
            exhibits.encoder_exhibits(model, self.encoders, self.scoring)
            if model in SECTIONS
            else []
        )

    @cached_property
    def exhibits(self) -> list[Exhibit]:
        """In the order of the report."""
        made = [exhibit for model in self.models for exhibit in self._exhibits_of(model)]
        if embedding := [model for model in self.models if model != "smvit"]:
            scores, open_set = self._scores_of(embedding), self._open_set_scores(embedding)
            made = exhibits.joint_exhibits(self.run, self.encoders, scores, open_set) + made
        return made

    def files(self, target: str) -> list[Path]:
        """What a target asks for."""
        root, run = self.root, self.run
        if target == "preprocess":
            return [run.store(dataset) for dataset in run.datasets.values()]
        if target in PARTIAL_TARGETS:
            self._require("two_stage", target)
            if target != "embed":
                return [
                    root / f"checkpoints/{target}{repeat}.safetensors" for repeat in run.repeats
                ]
            names = [dataset.name for dataset in self.scoring.datasets("stage1")]
            return [root / f"embeddings/stage1{r}/{name}.h5" for r in run.repeats for name in names]
        if target in MODELS:
            shown = [exhibit.path(root) for exhibit in self._exhibits_of(target)]
            return [root / "scores.csv", *self.model_files(target), *shown]
        if target == "all":
            models = [path for model in self.models for path in self.model_files(model)]
            return [root / "scores.csv", root / "report.html", *models]
        if target == "report":
            return [root / "scores.csv", root / "report.html"]
        figures = target == "figures"
        return [
            root / "scores.csv",
            *(e.path(root) for e in self.exhibits if e.is_figure == figures),
        ]

    def _exhibit(self, wildcards: Wildcards) -> Exhibit:
        is_figure = hasattr(wildcards, "figure")
        name = wildcards.figure if is_figure else wildcards.table
        for exhibit in self.exhibits:
            if (exhibit.name, exhibit.is_figure) == (name, is_figure):
                return exhibit
        raise GaitError(f"This run has no {name}. It has {some(e.name for e in self.exhibits)}.")

    def exhibit_scores(self, wildcards: Wildcards) -> list[Path]:
        return self._exhibit(wildcards).scores

    def exhibit_stores(self, wildcards: Wildcards) -> list[Path]:
        return self._exhibit(wildcards).stores

    def exhibit_call(self, wildcards: Wildcards) -> str:
        exhibit = self._exhibit(wildcards)
        maker = f"gait.reporting.{exhibit.maker}"
        code = [code_digest(maker.partition(":")[0]), _resource_digest("published.csv")]
        if exhibit.is_figure:
            dpi = self.run.config.figures.dpi
            return call("report:draw_figure", code, maker=maker, options=exhibit.options, dpi=dpi)
        return call("report:make_table", code, maker=maker, options=exhibit.options)

    def exhibit_files(self, _: Wildcards) -> list[Path]:
        return [exhibit.path(self.root) for exhibit in self.exhibits]

    def report_call(self, _: Wildcards) -> str:
        settings = self.run.config.model_dump(
            mode="json", exclude={*self.run.config.paths, "init_from", "encoder"}
        )
        left_out = {
            model: self.lacks(model) or "was not asked for"
            for model in MODELS
            if model not in self.models
        }
        template = _resource_digest("report.html.jinja")
        return call(
            "report:write_page", template, run=self.root.name, settings=settings, left_out=left_out
        )


def _resource_digest(name: str) -> str:
    return file_digest(Path(__file__).parent.parent / "reporting" / name)
