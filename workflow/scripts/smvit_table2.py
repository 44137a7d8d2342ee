"""SMViT's Table 2: accuracy in each view."""

from gait.names import view_title
from gait.reporting.cells import Row
from gait.reporting.results import Results, models_in, quoted, shown, views_in, where
from gait.reporting.scripts import main
from gait.reporting.smvit_tables import quoted_rows
from gait.reporting.table import Table


def make(results: Results) -> Table:
    scores = where(results.scores, metric="accuracy", condition="mixed")
    views, theirs, rows = views_in(scores), quoted_rows(results), list[Row]()
    for model in theirs.model.unique():
        protocol = "frame_split" if model == "SMViT_Base" else "their own"
        row: Row = {"Protocol": protocol, "Model": f"{model} (quoted)"}
        row |= {view_title(view): quoted(source="smvit", model=model, views=view) for view in views}
        mean = where(theirs, model=model, views=tuple(views)).value.mean()
        rows.append(row | {"Mean": f"{mean:.1f}"})
    for split in scores.protocol.unique():
        for model in models_in(scores):
            ours = where(scores, protocol=split, model=model)
            row = {"Protocol": split, "Model": results.title(model)}
            row |= {view_title(view): shown(where(ours, probe_views=view)) for view in views}
            rows.append(row | {"Mean": shown(where(ours, probe_views="mean"), interval=True)})
    notes = "The mean has its 95% interval, or its spread over seeds."
    if len(theirs):
        notes += " The quoted rivals use another protocol, and do not compare with SMViT."
    caption = "Accuracy in percent on single held-out frames, after the last epoch."
    return results.table("SMViT, Table 2", caption, rows, notes=notes, blocks=("Protocol",))


if __name__ == "__main__":
    main(make)
