"""SMViT's Table 2: accuracy in each view."""

from gait.names import view_title
from gait.reporting.results import Results, models_in, quoted, shown, views_in, where
from gait.reporting.scripts import main
from gait.reporting.smvit_tables import quoted_rows
from gait.reporting.table import Table


def make(results: Results) -> Table:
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


if __name__ == "__main__":
    main(make)
