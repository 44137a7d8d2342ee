"""Tables 1 to 5 of the two-stage paper."""

import pandas as pd

from gait.evaluation.suites import PAPER_VIEWS
from gait.names import view_title
from gait.reporting.results import MISSING, Results, conditions_in, quoted, shown, views_in, where
from gait.reporting.table import Table

PAPER_TRIPLE = "45+195+225"
BEST_TRIPLES = 5


def same_view_scores(results: Results) -> pd.DataFrame:
    return where(results.scored, protocol="same_view", metric=_metric(results))


def _metric(results: Results) -> str:
    return "rank1_mated" if results.dataset == "oumvlp" else "rank1"


def _is_the_papers(results: Results) -> bool:
    trained_on = {facts["trained_on"] for facts in results.facts} - {""}
    return results.is_standard and trained_on == {"oumvlp"}


def _columns(
    results: Results, scores: pd.DataFrame, models: list[str], condition: str, views: str
) -> dict[str, object]:
    """Each model's score, and the published one where data and protocol are the paper's."""
    cells: dict[str, object] = {}
    here = where(scores, condition=condition, probe_views=views)
    comparable = _is_the_papers(results) and (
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


def _caption(results: Results, what: str) -> str:
    mated = ", among probes whose subject is in the gallery" * (results.dataset == "oumvlp")
    return f"Rank-1 in percent {what}{mated}. Brackets give the 95% interval."


def single_views(results: Results) -> Table:
    scores = same_view_scores(results)
    rows = [
        {"Condition": condition, "View": view_title(view)}
        | _columns(results, scores, ["pixels", "stage1", "stage2"], condition, view)
        for condition in conditions_in(scores)
        for view in [*views_in(scores), "mean"]
    ]
    caption = _caption(results, "with probe and gallery in the same view")
    return Table("Two-stage, Table 1", caption, results.provenance(), rows)


def pair_matrix(scores: pd.DataFrame, views: list[str]) -> pd.DataFrame:
    """One model's scores for all pairs, with single views on the diagonal."""
    value = scores.groupby("probe_views").value.mean()
    names = [
        [a if a == b else "+".join(sorted((a, b), key=views.index)) for b in views] for a in views
    ]
    return pd.DataFrame([value.reindex(row).to_numpy() for row in names], views, views)


def pairs(results: Results) -> Table:
    scores = same_view_scores(results)
    views, rows = views_in(scores), []
    for condition in conditions_in(scores):
        here = where(scores, condition=condition)
        for view, values in pair_matrix(where(here, model="stage2"), views).iterrows():
            row: dict[str, object] = {"Condition": condition, "View": view_title(str(view))}
            rows.append(
                row
                | {view_title(v): MISSING if pd.isna(x) else f"{x:.1f}" for v, x in values.items()}
            )
    means = "; ".join(
        f"{results.title(model)} "
        + " / ".join(
            shown(where(scores, model=model, condition=c, probe_views="mean2"))
            for c in conditions_in(scores)
        )
        for model in ("stage2", "stage1_mean", "pixels")
    )
    caption = (
        "Rank-1 in percent of Stage 2 on each pair of views; the diagonal is one view. Mean over "
        f"pairs: {means}."
    )
    if _is_the_papers(results):
        caption += f" Published for 0°+45°: {quoted(source='two_stage', views='0+45')}."
    return Table("Two-stage, Table 2", caption, results.provenance(), rows)


def triples(results: Results) -> Table:
    scores = same_view_scores(results)
    chosen_on = where(
        results.scores,
        model="stage2",
        split="validation",
        views=3,
        protocol="same_view",
        metric="rank1_mated",
    )
    ranked = chosen_on[chosen_on.probe_views != "mean3"].groupby("probe_views").value.mean()
    best = ranked.sort_values(ascending=False, kind="stable").index[:BEST_TRIPLES]
    listed = [(views, f"number {place} on validation") for place, views in enumerate(best, start=1)]
    if (scores.probe_views == PAPER_TRIPLE).any():
        listed.insert(0, (PAPER_TRIPLE, "the paper's best"))
    count = where(scores, model="stage2", views=3).probe_views.nunique() - 1
    rows = [
        {"Condition": condition, "Views": views.replace("mean3", "mean"), "Why shown": why}
        | _columns(results, scores, ["pixels", "stage1_mean", "stage2"], condition, views)
        for condition in conditions_in(scores)
        for views, why in [*listed, ("mean3", f"all {max(count, 0)} triples")]
    ]
    return Table(
        "Two-stage, Table 3",
        _caption(results, "with three views fused"),
        results.provenance(),
        rows,
    )


def _casia_b(results: Results, number: int, sets: list[str], models: list[str]) -> Table:
    scores = where(results.scored, protocol="same_condition", metric="rank1")
    rows = [
        {"Condition": condition, "Views": view_title(views)}
        | _columns(results, scores, models, condition, views)
        for condition in conditions_in(scores)
        for views in sets
    ]
    everyone = "all" in set(where(scores, model="stage2").split)
    caption = _caption(results, "on CASIA-B, walk 02 against walk 01 of the same condition")
    provenance = results.provenance("all subjects, none seen in training" * everyone)
    return Table(f"Two-stage, Table {number}", caption, provenance, rows)


def casia_b_views(results: Results) -> Table:
    return _casia_b(results, 4, list(PAPER_VIEWS), ["pixels", "stage1", "stage2"])


def casia_b_fused(results: Results) -> Table:
    return _casia_b(results, 5, ["+".join(PAPER_VIEWS)], ["pixels", "stage1_mean", "stage2"])
