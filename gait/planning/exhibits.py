"""Every table and figure: which function makes it, and from which files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gait.planning.encoders import Encoders
from gait.planning.run import Run
from gait.planning.scoring import Scoring
from gait.planning.smvit import Smvit
from gait.planning.two_stage import TwoStage


@dataclass(frozen=True)
class Exhibit:
    """`maker` is `module:function` within `gait.reporting`; a figure's module ends in `figures`."""

    name: str
    maker: str
    scores: list[Path]
    stores: list[Path] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def is_figure(self) -> bool:
        return self.maker.partition(":")[0].endswith("figures")

    def path(self, root: Path) -> Path:
        return root / (f"figures/{self.name}.png" if self.is_figure else f"tables/{self.name}.csv")


def two_stage_scores(scoring: Scoring) -> list[Path]:
    return scoring.files(["pixels", "stage1", "stage1_mean", "stage2"], scoring.datasets("stage2"))


def two_stage_exhibits(run: Run, two_stage: TwoStage, scoring: Scoring) -> list[Exhibit]:
    models, views = ["pixels", "stage1", "stage1_mean", "stage2"], two_stage.data.survey.views
    home = scoring.files(models, [two_stage.data])
    stage1 = scoring.files(["stage1"], [two_stage.data])
    made = [Exhibit("two_stage_table1", "two_stage_tables:single_views", home)]
    if len(views) > 1:
        made.append(Exhibit("two_stage_table2", "two_stage_tables:pairs", home))
    if len(views) > 2:
        made.append(Exhibit("two_stage_table3", "two_stage_tables:triples", home))
    if (casia_b := run.datasets.get("casia_b")) and scoring.has_paper_views(casia_b):
        away = scoring.files(models, [casia_b])
        made.append(Exhibit("two_stage_table4", "two_stage_tables:casia_b_views", away))
        made.append(Exhibit("two_stage_table5", "two_stage_tables:casia_b_fused", away))
    if len(views) > 1:
        phases = (1,) if run.config.stage1.curriculum else (1, 2)
        for phase in phases:
            options = {"phase": phase if len(phases) > 1 else None}
            made.append(
                Exhibit(
                    f"two_stage_figure{phase}",
                    "two_stage_figures:curriculum",
                    stage1,
                    options=options,
                )
            )
        made += [
            Exhibit("two_stage_figure3", "two_stage_figures:pairs", home),
            Exhibit(
                "two_stage_cross_view",
                "model_figures:cross_view",
                home,
                options={"model": "stage1"},
            ),
            Exhibit("two_stage_view_count", "model_figures:view_count", home),
            Exhibit("two_stage_forgetting", "two_stage_figures:forgetting", stage1),
        ]
    return made


def smvit_exhibits(run: Run, smvit: Smvit) -> list[Exhibit]:
    scores, stores = smvit.scores(), [run.store(smvit.data)]
    made = [
        Exhibit("smvit_table1", "smvit_tables:environment", scores),
        Exhibit("smvit_table2", "smvit_tables:views", scores),
        Exhibit("smvit_splits", "smvit_tables:splits", scores),
        Exhibit("smvit_figure4", "picture_figures:frames", scores, stores),
        Exhibit("smvit_figure7", "smvit_figures:validation_curves", scores),
        Exhibit("smvit_figure8", "smvit_figures:means", scores),
    ]
    for number, maker, view in ((5, "loss", "54"), (6, "loss", "126"), (9, "one_view", "18")):
        if view in smvit.views:
            made.append(
                Exhibit(
                    f"smvit_figure{number}",
                    f"smvit_figures:{maker}",
                    scores,
                    options={"view": view},
                )
            )
    if len(smvit.views) > 1:
        options = {"reference": smvit.reference}
        made.append(Exhibit("smvit_transfer", "smvit_tables:transfer", scores, options=options))
        made.append(
            Exhibit("smvit_figure10", "smvit_figures:initial_and_peak", scores, options=options)
        )
    return made


def encoder_exhibits(model: str, encoders: Encoders, scoring: Scoring) -> list[Exhibit]:
    scores = scoring.files(["pixels", model], [encoders.data])
    made = [Exhibit(f"{model}_metrics", "model_tables:metrics", scores)]
    if len(encoders.data.survey.views) > 1:
        options = {"model": model}
        made.append(Exhibit(f"{model}_views", "model_tables:probe_views", scores))
        made.append(
            Exhibit(f"{model}_cross_view", "model_figures:cross_view", scores, options=options)
        )
    return made


def joint_exhibits(
    run: Run, encoders: Encoders, scores: list[Path], open_set: list[Path]
) -> list[Exhibit]:
    """What sets the embedding models side by side, on the data set that `parts` trains on."""
    here = [path for path in scores if path.stem.partition("-")[0] == encoders.data.name]
    stores = [run.store(encoders.data)]
    return [
        Exhibit("leaderboard", "model_tables:leaderboard", scores),
        Exhibit("leaderboard", "model_figures:leaderboard", here),
        Exhibit("metrics", "model_tables:metrics", here),
        Exhibit("cmc", "model_figures:cmc", here),
        Exhibit("roc", "model_figures:roc", here),
        *([Exhibit("open_set", "model_tables:open_set", open_set)] if open_set else []),
        Exhibit("samples", "picture_figures:samples", here, stores),
        Exhibit("confusions", "picture_figures:confusions", here, stores),
    ]
