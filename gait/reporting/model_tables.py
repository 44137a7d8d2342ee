"""Tables that any embedding model can stand in."""

from collections.abc import Mapping

import numpy as np

from gait.datasets import DATASETS
from gait.names import view_title
from gait.progress import duration
from gait.reporting.results import (
    MISSING,
    Results,
    conditions_in,
    data_title,
    models_in,
    shown,
    views_in,
    where,
)
from gait.reporting.table import Table

PROTOCOL_TITLES = {"cross_view": "Cross view", "same_view": "Same view"}
METRIC_TITLES = {
    "rank5": "Rank-5",
    "mAP": "mAP",
    "eer": "EER",
    "tar_at_1%_far": "TAR at 1% FAR",
    "tar_at_0.1%_far": "TAR at 0.1% FAR",
}


def quoted_models(results: Results) -> Mapping[str, Mapping[str, float]]:
    """The published cross-view scores that this data and split compare with."""
    pixels = Results(tuple(path for path in results.files if path.parent.name == "pixels"))
    return DATASETS[results.dataset].published if pixels.files and pixels.is_standard else {}


def leaderboard(results: Results) -> Table:
    rows: list[dict[str, object]] = []
    scores = where(results.scored, metric="rank1", probe_views="mean", protocol=(*PROTOCOL_TITLES,))
    for dataset in scores.dataset.unique():
        here, ours = results.of(dataset), where(scores, dataset=dataset)
        conditions = conditions_in(ours)
        data = (
            f"{data_title(here.facts[0])} {' / '.join(conditions) * (len(conditions) > 1)}".strip()
        )
        for model in models_in(ours):
            facts = here.facts_of(model)
            row: dict[str, object] = {"Scored on": data, "Model": here.title(model)}
            for protocol, title in PROTOCOL_TITLES.items():
                cells = where(ours, model=model, protocol=protocol)
                row[title] = " / ".join(shown(where(cells, condition=c)) for c in conditions)
            if model != "pixels":
                trained_on = DATASETS[facts[0]["trained_on"].rpartition("+")[2]].title
                row["Training subjects"] = f"{facts[0]['training_subjects']:,} of {trained_on}"
                row["Parameters"] = f"{facts[0]['parameters'] / 1e6:.2f} M"
                row["Training time"] = duration(np.mean([f["training_seconds"] for f in facts]))
            rows.append(row)
        for model, published in quoted_models(here).items():
            values = [str(published.get(condition, MISSING)) for condition in conditions]
            rows.append(
                {"Scored on": data, "Model": f"{model} (quoted)", "Cross view": " / ".join(values)}
            )
    caption = "Rank-1 in percent from one view, averaged over pairs of views."
    if any("(quoted)" in str(row["Model"]) for row in rows):
        caption += " Quoted rows are published scores, which were not measured here."
    return Table("Leaderboard", caption, results.provenance(), rows)


def metrics(results: Results) -> Table:
    rows: list[dict[str, object]] = []
    scores = where(results.scored, probe_views="mean", protocol=(*PROTOCOL_TITLES,))
    for protocol, title in PROTOCOL_TITLES.items():
        for condition in conditions_in(where(scores, protocol=protocol)):
            here = where(scores, protocol=protocol, condition=condition)
            for model in models_in(here):
                ours = where(here, model=model)
                rows.append(
                    {"Protocol": title, "Condition": condition, "Model": results.title(model)}
                    | {"Rank-1": shown(where(ours, metric="rank1"), interval=True)}
                    | {name: shown(where(ours, metric=key)) for key, name in METRIC_TITLES.items()}
                )
    caption = (
        "In percent, with a 95% interval for rank-1. EER is the equal error rate, and TAR the "
        "share of true accepts at a given share of false accepts (FAR)."
    )
    return Table("Identification and verification", caption, results.provenance(), rows)


def probe_views(results: Results) -> Table:
    scores = where(results.scored, protocol="cross_view", metric="rank1")
    rows: list[dict[str, object]] = []
    for condition in conditions_in(scores):
        for model in models_in(scores):
            ours = where(scores, condition=condition, model=model)
            by_view = ours.groupby("probe_views").value.mean()
            rows.append(
                {"Condition": condition, "Model": results.title(model)}
                | {
                    view_title(v): f"{by_view[v]:.1f}" if v in by_view else MISSING
                    for v in views_in(scores)
                }
                | {"Mean": shown(where(ours, probe_views="mean"))}
                | {f"{n} views fused": shown(where(ours, probe_views=f"mean{n}")) for n in (2, 3)}
            )
    caption = (
        "Rank-1 in percent for each probe view, averaged over the other gallery views. The last "
        "columns fuse views on both sides, with none in common."
    )
    return Table("Across views", caption, results.provenance(), rows)


def open_set(results: Results) -> Table:
    rows: list[dict[str, object]] = []
    for model in models_in(results.scores):
        ours, facts = where(results.scores, model=model), results.facts_of(model)[0]
        for condition in conditions_in(ours):
            here = where(ours, condition=condition)
            rows.append(
                {
                    "Model": results.title(model),
                    "Scored on": f"{data_title(facts)} {condition}",
                    "Calibrated on": f"{facts['calibrated_on']} people",
                    "Enrolled": f"{here.gallery_size.iloc[0]} of {facts['subjects']}",
                    "Identified": shown(where(here, metric="identified"), interval=True),
                    "False accepts": shown(where(here, metric="false_accepts"), interval=True),
                    "Stated": f"{100 * facts['false_accept_rate']:g}",
                }
            )
    caption = (
        "In percent: enrolled people's walks that are named rightly, and strangers' walks that "
        "get any name, with the threshold that each gallery sets. Those who calibrated the "
        "model take no part."
    )
    return Table(
        "Strangers",
        caption,
        results.provenance(),
        rows or [{"Model": "No subjects were left to check a threshold on."}],
    )
