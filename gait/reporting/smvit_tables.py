"""SMViT's Tables 1 and 2, and ours beside them."""

import pandas as pd

from gait.hardware import describe_machine
from gait.names import view_title
from gait.reporting.results import (
    Results,
    conditions_in,
    models_in,
    published,
    quoted,
    shown,
    views_in,
    where,
)
from gait.reporting.table import Table


def quoted_rows(results: Results) -> pd.DataFrame:
    """The paper's Table 2, unless our data is not the paper's."""
    rows = where(published(), source="smvit")
    return rows if results.is_standard else rows[:0]


def environment(results: Results) -> Table:
    rows: list[dict[str, object]] = [
        {"Item": item, "This run": value} for item, value in describe_machine().items()
    ]
    return Table("SMViT, Table 1", "The machine that made this table.", results.provenance(), rows)


def views(results: Results) -> Table:
    scores = where(results.scores, metric="accuracy", condition="mixed")
    shown_views, theirs = views_in(scores), quoted_rows(results)
    rows: list[dict[str, object]] = []
    for model in theirs.model.unique():
        protocol = "frame_split" if model == "SMViT_Base" else "their own"
        values = where(theirs, model=model, views=tuple(shown_views)).value
        rows.append(
            {"Model": f"{model} (quoted)", "Protocol": protocol}
            | {view_title(v): quoted(source="smvit", model=model, views=v) for v in shown_views}
            | {"mean": f"{values.mean():.1f}"}
        )
    for split in scores.protocol.unique():
        for model in models_in(scores):
            ours = where(scores, protocol=split, model=model)
            rows.append(
                {"Model": results.title(model), "Protocol": split}
                | {view_title(v): shown(where(ours, probe_views=v)) for v in [*shown_views, "mean"]}
            )
    caption = "Accuracy in percent on single held-out frames, after the last epoch."
    if len(theirs):
        caption += " The quoted rivals use another protocol, and do not compare with SMViT."
    return Table("SMViT, Table 2", caption, results.provenance(), rows)


def splits(results: Results) -> Table:
    scores = where(results.scores, probe_views="mean")
    conditions = [condition for condition in conditions_in(scores) if condition != "mixed"]
    rows: list[dict[str, object]] = []
    for split in scores.protocol.unique():
        for model in models_in(scores):
            ours = where(scores, protocol=split, model=model)
            frames, mixed = where(ours, metric="accuracy"), where(ours, condition="mixed")
            rows.append(
                {"Split": split, "Model": results.title(model)}
                | {"Frames": shown(where(frames, condition="mixed"), interval=True)}
                | {condition: shown(where(frames, condition=condition)) for condition in conditions}
                | {"Vote over a walk": shown(where(mixed, metric="vote"))}
                | {"Neighbour in training": shown(where(mixed, metric="neighbour_in_training")[:1])}
            )
    caption = (
        f"Accuracy in percent, averaged over {len(views_in(results.scores))} view(s). The "
        "last column "
        "is the share of held-out frames whose next or previous frame was trained on."
    )
    return Table("SMViT under both splits", caption, results.provenance(), rows)


def epoch_marks(results: Results, split: str, reference: str) -> pd.DataFrame:
    """Accuracy after the first epoch, at its peak and after the last, by model and view."""
    curves = where(results.curves, curve="accuracy", protocol=split)
    by_run = curves[curves.view != reference].groupby(["model", "view", "seed"]).y
    return by_run.agg(["first", "max", "last"]).groupby(["model", "view"]).mean()


def transfer(results: Results, reference: str) -> Table:
    rows: list[dict[str, object]] = []
    for split in results.curves.protocol.unique():
        marks = epoch_marks(results, split, reference).groupby("model").mean()
        for model in models_in(results.curves):
            values = zip(("First epoch", "Peak", "Last epoch"), marks.loc[model], strict=True)
            rows.append(
                {"Split": split, "Model": results.title(model)} | {k: f"{v:.1f}" for k, v in values}
            )
    caption = (
        f"Accuracy in percent, averaged over the views other than {view_title(reference)}. "
        "T starts each view from its neighbour's weights; Base starts afresh."
    )
    return Table("SMViT, Base against T", caption, results.provenance(), rows)
