"""Paired differences between models, with intervals from a bootstrap over subjects."""

from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from gait.errors import GaitError, some
from gait.evaluation.intervals import percentile_interval
from gait.experiments.entries import Entry, entries_of
from gait.names import SCORED_ON_SIMULATED
from gait.progress import log
from gait.reporting.cells import Row, Score
from gait.reporting.results import Results, conditions_in, where
from gait.reporting.table import Table


def _differing(entries: list[Entry]) -> dict[str, str]:
    """The settings in which two entries of one model differ, each with its column's name."""
    keys = [
        key
        for one, other in permutations(entries, 2)
        if one.kind == other.kind and other.settings
        for key, value in one.settings.items()
        if value != other.settings.get(key)
    ]
    short = {key: key.removeprefix("arguments.") for key in keys}
    return {key: key if name in short else name for key, name in short.items()}


def compare(
    runs: Sequence[str],
    models: Sequence[str] = (),
    baseline: str | None = None,
    views: int = 1,
    dataset: str | None = None,
) -> Table:
    """Set each entry against `baseline`, as MODEL or RUN:MODEL; by default the first model."""
    runs = [*dict.fromkeys(run.rstrip("/") for run in runs)]
    entries = [entry for run in runs for entry in entries_of(run, views)]
    available = some(dict.fromkeys(entry.model for entry in entries)) or "none"
    if missing := set(models) - {name for entry in entries for name in (entry.model, entry.kind)}:
        raise GaitError(
            f"No run scores {some(missing)} on {views} view(s). They have: {available}."
        )
    files = [entry for entry in entries if entry.is_from_a_file]
    if models:
        chosen = (e for model in models for e in entries if model in (e.model, e.kind))
        entries = [*dict.fromkeys([*chosen, *files])]
    if not dataset and entries:
        dataset = Counter(entry.on for entry in files or entries).most_common(1)[0][0]
    entries = [entry for entry in entries if entry.on == dataset]
    for run in runs:
        if not any(entry.run == run for entry in entries):
            raise GaitError(f"{run} has no such scores on {dataset}, so its test subjects differ.")

    named = [entry for entry in entries if baseline in (entry.model, entry.name)]
    named = named or [e for e in entries if baseline in (e.kind, f"{e.run}:{e.kind}")]
    if baseline and not named:
        raise GaitError(f"The baseline {baseline} is not among {some(e.name for e in entries)}.")
    base = (named or [entry for entry in entries if entry.model != "pixels"] or entries)[0]
    if len({entry.facts.get("walks") for entry in entries} - {None}) > 1 and files:
        log.warning("Warning: these were not scored on exactly the same walks.")
    columns = _differing(entries)
    rows = [
        _row(entry, base, protocol, condition, columns)
        for protocol in sorted(base.subjects.protocol.unique())
        for condition in conditions_in(where(base.subjects, protocol=protocol))
        for entry in entries
    ]
    everything = Results(tuple(path for entry in entries for path in entry.results.files))
    return everything.table(
        "Comparison",
        f"Rank-1 in percent from {views} view(s), and its difference from the baseline.",
        rows,
        notes="The 95% interval resamples subjects, seeds averaged; ± is the spread over seeds.",
        blocks=("Protocol", "Condition"),
    )


def _require_pairs(entry: Entry, base: Entry) -> None:
    facts, both = (entry.facts, base.facts), f"{entry.name} and {base.name}"
    # A file of embeddings knows nothing of the pictures, so only its labels can be checked.
    knows_pictures = not (entry.is_from_a_file or base.is_from_a_file)
    kinds = {SCORED_ON_SIMULATED in each["notes"] for each in facts}
    if {*entry.subjects.subject} != {*base.subjects.subject} or (knows_pictures and len(kinds) > 1):
        raise GaitError(
            f"{both} were scored on different test subjects, so their scores cannot be paired. Use "
            "the same data, split and score_on."
        )
    # Frames and their GEIs give equal pictures, and one source may be read at two heights.
    keys = ("digest", "pictures", "source")
    if knows_pictures and not any(facts[0].get(k) and facts[0][k] == facts[1].get(k) for k in keys):
        raise GaitError(
            f"{both} were scored on different data: the subjects have the same names, but other "
            "pictures. Run both on one source."
        )


def _row(entry: Entry, base: Entry, protocol: str, condition: str, columns: dict[str, str]) -> Row:
    _require_pairs(entry, base)
    ours, theirs = entry.tallies(protocol, condition), base.tallies(protocol, condition)
    # Another tool may keep or drop a few of the shortest walks.
    slack = 0.02 if entry.is_from_a_file or base.is_from_a_file else 1e-6
    if (
        not ours
        or abs(ours[0].possible - theirs[0].possible).sum() > slack * theirs[0].possible.sum()
    ):
        raise GaitError(
            f"{entry.name} and {base.name} were scored on different walks or sets of views under "
            f"{protocol}, so their scores cannot be paired. Choose models with --model."
        )
    values = [tally.value for tally in ours]
    spread = float(np.std(values, ddof=1)) if len(values) > 1 else None
    row: Row = {
        "Protocol": protocol,
        "Condition": condition,
        "Run": entry.run,
        "Model": entry.results.title(entry.model, with_varied=False),
        **{name: entry.settings.get(key, "") for key, name in columns.items()},
        "Seeds": len(values) if entry.model != "pixels" else "",
        "Score": Score(float(np.mean(values)), spread),
    }
    if entry is base:
        return row | {"Difference": "baseline", "Low": "", "High": "", "Verdict": ""}
    resampled = [np.mean([tally.resampled() for tally in side], 0) for side in (ours, theirs)]
    low, high = percentile_interval(resampled[0] - resampled[1])
    difference = np.mean(values) - np.mean([tally.value for tally in theirs])
    verdict = "better" if low > 0 else "worse" if high < 0 else "not shown to differ"
    numbers = {"Difference": difference, "Low": low, "High": high}
    return row | {name: f"{number:+.1f}" for name, number in numbers.items()} | {"Verdict": verdict}
