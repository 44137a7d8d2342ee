"""The two-stage paper's Table 3: its best triple of views, and ours on validation subjects."""

from gait.reporting.results import Results, conditions_in, where
from gait.reporting.scripts import main
from gait.reporting.table import Table
from gait.reporting.two_stage_tables import model_columns, rank1_caption, same_view_scores

PAPER_TRIPLE = "45+195+225"
BEST_TRIPLES = 5


def make(results: Results) -> Table:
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
        | model_columns(results, scores, ["pixels", "stage1_mean", "stage2"], condition, views)
        for condition in conditions_in(scores)
        for views, why in [*listed, ("mean3", f"all {max(count, 0)} triples")]
    ]
    return Table(
        "Two-stage, Table 3",
        rank1_caption(results, "with three views fused"),
        results.provenance(),
        rows,
    )


if __name__ == "__main__":
    main(make)
