"""Draw docs/accuracy.png from the leaderboard in docs/results.md."""

import re
from pathlib import Path

from gait.reporting.drawing import colours, legend, panels, styled

DOCS = Path(__file__).parent.parent / "docs"
CONDITIONS = ("Normal", "With a bag", "In a coat")
MARKERS = "osD^v"
QUOTED = {"GaitSet (quoted)": ":", "GaitPart (quoted)": "--"}


def leaderboard() -> list[list[str]]:
    section = (DOCS / "results.md").read_text().split("## Leaderboard")[1]
    table = next(block for block in section.split("\n\n") if block.startswith("|"))
    rows = table.replace("`", "").splitlines()[2:]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]


def main() -> None:
    rows = leaderboard()
    colour = colours([row[0].split(",")[0] for row in rows])
    with styled():
        figure, all_axes = panels(3, size=(3.3, 2.6))
        for name, scores, *_, time in rows:
            model, minutes = name.split(",")[0], re.match(r"(\d+) min", time)
            for axes, score in zip(all_axes, scores.split(" / "), strict=True):
                if name in QUOTED:
                    axes.axhline(float(score), color="grey", ls=QUOTED[name], lw=1, label=name)
                elif minutes and not name.startswith("Stage"):
                    point = int(minutes[1]), float(score.split("±")[0])
                    marker = MARKERS[len(axes.lines) % len(MARKERS)]
                    axes.plot(*point, marker, color=colour[model], mec="k", mew=0.5, label=name)
        for axes, title in zip(all_axes, CONDITIONS, strict=True):
            axes.set(title=title, xscale="log", xlim=(3, 200), xlabel="Training, core-minutes")
            axes.set_xticks(ticks := [3, 10, 30, 100], map(str, ticks))
        all_axes[0].set(ylabel="Rank-1 across views, %", ylim=(10, 100))
        legend(figure, all_axes[0])
        figure.savefig(DOCS / "accuracy.png", dpi=110)


if __name__ == "__main__":
    main()
