"""Moving results between a run's folder and the cache, so that no finished work is ever lost."""

from pathlib import Path

from gait.files import write_text
from gait.progress import log
from gait.runtime.cache import SET_ASIDE, cached_files, cached_record, keep, share
from gait.runtime.calls import PlannedJob
from gait.runtime.graph import Graph
from gait.runtime.records import Record


def enter(graph: Graph, job: PlannedJob, record: Record) -> None:
    """Record the result that lies in the job's place, and see that the cache has it."""
    parents = map(graph.recorded, graph.parents(job))
    record = record.descending_from([parent.lineage for parent in parents if parent])
    _cache(graph, job, record)
    if graph.recorded(job) != record:
        write_text(graph.record_path(job), record.model_dump_json())


def _cache(graph: Graph, job: PlannedJob, record: Record) -> None:
    known = cached_record(record.address)
    holds_files = job.cached and graph.in_place(job, record)
    if holds_files and not graph.in_cache(record):
        keep(record, job.outputs)
    elif known is None or (known.outputs != record.outputs and not graph.in_cache(known)):
        keep(record, {})


def link_back(graph: Graph, job: PlannedJob, record: Record) -> None:
    for name, path in cached_files(record).items():
        share(path, job.outputs[name])
    enter(graph, job, record)


def make_room(graph: Graph, job: PlannedJob) -> list[Path]:
    """Before a job's outputs are replaced: return the files that only `set-aside` now holds.

    A model file is always set aside, since a gallery may depend on it.
    """
    record = graph.recorded(job)
    if record and graph.in_place(job, record):
        _cache(graph, job, record)
    kept = []
    for name, path in job.outputs.items():
        found = graph.digests.of(path) if path.is_file() else None
        is_known = record is not None and record.outputs.get(name) == found
        if found and (name == "model_file" or not is_known):
            place = graph.root / SET_ASIDE / path.relative_to(graph.root)
            kept.append(place.with_stem(f"{place.stem}.{found[:8]}"))
            share(path, kept[-1])
            log.debug(f"{path} is kept as {kept[-1]}.")
    return kept
