"""The jobs that embed, score and package the embedding models."""

from pathlib import Path

from gait.evaluation.suites import PAPER_VIEWS, Fusion
from gait.planning.calls import call
from gait.planning.datasets import Dataset
from gait.planning.encoders import SECTIONS, Encoders
from gait.planning.run import Run, Wildcards
from gait.planning.two_stage import TwoStage

# With more views than this, only the pairs and triples spread around the circle are scored.
MOST_VIEWS_FOR_ALL_SETS = 16
ON_STAGE1 = ("stage1", "stage1_mean", "stage2", "two_stage")


class Scoring:
    def __init__(self, run: Run, two_stage: TwoStage, encoders: Encoders) -> None:
        self._run, self._two_stage, self._encoders = run, two_stage, encoders

    def datasets(self, model: str) -> list[Dataset]:
        """Where a model is scored: its own data set first, then the two-stage paper's other."""
        if model in SECTIONS:
            return [self._encoders.data]
        others = [self._run.datasets.get("casia_b"), self._encoders.dataset]
        return list({data.name: data for data in [self._two_stage.data, *others] if data}.values())

    def files(self, models: list[str], datasets: list[Dataset]) -> list[Path]:
        """The score files of these models, for every seed."""
        return [
            self._run.root / "scores" / model / f"{data.name}{repeat}.csv"
            for model in models
            for data in datasets
            for repeat in ([""] if model == "pixels" else self._run.repeats)
        ]

    def _encoder(self, model: str) -> str:
        return "stage1" if model in ON_STAGE1 else model

    def _dataset(self, wildcards: Wildcards) -> Dataset:
        name = getattr(wildcards, "dataset", None)
        return self._run.datasets[name] if name else self.datasets(wildcards.model)[0]

    def store(self, wildcards: Wildcards) -> Path:
        """The data set at the model's own size."""
        model = wildcards.model
        height = self._encoders.height(model) if model in SECTIONS else self._two_stage.height
        return self._run.store(self._dataset(wildcards), height)

    def checkpoint(self, wildcards: Wildcards) -> Path:
        name = f"{self._encoder(wildcards.model)}{wildcards.repeat}"
        return self._run.root / "checkpoints" / f"{name}.safetensors"

    def embeddings(self, wildcards: Wildcards) -> Path:
        folder = (
            self._run.root / "embeddings" / f"{self._encoder(wildcards.model)}{wildcards.repeat}"
        )
        return folder / f"{self._dataset(wildcards).name}.h5"

    def re_embedder(self, wildcards: Wildcards) -> Path | list[Path]:
        if wildcards.model in ("stage2", "two_stage"):
            return self._run.root / "checkpoints" / f"stage2{wildcards.repeat}.safetensors"
        return []

    def embed_call(self, wildcards: Wildcards) -> str:
        # Stage 2 trains on Stage 1's embeddings, and the paper's CASIA-B tables score everyone.
        everyone = wildcards.model == "stage1"
        roles = self._run.roles | ({"tuning": False} if everyone else {})
        return call("embed:embed_store", roles=roles, everyone=everyone)

    def has_paper_views(self, data: Dataset) -> bool:
        return data.name == "casia_b" and set(PAPER_VIEWS) <= set(data.survey.views)

    def _fusion(self, data: Dataset) -> Fusion:
        few = len(data.survey.views) <= MOST_VIEWS_FOR_ALL_SETS
        return "all" if few and data is self._two_stage.dataset else "spread"

    def score_call(self, wildcards: Wildcards) -> str:
        model, data = wildcards.model, self._dataset(wildcards)
        fusion = {"stage1": "none", "stage1_mean": self._fusion(data), "stage2": self._fusion(data)}
        return call(
            "score:score_model",
            model=model,
            roles=self._run.roles,
            single=model != "stage1_mean",
            fusion=fusion.get(model, "spread"),
            paper_tables=model in ON_STAGE1 and self.has_paper_views(data),
        )

    def pixels_call(self, wildcards: Wildcards) -> str:
        data, initial = self._dataset(wildcards), self._run.initial_card
        is_fine_tuned = initial and self._run.initial_model("two_stage")
        inherited = [seen.dataset for seen in initial.lineage] if initial and is_fine_tuned else []
        return call(
            "score:score_pixels",
            roles=self._run.roles,
            fusion=self._fusion(data),
            paper_tables=self.has_paper_views(data),
            everyone=data is not self._two_stage.dataset and data.name not in inherited,
        )

    def package_call(self, wildcards: Wildcards) -> str:
        return call(
            "package:package_model",
            model=wildcards.model,
            roles=self._run.roles,
            false_accept_rate=self._run.config.open_set.false_accept_rate,
        )
