"""SMViT's Figure 8: the mean over views."""

from gait.reporting.drawing import COLOURS, QUOTED_COLOUR, Drawing, panels
from gait.reporting.results import Results, views_in, where
from gait.reporting.scripts import main
from gait.reporting.smvit_tables import quoted_rows


def make(results: Results) -> Drawing:
    scores = where(results.scores, metric="accuracy", condition="mixed", probe_views="mean")
    theirs = where(quoted_rows(results), views=tuple(views_in(results.scores)))
    bars = [
        (f"{model} (quoted)", rows.value.mean(), QUOTED_COLOUR)
        for model, rows in theirs.groupby("model", sort=False)
    ]
    bars += [
        (f"{results.title(model)}, {split}", rows.value.mean(), COLOURS[model])
        for (split, model), rows in scores.groupby(["protocol", "model"])
    ]
    names, values, colours = zip(*bars, strict=True)
    figure, (axes,) = panels(1, size=(7, 0.28 * len(bars) + 0.4))
    axes.bar_label(axes.barh(names, values, color=colours), fmt="%.1f", padding=3)
    axes.set(xlim=(0, 110), xlabel="Accuracy (%)")
    axes.invert_yaxis()
    caption = "The mean over views." + " Quoted rivals use another protocol." * bool(len(theirs))
    return Drawing(figure, "SMViT, Figure 8: mean accuracy", caption, results)


if __name__ == "__main__":
    main(make)
