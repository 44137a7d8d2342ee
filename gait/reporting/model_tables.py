"""Tables that any embedding model can stand in."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from gait.datasets import DATASETS
from gait.names import view_title
from gait.reporting.cells import Column, Row, Score
from gait.reporting.results import (
    MISSING,
    Results,
    conditions_in,
    data_title,
    models_in,
    shown,
    title_of,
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
    rows: list[Row] = []
    scores = where(results.scored, metric="rank1", probe_views="mean", protocol=(*PROTOCOL_TITLES,))
    has_conditions = scores.condition.nunique() > 1

    def column(protocol: str, condition: str) -> Column:
        title = PROTOCOL_TITLES[protocol]
        return (title, condition) if has_conditions else title

    for dataset in scores.dataset.unique():
        here, ours = results.of(dataset), where(scores, dataset=dataset)
        data, conditions = data_title(here.facts[0]), conditions_in(ours)
        for model in models_in(ours):
            facts = here.facts_of(model)
            row: Row = {"Scored on": data, "Model": here.title(model)}
            for protocol, condition in product(PROTOCOL_TITLES, conditions):
                cells = where(ours, model=model, protocol=protocol, condition=condition)
                row[column(protocol, condition)] = shown(cells)
            if model != "pixels":
                row["Training", "data"] = title_of(facts[0]["trained_on"].rpartition("+")[2])
                row["Training", "subjects"] = (
                    f"{n:,}" if (n := facts[0]["training_subjects"]) else MISSING
                )
                row["Training", "minutes"] = (
                    f"{np.mean([f['training_seconds'] for f in facts]) / 60:.1f}" if n else MISSING
                )
                row["Parameters (M)"] = f"{facts[0]['parameters'] / 1e6:.2f}"
            rows.append(row)
        for model, published in quoted_models(here).items():
            values = {column("cross_view", c): str(published.get(c, MISSING)) for c in conditions}
            rows.append({"Scored on": data, "Model": f"{model} (quoted)", **values})
    has_quoted = any("(quoted)" in str(row["Model"]) for row in rows)
    return results.table(
        "Leaderboard",
        "Rank-1 in percent from one view, averaged over pairs of views.",
        rows,
        notes="Quoted rows are published scores, which were not measured here."
        if has_quoted
        else "",
        blocks=("Scored on",),
    )


def metrics(results: Results) -> Table:
    rows: list[Row] = []
    scores = where(results.scored, probe_views="mean", protocol=(*PROTOCOL_TITLES,))
    for protocol, title in PROTOCOL_TITLES.items():
        for condition in conditions_in(where(scores, protocol=protocol)):
            here = where(scores, protocol=protocol, condition=condition)
            for model in models_in(here):
                ours = where(here, model=model)
                row: Row = {
                    "Protocol": title,
                    "Condition": condition,
                    "Model": results.title(model),
                }
                row["Rank-1"] = shown(where(ours, metric="rank1"), interval=True)
                for key, name in METRIC_TITLES.items():
                    row[name] = shown(
                        where(ours, metric=key), better="lower" if key == "eer" else "higher"
                    )
                rows.append(row)
    return results.table(
        "Identification and verification",
        "Identification and verification in percent.",
        rows,
        notes="Rank-1 has its 95% interval, or its spread over seeds. EER is the equal error rate, "
        "and TAR the share of true accepts at a given share of false accepts (FAR).",
        blocks=("Protocol", "Condition"),
    )


def probe_views(results: Results) -> Table:
    scores = where(results.scored, protocol="cross_view", metric="rank1")
    rows: list[Row] = []
    for condition in conditions_in(scores):
        for model in models_in(scores):
            ours = where(scores, condition=condition, model=model)
            by_view = ours.groupby("probe_views").value.mean()
            row: Row = {"Condition": condition, "Model": results.title(model)}
            for view in views_in(scores):
                row[view_title(view)] = Score(by_view[view]) if view in by_view else MISSING
            for count in (2, 3):
                row["Views fused", str(count)] = shown(where(ours, probe_views=f"mean{count}"))
            rows.append(row | {"Mean": shown(where(ours, probe_views="mean"))})
    return results.table(
        "Across views",
        "Rank-1 in percent for each probe view, averaged over the other gallery views.",
        rows,
        notes="Views are fused on both sides, with none in common. The mean is of single views.",
        blocks=("Condition",),
    )


def open_set(results: Results) -> Table:
    rows: list[Row] = []
    for model in models_in(results.scores):
        ours, facts = where(results.scores, model=model), results.facts_of(model)[0]
        for condition in conditions_in(ours):
            here = where(ours, condition=condition)
            named, accepted = (where(here, metric=m) for m in ("identified", "false_accepts"))
            rows.append(
                {
                    "Model": results.title(model),
                    "Scored on": f"{data_title(facts)} {condition}",
                    ("People", "enrolled"): here.gallery_size.iloc[0],
                    ("People", "in all"): facts["subjects"],
                    ("Identified", "%"): shown(named, interval=True, better=None),
                    ("False accepts", "%"): shown(accepted, interval=True, better=None),
                    ("False accepts", "stated"): f"{100 * facts['false_accept_rate']:g}",
                }
            )
    return results.table(
        "Strangers",
        "Enrolled people's walks that are named rightly, and strangers' walks that get any name.",
        rows or [{"Model": "Too few subjects were left to check a threshold on."}],
        notes="Each gallery sets its own threshold. Those who calibrated the model take no part.",
        blocks=("Model",),
    )
