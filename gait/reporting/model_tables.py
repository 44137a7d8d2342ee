"""Tables that any embedding model can stand in."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd

from gait.datasets import DATASETS
from gait.evaluation.protocols import OVERALL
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

PROTOCOL_TITLES = {"cross_view": "Cross view", "same_view": "Same view", "retrieval": "Retrieval"}
NO_GRID = "Too few subjects share their views for a grid: see retrieval."
METRIC_TITLES = {
    "rank5": "Rank-5",
    "rank10": "Rank-10",
    "mAP": "mAP",
    "mINP": "mINP",
    "eer": "EER",
    "tar_at_1%_far": "TAR at 1% FAR",
    "tar_at_0.1%_far": "TAR at 0.1% FAR",
}


def quoted_models(results: Results) -> Mapping[str, Mapping[str, float]]:
    """The published scores in the leading protocol that this data and split compare with."""
    pixels = Results(tuple(path for path in results.files if path.parent.name == "pixels"))
    return DATASETS[results.dataset].published if pixels.files and pixels.is_standard else {}


def _mean_rank1(results: Results) -> pd.DataFrame:
    return where(results.scored, metric="rank1", probe_views="mean", protocol=(*PROTOCOL_TITLES,))


def leaderboard(results: Results) -> Table:
    """On the data sets that the models trained on."""
    rows: list[Row] = []
    scores, homes = (
        _mean_rank1(results),
        {f["trained_on"].rpartition("+")[2] for f in results.facts},
    )
    if homes & {*scores.dataset}:
        scores = where(scores, dataset=(*homes,))
    has_conditions = scores.condition.nunique() > 1

    def column(protocol: str, condition: str) -> Column:
        title = PROTOCOL_TITLES[protocol]
        return (title, condition) if has_conditions else title

    for dataset in scores.dataset.unique():
        here, ours = results.of(dataset), where(scores, dataset=dataset)
        data = data_title(here.facts[0])
        # With many conditions, only the leading protocol fits a page.
        protocols = [*PROTOCOL_TITLES] if ours.condition.nunique() < 5 else [here.protocol]
        places = [(p, c) for p in protocols for c in conditions_in(where(ours, protocol=p))]
        for model in models_in(ours):
            facts = here.facts_of(model)
            row: Row = {"Scored on": data, "Model": here.title(model)}
            for protocol, condition in places:
                cells = where(ours, model=model, protocol=protocol, condition=condition)
                row[column(protocol, condition)] = shown(cells)
            for metric in ("mAP", "mINP") if places == [("retrieval", places[0][1])] else ():
                row[metric] = shown(where(here.scored, model=model, metric=metric))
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
            values = {
                column(p, c): str(published.get(c, MISSING))
                for p, c in places
                if p == here.protocol
            }
            rows.append({"Scored on": data, "Model": f"{model} (quoted)", **values})
    has_quoted = any("(quoted)" in str(row["Model"]) for row in rows)
    return results.table(
        "Leaderboard",
        "Rank-1 in percent from one view.",
        rows,
        notes="Quoted rows are published scores, which were not measured here."
        if has_quoted
        else "",
        blocks=("Scored on",),
    )


def cross_dataset(results: Results) -> Table:
    scores, rows = _mean_rank1(results), []
    for model in models_in(scores):
        trained_on = results.facts_of(model)[0]["trained_on"].rpartition("+")[2]
        row: Row = {
            "Model": results.title(model),
            "Trained on": trained_on and title_of(trained_on),
        }
        for dataset in scores.dataset.unique():
            here = results.of(dataset)
            ours = where(scores, dataset=dataset, protocol=here.protocol)
            conditions = conditions_in(ours)
            for condition in [c for c in conditions if c in OVERALL] or conditions:
                cells = where(ours, model=model, condition=condition)
                row[title_of(dataset), condition] = shown(cells)
        rows.append(row)
    return results.table(
        "Across data sets",
        "Rank-1 in percent on each data set, under its own leading protocol.",
        rows,
    )


def metrics(results: Results) -> Table:
    rows: list[Row] = []
    scores = where(results.scored, probe_views="mean", protocol=(*PROTOCOL_TITLES,))
    titles = {key: name for key, name in METRIC_TITLES.items() if (scores.metric == key).any()}
    for dataset, protocol in product(scores.dataset.unique(), PROTOCOL_TITLES):
        under = where(scores, dataset=dataset, protocol=protocol)
        for condition, model in product(conditions_in(under), models_in(under)):
            ours = where(under, condition=condition, model=model)
            row: Row = {"Scored on": title_of(dataset)} if scores.dataset.nunique() > 1 else {}
            row |= {"Protocol": PROTOCOL_TITLES[protocol], "Condition": condition}
            row |= {"Model": results.title(model)}
            row["Rank-1"] = shown(where(ours, metric="rank1"), interval=True)
            for key, name in titles.items():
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
        blocks=tuple(name for name in ("Scored on", "Protocol", "Condition") if name in rows[0]),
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
            for count in (2, 3) if (scores.views > 1).any() else ():
                row["Views fused", str(count)] = shown(where(ours, probe_views=f"mean{count}"))
            rows.append(row | {"Mean": shown(where(ours, probe_views="mean"))})
    return results.table(
        "Across views",
        "Rank-1 in percent for each probe view, averaged over the other gallery views.",
        rows or [{"Model": NO_GRID}],
        notes="Views are fused on both sides, with none in common. The mean is of single views.",
        blocks=("Condition",) if rows else (),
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
