"""Commands on data and files."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gait.cli.options import AsJson, Dataset, Layout, print_json, require_suffix
from gait.datasets import DATASETS
from gait.errors import GaitError, some


def simulate(
    out: Path,
    dataset: Annotated[str, Option(help=f"The layout: {some(DATASETS)}.")] = "own",
    subjects: Annotated[int, Option(min=1, max=99_999)] = 20,
    frames: Annotated[int, Option(min=2, max=999, help="In each walk.")] = 12,
    seed: Annotated[int, Option(help="Another seed gives other people.")] = 0,
    pickles: Annotated[bool, Option("--pickles", help="As OpenGait keeps it.")] = False,
) -> None:
    """Write simulated walkers into a new folder."""
    from gait.data import simulator
    from gait.processes import usable_cores

    if dataset not in DATASETS:
        raise GaitError(f"--dataset is one of {some(DATASETS)}.")
    simulator.simulate(dataset, out.absolute(), subjects, frames, seed, usable_cores(), pickles)
    print(f"Wrote {subjects} simulated walkers to {out}.")
    if DATASETS[dataset].listed:
        print(f"Their split is in {out / simulator.PARTITION_FILE}.")


def prepare(
    source: Path,
    out: Path,
    dataset: Dataset = None,
    layout: Layout = None,
    height: Annotated[int | None, Option(help="By default the data set's usual one.")] = None,
    frames: Annotated[
        bool | None, Option(help="Keep the frames; by default yes, but for the largest data sets.")
    ] = None,
    most_bad_share: Annotated[float, Option(min=0, max=1)] = 0.05,
) -> None:
    """Preprocess a folder or an archive into a store, OUT.h5."""
    from gait.data import prepare as preparing
    from gait.data.summary import summarise, write_skipped
    from gait.data.survey import choose_layout
    from gait.processes import usable_cores

    require_suffix(out, ".h5")
    if height is not None and height not in range(32, 257, 16):
        raise GaitError("--height is a multiple of 16, from 32 to 256.")
    chosen = choose_layout(source, dataset, layout)
    usual = DATASETS[chosen.dataset]
    keep_frames = usual.keeps_frames if frames is None else frames
    plan = preparing.Preparation(chosen, height or usual.height, keep_frames, most_bad_share)
    store = preparing.prepare(source, out, plan, usable_cores())
    write_skipped(store, out.with_suffix(".skipped.csv"))
    print(summarise(store, out.with_suffix(".skipped.csv")))


def inspect(
    file: Path,
    as_json: AsJson = False,
    sheet: Annotated[Path | None, Option(help="Draw a store's GEIs into this PNG.")] = None,
) -> None:
    """Describe a store or a model."""
    from gait.data.store import is_store, open_store
    from gait.data.summary import contact_sheet, describe
    from gait.models.card import read_card

    facts: dict[str, Any]
    if is_store(file):
        facts = describe(open_store(file))
        if sheet:
            require_suffix(sheet, ".png")
            contact_sheet(open_store(file), sheet)
    elif sheet:
        raise GaitError(f"A contact sheet needs a store (.h5), which {file} is not.")
    else:
        facts = read_card(file).describe()
    if as_json:
        print_json(facts)
    else:
        for name, value in facts.items():
            print(f"{name}: {some(value) or 'none' if isinstance(value, list) else value}")
