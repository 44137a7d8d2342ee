"""What the scripts of the two-stage paper's tables share."""

import pandas as pd

from gait.names import view_title
from gait.reporting.results import Results, conditions_in, quoted, shown, where
from gait.reporting.table import Table


def same_view_scores(results: Results) -> pd.DataFrame:
    return where(results.scored, protocol="same_view", metric=_metric(results))


def _metric(results: Results) -> str:
    return "rank1_mated" if results.dataset == "oumvlp" else "rank1"


def is_the_papers(results: Results) -> bool:
    trained_on = {facts["trained_on"] for facts in results.facts} - {""}
    return results.is_standard and trained_on == {"oumvlp"}


def model_columns(
    results: Results, scores: pd.DataFrame, models: list[str], condition: str, views: str
) -> dict[str, object]:
    """Each model's score, and the published one where data and protocol are the paper's."""
    cells: dict[str, object] = {}
    here = where(scores, condition=condition, probe_views=views)
    comparable = is_the_papers(results) and (
        results.dataset == "oumvlp" or "all" in set(here.split)
    )
    for model in models:
        title = results.title(model)
        cells[title] = shown(where(here, model=model), interval=model != "pixels")
        if comparable and model in ("stage1", "stage2"):
            cells[f"{title}, published"] = quoted(
                source="two_stage",
                dataset=results.dataset,
                model=model,
                condition=condition,
                views=views,
            )
    return cells


def rank1_caption(results: Results, what: str) -> str:
    mated = ", among probes whose subject is in the gallery" * (results.dataset == "oumvlp")
    return f"Rank-1 in percent {what}{mated}. Brackets give the 95% interval."


def pair_matrix(scores: pd.DataFrame, views: list[str]) -> pd.DataFrame:
    """One model's scores for all pairs, with single views on the diagonal."""
    value = scores.groupby("probe_views").value.mean()
    names = [
        [a if a == b else "+".join(sorted((a, b), key=views.index)) for b in views] for a in views
    ]
    return pd.DataFrame([value.reindex(row).to_numpy() for row in names], views, views)


def casia_b_table(results: Results, number: int, sets: list[str], models: list[str]) -> Table:
    scores = where(results.scored, protocol="same_condition", metric="rank1")
    rows = [
        {"Condition": condition, "Views": view_title(views)}
        | model_columns(results, scores, models, condition, views)
        for condition in conditions_in(scores)
        for views in sets
    ]
    everyone = "all" in set(where(scores, model="stage2").split)
    caption = rank1_caption(results, "on CASIA-B, walk 02 against walk 01 of the same condition")
    provenance = results.provenance("all subjects, none seen in training" * everyone)
    return Table(f"Two-stage, Table {number}", caption, provenance, rows)
