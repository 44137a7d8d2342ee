"""What the scripts of the two-stage paper's tables share."""

import pandas as pd

from gait.names import view_title
from gait.reporting.cells import Column, Row
from gait.reporting.results import MISSING, Results, conditions_in, quoted, shown, where
from gait.reporting.table import Table


def same_view_scores(results: Results) -> pd.DataFrame:
    return where(results.scored, protocol="same_view", metric=_metric(results))


def _metric(results: Results) -> str:
    return "rank1_mated" if results.dataset == "oumvlp" else "rank1"


def why_not_published(results: Results, dataset: str) -> str:
    """Why the paper's value is absent from a table on this data set, or nothing if it is there."""
    if any(facts["simulated"] for facts in results.facts):
        reason = "these scores rest on simulated data"
    elif {facts["trained_on"] for facts in results.facts} - {"", "oumvlp"}:
        reason = "the paper trains on OU-MVLP, and these models did not"
    elif not results.is_standard:
        reason = "these are not the paper's subjects"
    elif dataset == "casia_b" and "all" not in set(results.scores.split):
        reason = "the paper scores all 124 subjects"
    else:
        return ""
    return f"No published value is shown, since {reason}."


def model_rows(
    results: Results,
    scores: pd.DataFrame,
    models: list[str],
    cells: dict[Column, tuple[str, str]],
    interval: bool = False,
) -> list[Row]:
    """A row for each model, and one for its published scores where those compare.

    `cells` gives each column's condition and views. With `interval` all have one; else only a mean.
    """
    rows: list[Row] = []
    for model in models:
        ours: Row = {"Model": results.title(model)}
        theirs: Row = {"Model": f"{results.title(model)} (published)"}
        for column, (condition, views) in cells.items():
            found = where(scores, model=model, condition=condition, probe_views=views)
            ours[column] = shown(found, interval or views.startswith("mean"))
            place = {"dataset": results.dataset, "condition": condition, "views": views}
            theirs[column] = quoted(source="two_stage", model=model, **place)
        compares = model in ("stage1", "stage2") and not why_not_published(results, results.dataset)
        rows += [ours, theirs] if compares and any(theirs[c] != MISSING for c in cells) else [ours]
    return rows


def rank1_notes(results: Results) -> str:
    mated = (
        "Only probes whose subject is in the gallery count. " if results.dataset == "oumvlp" else ""
    )
    return f"{mated}Intervals are 95%. {why_not_published(results, results.dataset)}".strip()


def pair_matrix(scores: pd.DataFrame, views: list[str]) -> pd.DataFrame:
    """One model's scores for all pairs, with single views on the diagonal."""
    value = scores.groupby("probe_views").value.mean()
    names = [
        [a if a == b else "+".join(sorted((a, b), key=views.index)) for b in views] for a in views
    ]
    return pd.DataFrame([value.reindex(row).to_numpy() for row in names], views, views)


def casia_b_table(
    results: Results, number: int, what: str, sets: list[str], models: list[str]
) -> Table:
    scores = where(results.scored, protocol="same_condition", metric="rank1")
    cells: dict[Column, tuple[str, str]] = {
        (condition, view_title(views) if len(sets) > 1 else "%"): (condition, views)
        for condition in conditions_in(scores)
        for views in sets
    }
    everyone = "all" in set(where(scores, model="stage2").split)
    absent = why_not_published(results, "casia_b")
    return results.table(
        f"Two-stage, Table {number}",
        f"Rank-1 in percent on CASIA-B {what}.",
        model_rows(results, scores, models, cells, interval=len(sets) == 1),
        notes=f"Walk 02 is matched against walk 01 of the same condition. {absent}".strip(),
        provenance=results.provenance("all subjects, none seen in training" if everyone else ""),
    )
