"""From a source to a store: shards are read in parallel, kept on disk, then joined in order."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from gait.data.alignment import energy_image, fit_gei
from gait.data.archives import Visitor
from gait.data.layouts import Layout, Placement, SequenceId
from gait.data.reader import EMPTY, Pictures, Piece, Reader, join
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
MOST_FRAMES_HELD = 200_000
STRAY = "does not fit the layout"

Walks = dict[SequenceId, list[SavedPiece]]


@dataclass(frozen=True)
class Preparation:
    layout: Layout
    height: int
    keep_frames: bool = True
    most_bad_share: float = 0.05


def prepare(source: Path, out: Path, plan: Preparation, processes: int = 1) -> Store:
    """Write the store `out`. Finished shards wait beside it, so a rerun carries on from them."""
    scratch = out.with_name(f".{out.name}.shards")
    code = code_digests("gait.data.shard_files:read_shard")
    folder = scratch / digest([repr(plan.layout), plan.height, code])
    if is_store(source):
        store = open_source_store(source, plan.layout.dataset)
        if store.height == plan.height and store.has_frames <= plan.keep_frames:
            with atomic(out) as copy:
                shutil.copyfile(source, copy)
            return open_store(out)
        as_stored = Layout(store.dataset, ())
        file = save_pieces(
            folder / store.digest, as_stored, plan.height, partial(_reread, store, plan)
        )
        finished, total = iter([file]), 1
    else:
        total = sum(1 for _ in shards(source))
        read = partial(read_shard, plan.layout, plan.height, folder)
        finished = parallel_map(read, shards(source), min(processes, total // 2))
    try:
        walks, strays = _gather(finished, total, source, plan)
        walks |= _read_scattered(source, plan, walks, folder)
        _require_usable(source, plan, walks)
        _write(out, plan, walks, strays)
    except (
        GaitError
    ):  # what the user mends may be a link or a permission, which no shard's key sees
        shutil.rmtree(scratch, ignore_errors=True)
        raise
    shutil.rmtree(scratch)
    return open_store(out)


def _reread(store: Store, plan: Preparation, reader: Reader) -> None:
    """Feed a store to the reader, for another size or without its frames."""
    keep = reader.keep
    reader.keep = lambda piece: keep(replace(piece, simulated=store.simulated))
    for row, labels in enumerate(store.index[list(SequenceId._fields)].to_numpy()):
        placement, name = Placement(SequenceId(*labels), not store.has_frames, ""), "/".join(labels)
        if store.has_frames:
            walk = Pictures()
            walk.add_frames(name, 255 * np.unpackbits(store.frames(np.array([row])), axis=2))
            reader.read(placement, walk)
        else:
            reader.keep(Piece(placement, [name], fit_gei(store.geis[row], plan.height)[None]))


def _gather(
    finished: Iterator[Path], total: int, source: Path, plan: Preparation
) -> tuple[Walks, list[str]]:
    walks: Walks = defaultdict(list)
    strays: list[str] = []
    progress, used, unusable, stray_count = Progress(total, "shards"), 0, 0, 0
    for file in finished:
        pieces, others = table_of_contents(file)
        for piece in pieces:
            walks[piece.placement.sequence].append(piece)
            used, unusable = used + piece.pictures, unusable + len(piece.unusable)
        strays += others[: MOST_STRAYS_LISTED - len(strays)]
        stray_count += len(others)
        # A source of the wrong kind is refused without reading it all.
        if unusable > 2000 and unusable > 9 * used:
            _require_usable(source, plan, walks)
        progress.advance()
    check_placements(source, plan.layout, {p.placement for w in walks.values() for p in w}, strays)
    if stray_count > MOST_STRAYS_LISTED:
        log.info(f"{stray_count:,} files do not fit the layout; {MOST_STRAYS_LISTED:,} are listed.")
    return walks, strays


def _read_scattered(source: Path, plan: Preparation, walks: Walks, folder: Path) -> Walks:
    """Read again, each as a whole, the walks whose frames came in several pieces."""
    batches: list[Walks] = []
    held = MOST_FRAMES_HELD
    for sequence, pieces in walks.items():
        if len(pieces) > 1 and not pieces[0].placement.is_gei:
            if held >= MOST_FRAMES_HELD:
                batches, held = [*batches, {}], 0
            batches[-1][sequence] = pieces
            held += sum(piece.pictures + len(piece.skipped) for piece in pieces)

    def feed(batch: Walks, keys: set[str], reader: Reader) -> None:
        found = {sequence: Pictures() for sequence in batch}

        def sequence(path: str) -> Any:
            return getattr(plan.layout.place(path), "sequence", None)

        visitor = Visitor(
            lambda path: sequence(path) in batch,
            lambda path, content: found[sequence(path)].add(path, content),
        )
        for shard in shards(source):
            if shard.key() in keys:
                shard.visit(visitor)
        for each, walk in found.items():
            reader.read(batch[each][0].placement, walk)

    whole: Walks = {}
    for batch in batches:
        keys = {piece.file.name for pieces in batch.values() for piece in pieces}
        file = folder / digest([sorted(keys), [*batch]])
        save_pieces(file, plan.layout, plan.height, partial(feed, batch, keys))
        whole |= {piece.placement.sequence: [piece] for piece in table_of_contents(file)[0]}
    return whole


def _require_usable(source: Path, plan: Preparation, walks: Walks) -> None:
    pieces = [piece for walk in walks.values() for piece in walk]
    single = sum(piece.pictures + len(piece.skipped) == 1 for piece in pieces)
    used, bad = sum(p.pictures for p in pieces), [each for p in pieces for each in p.unusable]
    hint = ""
    if not pieces[0].placement.is_gei and single > len(pieces) / 2:
        hint = (
            f"Most walks under {source} have one picture. If these are GEIs, use a layout with "
            "no * in the file name, such as {subject}/{walk}.png."
        )
    bad = bad if used else bad or [each for piece in pieces for each in piece.skipped]
    if not used or len(bad) > plan.most_bad_share * (used + len(bad)):
        examples = {reason: path for path, reason in reversed(bad)}
        counts = Counter(reason for _, reason in bad).most_common(4)
        found = "".join(f"\n  {n:,}: {reason} ({examples[reason]})" for reason, n in counts)
        raise GaitError(
            f"{len(bad):,} of {used + len(bad):,} pictures read under {source} cannot be used, "
            f"which is over the limit of {plan.most_bad_share:.0%} (data.most_bad_share):{found}"
            + (f"\n{hint}" if hint else "")
        )
    if hint:
        raise GaitError(hint)


def _write(out: Path, plan: Preparation, walks: Walks, strays: list[str]) -> None:
    pieces = [piece for walk in walks.values() for piece in walk]
    is_gei = pieces[0].placement.is_gei

    def content(sequence: SequenceId) -> tuple[np.ndarray, np.ndarray]:
        joined = join((p.load(plan.height) for p in walks[sequence] if p.pictures), is_gei)
        return (joined[0], joined[:0]) if is_gei else (energy_image(joined), joined)

    order = cache(natural_key)
    sequences = sorted(walks, key=lambda sequence: [order(label) for label in sequence])
    kept = [each for each in sequences if any(piece.pictures for piece in walks[each])]
    skipped = sorted((path, why) for p in pieces for path, why in p.skipped if why != p.refusal)
    for lost in sorted({*sequences} - {*kept}):
        skipped.append(("/".join(lost[:3]), walks[lost][0].refusal or EMPTY))
    write_store(
        out,
        plan.layout.dataset,
        plan.height,
        kept,
        map(content, kept),
        keep_frames=plan.keep_frames and not is_gei,
        simulated=any(piece.simulated for piece in pieces),
        skipped=skipped + [(path, STRAY) for path in strays],
    )
