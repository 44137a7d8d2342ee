"""From a source to a store: shards are read in parallel, kept on disk, then joined in order."""

import json
import shutil
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from gait.code_digest import code_digest
from gait.data.alignment import energy_image, network_width
from gait.data.layouts import Layout, Placement, Sequence
from gait.data.reader import Piece, Reader, Tally, join
from gait.data.sources import Shard, shards
from gait.data.store import Store, is_store, open_store
from gait.data.store_writer import write_store
from gait.data.survey import check_placements, open_source_store
from gait.errors import GaitError
from gait.files import atomic, digest, stamp, write_text
from gait.names import natural_key
from gait.processes import parallel_map
from gait.progress import Progress, log

MOST_STRAYS_LISTED = 1000
STRAY = "does not fit the layout"
DROPPED = "a walk with no usable picture"


@dataclass(frozen=True)
class Preparation:
    layout: Layout
    height: int
    keep_frames: bool = True
    most_bad_share: float = 0.05


class Stored(NamedTuple):
    """Where a piece lies in a shard's file: its paths as JSON, then its pictures."""

    file: Path
    offset: int
    paths_size: int
    pictures_size: int
    pictures: int


def prepare(source: Path, out: Path, plan: Preparation, processes: int = 1) -> Store:
    """Write the store `out`. Finished shards wait beside it, so a rerun carries on from them."""
    scratch = out.with_name(f".{out.name}.shards")
    folder = scratch / digest([repr(plan.layout), plan.height, code_digest(__name__)])
    if is_store(source):
        store = open_source_store(source, plan.layout.dataset)
        if store.height == plan.height and store.has_frames <= plan.keep_frames:
            with atomic(out) as copy:
                shutil.copyfile(source, copy)
            return open_store(out)
        file = folder / digest([store.digest, stamp(source)])
        finished, total = iter([_spool(file, plan, partial(_reread, store))]), 1
    else:
        total = sum(1 for _ in shards(source))
        read = partial(_read_shard, plan, folder)
        finished = parallel_map(read, shards(source), min(processes, total // 2))

    try:
        pieces, tally = _gather(finished, total, source, plan)
        is_gei = next(iter(pieces)).is_gei
        by_sequence: dict[Sequence, list[Stored]] = defaultdict(list)
        for placement, stored in pieces.items():
            by_sequence[placement.sequence] += stored
        if not is_gei:
            _require_walks(source, by_sequence)
        order = lru_cache(maxsize=None)(natural_key)
        sequences = sorted(by_sequence, key=lambda sequence: [order(label) for label in sequence])
        dropped = sorted(tally.spoilt - set(sequences))
        skipped = sorted(tally.skipped) + [("/".join(walk[:3]), DROPPED) for walk in dropped]
        skipped += [(path, STRAY) for path in tally.strays]
        contents = (_content(by_sequence[sequence], is_gei, plan.height) for sequence in sequences)
        keep_frames = plan.keep_frames and not is_gei
        dataset, height = plan.layout.dataset, plan.height
        write_store(
            out, dataset, height, sequences, contents, keep_frames, tally.simulated, skipped
        )
    finally:
        if folder.is_dir() and not any(folder.iterdir()):
            shutil.rmtree(scratch)
    shutil.rmtree(scratch)
    return open_store(out)


def _read_shard(plan: Preparation, folder: Path, shard: Shard) -> Path:
    return _spool(folder / shard.key(), plan, lambda reader: shard.visit(reader.visitor))


def _reread(store: Store, reader: Reader) -> None:
    """Feed a store to the reader, for another size or without its frames."""
    reader.tally.simulated = store.simulated
    for row, labels in enumerate(store.index[list(Sequence._fields)].to_numpy()):
        placement, name = Placement(Sequence(*labels), not store.has_frames, ""), "/".join(labels)
        if store.has_frames:
            frames = np.unpackbits(store.frames(np.array([row])), axis=2)
            reader.add_frames(placement, name, frames)
        else:
            reader.add_gei(placement, name, store.geis[row])


def _spool(file: Path, plan: Preparation, feed: Callable[[Reader], None]) -> Path:
    """Read a shard into `file`, unless its table of contents shows that it is there already."""
    contents = file.with_suffix(".json")
    if contents.exists():
        return file
    cv2.setNumThreads(0)
    entries = []
    with atomic(file) as scratch, scratch.open("wb") as spool:

        def keep(piece: Piece) -> None:
            paths = json.dumps(piece.paths).encode()
            # GEIs hardly compress, and frames shrink to a quarter.
            pictures = zlib.compress(piece.pictures.tobytes(), 0 if piece.placement.is_gei else 1)
            entries.append(
                [piece.placement, spool.tell(), len(paths), len(pictures), len(piece.paths)]
            )
            spool.write(paths + pictures)

        reader = Reader(plan.layout.place, plan.height, keep)
        feed(reader)
        reader.finish()
    write_text(contents, json.dumps({"pieces": entries, **vars(reader.tally)}, default=list))
    return file


def _gather(
    finished: Iterator[Path], total: int, source: Path, plan: Preparation
) -> tuple[dict[Placement, list[Stored]], Tally]:
    pieces: dict[Placement, list[Stored]] = defaultdict(list)
    tally, progress, strays = Tally(), Progress(total, "shards"), 0
    for file in finished:
        shard = json.loads(file.with_suffix(".json").read_bytes())
        for (sequence, is_gei, above), *where in shard["pieces"]:
            pieces[Placement(Sequence(*sequence), is_gei, above)].append(Stored(file, *where))
        tally.used += shard["used"]
        tally.simulated |= shard["simulated"]
        tally.skipped += map(tuple, shard["skipped"])
        tally.spoilt.update(map(tuple, shard["spoilt"]))
        tally.strays += shard["strays"][: MOST_STRAYS_LISTED - len(tally.strays)]
        strays += len(shard["strays"])
        # A source of the wrong kind is refused without reading it all.
        if len(tally.skipped) > 2000:
            _require_mostly_good(source, tally, max(0.9, plan.most_bad_share))
        progress.advance()
    _require_mostly_good(source, tally, plan.most_bad_share)
    check_placements(source, plan.layout, pieces, tally.strays)
    if strays > MOST_STRAYS_LISTED:
        log.info(f"{strays:,} files do not fit the layout; {MOST_STRAYS_LISTED:,} are listed.")
    return pieces, tally


def _require_mostly_good(source: Path, tally: Tally, most_bad_share: float) -> None:
    bad, read = len(tally.skipped), len(tally.skipped) + tally.used
    if bad > most_bad_share * read:
        examples = {reason: path for path, reason in reversed(tally.skipped)}
        counts = Counter(reason for _, reason in tally.skipped).most_common(4)
        found = "".join(f"\n  {n:,}: {reason} ({examples[reason]})" for reason, n in counts)
        raise GaitError(
            f"{bad:,} of {read:,} pictures read under {source} cannot be used, which is over the "
            f"limit of {most_bad_share:.0%} (data.most_bad_share):{found}"
        )


def _require_walks(source: Path, by_sequence: dict[Sequence, list[Stored]]) -> None:
    single = sum(sum(piece.pictures for piece in pieces) == 1 for pieces in by_sequence.values())
    if single > len(by_sequence) / 2:
        raise GaitError(
            f"Most walks under {source} have one picture. If these are GEIs, use a layout with "
            "no * in the file name, such as {subject}/{walk}.png."
        )


def _content(pieces: list[Stored], is_gei: bool, height: int) -> tuple[np.ndarray, np.ndarray]:
    """A sequence's GEI and frames."""
    loaded = []
    for piece in pieces:
        with piece.file.open("rb") as spool:
            spool.seek(piece.offset)
            paths = json.loads(spool.read(piece.paths_size))
            pictures = np.frombuffer(zlib.decompress(spool.read(piece.pictures_size)), np.uint8)
        width = network_width(height) if is_gei else height // 8
        loaded.append((paths, pictures.reshape(piece.pictures, height, width)))
    joined = join(loaded, is_gei)
    return (joined[0], joined[:0]) if is_gei else (energy_image(joined), joined)
