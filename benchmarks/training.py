"""Training and extraction beside plain PyTorch, on the GPU if there is one."""

from functools import partial

import numpy as np
from PIL import Image

from benchmarks import plain, tuned
from benchmarks.measuring import Measurement, isolated
from gait.data.prepare import Preparation, prepare
from gait.data.simulator import simulate
from gait.datasets import LAYOUTS
from gait.processes import usable_cores

SUBJECTS = 124


def _as_pictures(folder, arrays):
    folder.mkdir()
    for number, array in enumerate(arrays[:512]):
        Image.fromarray(array).save(folder / f"{number}.png")
    return folder


def run(folder):
    device, scale = ("GPU", 40) if plain.ON_GPU else ("CPU", 1)

    def measure(work, ours, theirs, batches):
        """`ours` and `theirs` take the number of batches."""
        rates = (
            isolated(ours, 2 * batches * scale, tuned=True),
            isolated(theirs, batches * scale, tuned=False),
        )
        return Measurement(f"{work}, {device}", rates[0], "samples/s", rates[1])

    simulate("oumvlp", folder / "geis", SUBJECTS, processes=usable_cores())
    for height, batches in ((128, 4), (64, 16)):
        store = prepare(
            folder / "geis", folder / f"{height}.h5", Preparation(LAYOUTS["oumvlp"], height)
        )
        pictures, size = _as_pictures(folder / str(height), store.geis), f"{height}x{store.width}"
        for work, ours, theirs in (
            ("Stage 1 training", tuned.stage1_step, plain.stage1),
            ("Embedding extraction", tuned.extraction, plain.extraction),
        ):
            yield measure(
                f"{work}, {size}", partial(ours, store.path), partial(theirs, pictures), batches
            )
    yield measure(
        "Stage 2 training, sets of 4", partial(tuned.stage2_group, store.path), plain.stage2, 50
    )

    simulate("casia_c", folder / "frames", 6)
    store = prepare(folder / "frames", folder / "frames.h5", Preparation(LAYOUTS["casia_c"], 64))
    frames = np.unpackbits(store.frames(store.index.index.to_numpy()), axis=2) * np.uint8(255)
    ours = partial(tuned.smvit_view, store.path, subjects=SUBJECTS)
    theirs = partial(plain.smvit_view, _as_pictures(folder / "pictures", frames), subjects=SUBJECTS)
    yield measure("SMViT, a view's whole job", ours, theirs, 10)
