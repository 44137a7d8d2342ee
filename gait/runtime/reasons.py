"""Why a job will run, in a few words."""

from collections.abc import Collection
from typing import Any, NamedTuple

from gait.config.sweep import flattened
from gait.errors import some
from gait.runtime.calls import PlannedJob
from gait.runtime.graph import Graph
from gait.runtime.records import Record

_IN_THE_CONFIG = {
    "splitting.rule": "split",
    "splitting.partition.test": "the test subjects",
    "splitting.partition.train": "the training subjects",
    "splitting.gallery": "the gallery's walks",
    "splitting.tuning": "score_on=validation",
    "sampling.tuning.tuning": "score_on=validation",
    "preparation.most_bad_share": "data.most_bad_share",
    "preparation.height": "the height",
    "preparation.layout.patterns": "layout",
    "sampling.frames_per_walk": "smvit.frames_per_walk",
}


class Reason(NamedTuple):
    """`is_cause` unless the job is new or only follows another."""

    text: str
    is_cause: bool = False
    only_code: bool = False


def why(graph: Graph, job: PlannedJob, running: Collection[PlannedJob]) -> Reason:
    before, after = graph.recorded(job), [each for each in graph.parents(job) if each in running]
    if before is None:
        unknown = any(path.is_file() for path in job.outputs.values())
        return Reason("its files carry no key", True) if unknown else Reason("not made yet")
    now = Record.wanted(job, {})
    changes = _changed_settings(job, before.settings, now.settings)
    if code := [] if graph.ignores_code else _changed_files(before.code, now.code):
        changes.append(f"the code in {some(code, 4)} changed")
    if changes:
        return Reason("; ".join(changes), True, only_code=bool(code) and len(changes) == 1)
    if after:
        return Reason(f"follows {some((each.name for each in after), 2)}")
    if graph.result(job):
        return Reason("its files are missing or were altered", True)
    now = graph.wanted(job, lambda parent: getattr(graph.result(parent), "content", ""))
    names = [
        name
        for name in now.inputs | before.inputs
        if before.inputs.get(name) != now.inputs.get(name)
    ]
    return Reason(f"its input changed: {some(n.removeprefix('also_') for n in names)}", True)


def _changed_files(before: dict[str, str], now: dict[str, str]) -> list[str]:
    edited = [file for file in now if now[file] not in before.values()]
    return edited or [file for file in before if before[file] not in now.values()]


def _changed_settings(job: PlannedJob, before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    old, new, call = flattened(before), flattened(now), job.call
    changed = [name for name in new | old if old.get(name) != new.get(name)]
    texts = []
    repeating = ("changes", "network.", "feeding.")  # these follow from the other settings
    for name in [name for name in changed if not name.startswith(repeating)] or changed:
        values = " to ".join(_brief(side.get(name)) for side in (old, new))
        if name in call.given:
            texts.append(f"{call.given[name].value} changed")
        elif name.startswith("depends_on"):
            texts.append("the description of a data set or a model, or a template, changed")
        elif name.startswith(("settings.", "further.")) and call.section:
            texts.append(f"{call.section}.{name.partition('.')[2]} from {values}")
        else:
            texts.append(f"{_IN_THE_CONFIG.get(name, name.removeprefix('chain.'))} from {values}")
    return [some(texts, 4)] if texts else []


def _brief(value: object) -> str:
    text = str(value).replace("'", "")
    return (
        text.rpartition(":")[2]
        if text.startswith("gait.")
        else text[:40] + "..." * (len(text) > 40)
    )
