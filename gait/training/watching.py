"""Showing a training as it goes: the progress line, a curves file, and TensorBoard's events."""

import csv
import importlib.util
import shutil
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Any

from gait.progress import Progress

if TYPE_CHECKING:
    from gait.training.loop import History, Schedule


class Watcher:
    """Writes `place`.csv, and events into the folder `place` if TensorBoard is installed."""

    def __init__(self, history: "History", schedule: "Schedule", place: Path | None) -> None:
        self._history, self._schedule, self._shown = history, schedule, 0
        self._progress: Progress | None = None
        self._file = place and place.with_name(f"{place.name}.csv")
        self._events: Any = None
        if place:
            place.parent.mkdir(parents=True, exist_ok=True)
            shutil.rmtree(place, ignore_errors=True)
            if importlib.util.find_spec("tensorboard"):
                from tensorboard.summary import Writer

                self._events = Writer(str(place))

    def update(self) -> None:
        """Show all that the history has gained. After a resume, that is all of it."""
        history, new = self._history, range(self._shown, len(self._history.losses))
        scores = dict(zip(history.scored_at, history.scores, strict=True))
        if self._file:
            with self._file.open("a" if self._shown else "w", newline="", encoding="utf-8") as file:
                rows = csv.writer(file, lineterminator="\n")
                if not self._shown:
                    rows.writerow(["batch", "learning_rate", *history.parts, "validation"])
                for at in new:
                    values = [
                        self._schedule.rate(at),
                        *(part[at] for part in history.parts.values()),
                    ]
                    score = f"{scores[at + 1]:.2f}" if at + 1 in scores else ""
                    rows.writerow([at + 1, *(f"{value:.5g}" for value in values), score])
        if self._events:
            self._add_events(new, scores)
        self._shown = new.stop
        if self._progress is None:
            # The clock starts here: on a GPU the first batch can take longer than all the others.
            self._progress = Progress(self._schedule.total, "batches", new.stop)
            return
        detail = [f"{name} {fmean(part[-20:]):.3g}" for name, part in history.parts.items()]
        detail += [f"validation {score:.1f}" for score in history.scores[-1:]]
        self._progress.advance(new.stop - self._progress.done, ", ".join(detail))

    def _add_events(self, new: range, scores: dict[int, float]) -> None:
        for start in new[::50]:  # an event costs as much as a batch on a GPU may
            stop = min(start + 50, new.stop)
            self._events.add_scalar("learning_rate", self._schedule.rate(stop - 1), stop)
            for name, part in self._history.parts.items():
                self._events.add_scalar(f"loss/{name}", fmean(part[start:stop]), stop)
        for batch in (batch for batch in scores if batch - 1 in new):
            self._events.add_scalar("validation", scores[batch], batch)
        self._events.flush()

    def close(self) -> None:
        if self._events:
            self._events.close()
