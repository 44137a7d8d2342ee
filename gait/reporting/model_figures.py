"""Figures that any embedding model can stand in."""

from matplotlib.ticker import MaxNLocator

from gait.names import BEFORE
from gait.reporting.drawing import QUOTED_COLOUR, Drawing, colours, heat_map, legend, panels
from gait.reporting.model_tables import NO_GRID, PROTOCOL_TITLES, quoted_models
from gait.reporting.results import Results, drawn_conditions, models_in, views_in, where


def leaderboard(results: Results) -> Drawing:
    scores = where(results.scored, protocol=results.protocol, metric="rank1", probe_views="mean")
    models, theirs, conditions = models_in(scores), quoted_models(results), drawn_conditions(scores)
    figure, grid = panels(len(conditions), size=(3.6, 0.32 * (len(models) + len(theirs)) + 0.4))
    for axes, condition in zip(grid, conditions, strict=True):
        for row, model in enumerate(models):
            value, low, high = where(scores, model=model, condition=condition)[
                ["value", "low", "high"]
            ].mean()
            axes.barh(
                row,
                value,
                color=colours(models)[model],
                xerr=[[max(value - low, 0)], [max(high - value, 0)]],
            )
            axes.text(high + 1.5, row, f"{value:.1f}", va="center")
        for row, model in enumerate(theirs, start=len(models)):
            if (value := theirs[model].get(condition)) is not None:
                axes.barh(row, value, color=QUOTED_COLOUR, hatch="//", edgecolor="white")
                axes.text(value + 1.5, row, f"{value:.1f}", va="center")
        axes.set(title=condition, xlim=(0, 115), xticks=range(0, 101, 25), xlabel="Rank-1 (%)")
    names = [*map(results.title, models), *(f"{model} (quoted)" for model in theirs)]
    grid[0].set_yticks(range(len(names)), names)
    grid[0].invert_yaxis()
    title = f"Leaderboard: {PROTOCOL_TITLES[results.protocol].lower()}"
    return Drawing(
        figure,
        title,
        "Rank-1 on the same subjects. Whiskers give the 95% interval over subjects.",
        results,
    )


def cross_view(results: Results, model: str) -> Drawing:
    scores = where(
        results.scored, model=model, metric="rank1", views=1, protocol=(*PROTOCOL_TITLES,)
    )
    scores = scores[scores.probe_views != "mean"]
    views, conditions = views_in(scores), drawn_conditions(scores)
    figure, grid = panels(max(len(conditions), 1), size=(4.2, 4.2))
    for axes, condition in zip(grid, conditions, strict=False):
        cells = where(scores, condition=condition).pivot_table(
            "value", "probe_views", "gallery_views"
        )
        heat_map(axes, cells.reindex(index=views, columns=views))
        axes.set(title=condition, xlabel="Gallery view")
    grid[0].set_ylabel("Probe view")
    caption = (
        "Rank-1 in percent for each probe view against each gallery view. The diagonal is the "
        "same-view score."
        if conditions
        else NO_GRID
    )
    return Drawing(figure, f"{results.title(model)} across views", caption, results)


def view_count(results: Results) -> Drawing:
    scores = where(results.scored, protocol="view_count", metric="rank1")
    conditions = drawn_conditions(scores)
    figure, grid = panels(max(len(conditions), 1))
    for axes, condition in zip(grid, conditions, strict=False):
        for model, colour in colours(models_in(scores)).items():
            curve = (
                where(scores, model=model, condition=condition)
                .groupby("views")[["value", "low", "high"]]
                .mean()
            )
            axes.plot(curve.value, "o-", markersize=3, color=colour, label=results.title(model))
            axes.fill_between(
                curve.index, curve.low, curve.high, color=colour, alpha=0.12, linewidth=0
            )
        axes.set(title=condition, xlabel="Views fused")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    grid[0].set_ylabel("Rank-1 (%)")
    legend(figure, grid[0])
    subjects = scores.gallery_size.max() if len(scores) else "no"
    caption = (
        f"Same-view rank-1 with its 95% interval, on one fixed group: the {subjects} subjects who "
        "have every view."
    )
    return Drawing(figure, "Accuracy against the number of views", caption, results)


def training(results: Results) -> Drawing:
    curves = where(results.curves, protocol="training")
    curves = curves[curves.model != BEFORE]
    names = list(curves.curve.unique())
    figure, grid = panels(len(names), size=(3.4, 2.8), share=False)
    for axes, name in zip(grid, names, strict=True):
        is_score = name == "validation"
        for model, colour in colours(models_in(curves)).items():
            points = where(curves, model=model, curve=name).groupby("x").y.mean()
            axes.plot(
                points,
                "o-" if is_score else "-",
                markersize=3,
                color=colour,
                label=results.title(model),
            )
        axes.set(xlabel="Batch", ylabel="Validation rank-1 (%)" if is_score else f"Loss: {name}")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    caption = "Each loss as it is added to the total, averaged over seeds."
    return Drawing(figure, "Training", caption, results)


def _curves(results: Results, curve: str, title: str, caption: str, **axis: str) -> Drawing:
    curves = where(results.curves, curve=curve, protocol=results.protocol)
    conditions = drawn_conditions(curves)
    figure, grid = panels(max(len(conditions), 1))
    for axes, condition in zip(grid, conditions, strict=False):
        for model, colour in colours(models_in(curves)).items():
            points = where(curves, model=model, condition=condition).groupby("x").y.mean()
            axes.plot(points, color=colour, label=results.title(model))
        axes.set(title=condition, ylim=(0, 101), **axis)
        axes.xaxis.set_major_formatter("{x:g}")
        if curve == "cmc":
            axes.set_xticks([1, 5, 10, 15, 20])
        axes.label_outer()
    legend(figure, grid[0])
    return Drawing(
        figure,
        f"{title}: {PROTOCOL_TITLES[results.protocol].lower()}",
        caption,
        results,
    )


def cmc(results: Results) -> Drawing:
    caption = "The share of probes whose subject is among the nearest gallery walks."
    return _curves(results, "cmc", "CMC", caption, xlabel="Rank", ylabel="Identified (%)")


def roc(results: Results) -> Drawing:
    caption = "One threshold decides every pair of a probe and a gallery walk."
    return _curves(
        results,
        "roc",
        "ROC",
        caption,
        xlabel="False accepts (%)",
        ylabel="True accepts (%)",
        xscale="log",
    )
