"""From a source to a store: shards are read in parallel, kept on disk, then joined in order."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np

from gait.data.alignment import energy_image
from gait.data.layouts import Layout, Placement, SequenceId
from gait.data.reader import Intake, Reader, join
from gait.data.shard_files import SavedPiece, read_shard, save_pieces, table_of_contents
from gait.data.sources import shards
from gait.data.store import Store, is_store, open_store
from gait.data.store_writer import write_store
from gait.data.survey import check_placements, open_source_store
from gait.errors import GaitError
from gait.files import atomic, digest
from gait.names import natural_key
from gait.processes import parallel_map
from gait.progress import Progress, log
from gait.runtime.code import code_digests

MOST_STRAYS_LISTED = 1000
STRAY = "does not fit the layout"
DROPPED = "a walk with no usable picture"


@dataclass(frozen=True)
class Preparation:
    layout: Layout
    height: int
    keep_frames: bool = True
    most_bad_share: float = 0.05


def prepare(source: Path, out: Path, plan: Preparation, processes: int = 1) -> Store:
    """Write the store `out`. Finished shards wait beside it, so a rerun carries on from them."""
    scratch = out.with_name(f".{out.name}.shards")
    folder = scratch / digest(
        [repr(plan.layout), plan.height, code_digests("gait.data.shard_files:read_shard")]
    )
    if is_store(source):
        store = open_source_store(source, plan.layout.dataset)
        if store.height == plan.height and store.has_frames <= plan.keep_frames:
            with atomic(out) as copy:
                shutil.copyfile(source, copy)
            return open_store(out)
        file = save_pieces(folder / store.digest, plan.layout, plan.height, partial(_reread, store))
        finished, total = iter([file]), 1
    else:
        total = sum(1 for _ in shards(source))
        read = partial(read_shard, plan.layout, plan.height, folder)
        finished = parallel_map(read, shards(source), min(processes, total // 2))
    pieces, intake = _gather(finished, total, source, plan)
    _write(source, out, plan, pieces, intake)
    shutil.rmtree(scratch)
    return open_store(out)


def _reread(store: Store, reader: Reader) -> None:
    """Feed a store to the reader, for another size or without its frames."""
    reader.intake.simulated = store.simulated
    for row, labels in enumerate(store.index[list(SequenceId._fields)].to_numpy()):
        placement, name = Placement(SequenceId(*labels), not store.has_frames, ""), "/".join(labels)
        if store.has_frames:
            reader.add_frames(placement, name, np.unpackbits(store.frames(np.array([row])), axis=2))
        else:
            reader.add_gei(placement, name, store.geis[row])


def _gather(
    finished: Iterator[Path], total: int, source: Path, plan: Preparation
) -> tuple[dict[Placement, list[SavedPiece]], Intake]:
    pieces: dict[Placement, list[SavedPiece]] = defaultdict(list)
    intake, progress, strays = Intake(), Progress(total, "shards"), 0
    for file in finished:
        listed, shard = table_of_contents(file)
        for placement, piece in listed:
            pieces[placement].append(piece)
        intake.used += shard.used
        intake.simulated |= shard.simulated
        intake.skipped += shard.skipped
        intake.spoilt |= shard.spoilt
        intake.strays += shard.strays[: MOST_STRAYS_LISTED - len(intake.strays)]
        strays += len(shard.strays)
        # A source of the wrong kind is refused without reading it all.
        if len(intake.skipped) > 2000 and len(intake.skipped) > 9 * intake.used:
            _require_mostly_good(source, intake, plan.most_bad_share)
        progress.advance()
    _require_mostly_good(source, intake, plan.most_bad_share)
    check_placements(source, plan.layout, pieces, intake.strays)
    if strays > MOST_STRAYS_LISTED:
        log.info(f"{strays:,} files do not fit the layout; {MOST_STRAYS_LISTED:,} are listed.")
    return pieces, intake


def _require_mostly_good(source: Path, intake: Intake, most_bad_share: float) -> None:
    bad, read = len(intake.skipped), len(intake.skipped) + intake.used
    if bad > most_bad_share * read or (bad and not intake.used):
        examples = {reason: path for path, reason in reversed(intake.skipped)}
        counts = Counter(reason for _, reason in intake.skipped).most_common(4)
        found = "".join(f"\n  {n:,}: {reason} ({examples[reason]})" for reason, n in counts)
        raise GaitError(
            f"{bad:,} of {read:,} pictures read under {source} cannot be used, which is over the "
            f"limit of {most_bad_share:.0%} (data.most_bad_share):{found}"
        )


def _write(
    source: Path,
    out: Path,
    plan: Preparation,
    pieces: dict[Placement, list[SavedPiece]],
    intake: Intake,
) -> None:
    is_gei = next(iter(pieces)).is_gei
    by_sequence: dict[SequenceId, list[SavedPiece]] = defaultdict(list)
    for placement, saved in pieces.items():
        by_sequence[placement.sequence] += saved
    single = sum(sum(piece.pictures for piece in walk) == 1 for walk in by_sequence.values())
    if not is_gei and single > len(by_sequence) / 2:
        raise GaitError(
            f"Most walks under {source} have one picture. If these are GEIs, use a layout with "
            "no * in the file name, such as {subject}/{walk}.png."
        )

    def content(sequence: SequenceId) -> tuple[np.ndarray, np.ndarray]:
        joined = join((piece.load(plan.height) for piece in by_sequence[sequence]), is_gei)
        return (joined[0], joined[:0]) if is_gei else (energy_image(joined), joined)

    order = cache(natural_key)
    sequences = sorted(by_sequence, key=lambda sequence: [order(label) for label in sequence])
    dropped = [("/".join(walk[:3]), DROPPED) for walk in sorted(intake.spoilt - set(sequences))]
    write_store(
        out,
        plan.layout.dataset,
        plan.height,
        sequences,
        map(content, sequences),
        keep_frames=plan.keep_frames and not is_gei,
        simulated=intake.simulated,
        skipped=sorted(intake.skipped) + dropped + [(path, STRAY) for path in intake.strays],
    )
