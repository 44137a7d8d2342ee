"""GaitPart and GaitBase beside plain PyTorch, and `gait embed` beside its network alone."""

import numpy as np
import torch

import gait
from benchmarks import plain, tuned
from benchmarks.measuring import Measurement, command, isolated, seconds
from gait.data.layouts import SequenceId, own_layout
from gait.data.prepare import Preparation, prepare
from gait.data.simulator import simulate
from gait.data.store_writer import write_store

WALKS = 5000


def _network_rate(model_file, lengths):
    """Walks a second through the network as it is used, from tensors that are ready."""
    encoder = gait.load_model(model_file).network.encoder
    walks = [torch.rand(1, length, 1, 64, 44, device=plain.DEVICE).round() for length in lengths]
    with torch.no_grad():
        encoder(walks[0])
        return len(walks) / seconds(lambda: [encoder(walk).cpu() for walk in walks])


def run(folder):
    simulate("own", folder / "walkers", 4, frames=40)
    layout = own_layout("{subject}/{view}_{walk}/*.png")
    store = prepare(folder / "walkers", folder / "walkers.h5", Preparation(layout, 64))
    for name, batches in (("gaitpart", 10), ("gaitbase", 2)):
        batches = 50 if plain.ON_GPU else batches
        ours = isolated(tuned.baseline_training, store.path, name, batches, tuned=True)
        theirs = isolated(plain.baseline, name, batches, tuned=False)
        yield Measurement(f"{name} training", ours, "frames/s", theirs)

    # Narrow, so that whatever is not the network weighs the most.
    isolated(
        tuned.train_baseline, store.path, "gaitpart", {"batches": 1, "channels": 8}, tuned=True
    )
    model, lengths = (
        store.path.with_suffix(".gaitpart"),
        np.random.default_rng(0).integers(30, 80, WALKS),
    )
    frames = store.frames(store.index.index.to_numpy())
    names = [SequenceId(f"{n // 10:03}", str(n % 10), "90", "nm") for n in range(WALKS)]
    contents = ((store.geis[0], frames[n % 1000 :][:length]) for n, length in enumerate(lengths))
    write_store(folder / "large.h5", "own", 64, names, contents, True, True, [])
    taken, _ = command(folder, "embed", model, "large.h5", "out.npz")
    alone = isolated(_network_rate, model, lengths[:500].tolist(), tuned=True)
    yield Measurement(f"gait embed, {WALKS:,} walks", WALKS / taken, "walks/s", alone)
