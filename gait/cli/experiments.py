"""Commands that judge models."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import gait
from gait.cli.options import Dataset, Encoder, Layout, require_suffix
from gait.datasets import DATASETS
from gait.errors import GaitError, some

PartitionFile = Annotated[
    Path | None, Option("--partition", help="A JSON file of test subjects, in OpenGait's form.")
]


def import_checkpoint(checkpoint: Path, out: Path) -> None:
    """Turn an OpenGait checkpoint of GaitBase or GaitPart into a model file, OUT.safetensors."""
    from gait.experiments import importing

    require_suffix(out, ".safetensors")
    card = importing.import_checkpoint(checkpoint, out)
    widths = ", ".join(map(str, card.networks["encoder"].arguments["channels"]))
    print(f"Wrote {out}: {card.model} with {widths} channels. The weights keep their own terms.")


def embed(
    model: Path,
    source: Path,
    out: Path,
    dataset: Dataset = None,
    layout: Layout = None,
    encoder: Encoder = None,
) -> None:
    """Write the embedding and the labels of every walk in a source or a store, to OUT.npz."""
    from gait.data.survey import choose_layout
    from gait.experiments.embedding import write_embeddings

    require_suffix(out, ".npz")
    chosen = choose_layout(source, dataset, layout)
    shape = write_embeddings(gait.load_model(model, encoder), source, chosen, out)
    print(f"Wrote embeddings {list(shape)} to {out}.")


def evaluate(
    model: Path,
    source: Path,
    dataset: Dataset = None,
    layout: Layout = None,
    out: Annotated[Path | None, Option(help="Write every score to this CSV file.")] = None,
    partition: PartitionFile = None,
    encoder: Encoder = None,
) -> None:
    """Score a model on subjects it has not seen, beside raw pixels."""
    from gait.data.survey import choose_layout
    from gait.experiments import evaluate as evaluation
    from gait.reporting.summary import summary_table
    from gait.spreadsheets import write_csv

    if out:
        require_suffix(out, ".csv")
    chosen = choose_layout(source, dataset, layout)
    scores = evaluation.evaluate(gait.load_model(model, encoder), source, chosen, partition)
    if out:
        write_csv(out, scores)
    print(summary_table(scores).terminal())


def score(
    embeddings: Path,
    dataset: Annotated[str, Option(help=f"Whose protocols: {some(DATASETS)}.")],
    partition: PartitionFile = None,
    distance: Annotated[
        Literal["cosine", "euclidean"] | None, Option(help="By default the file's, or else cosine.")
    ] = None,
    out: Annotated[
        Path | None, Option(help="Write every score here, for `gait compare` too.")
    ] = None,
) -> None:
    """Score a .npz file of labelled embeddings, made anywhere."""
    from gait.experiments.score import score_file
    from gait.reporting.summary import summary_table

    if out:
        require_suffix(out, ".csv")
    if dataset not in DATASETS:
        raise GaitError(f"--dataset is one of {some(DATASETS)}.")
    if (
        out
        and (beside := out.with_suffix(".json")).exists()
        and not out.with_suffix(".subjects.csv").exists()
    ):
        raise GaitError(
            f"--out would also write {beside}, which is another file. Choose another name."
        )
    score_set = score_file(embeddings, DATASETS[dataset], partition, distance)
    if out:
        score_set.write(out)
    print(summary_table(score_set.table("scores")).terminal())


def compare(
    runs: Annotated[
        list[str], Argument(help="Runs' folders or names, or files from `gait score`.")
    ],
    model: Annotated[list[str] | None, Option(help="Only these models; may be repeated.")] = None,
    baseline: Annotated[
        str | None, Option(help="MODEL or RUN:MODEL; by default the first.")
    ] = None,
    views: Annotated[int, Option(min=1, max=3, help="How many views are fused.")] = 1,
    dataset: Annotated[
        str | None, Option(help="A data set, or frame_split or walk_split for SMViT.")
    ] = None,
    form: Annotated[
        Literal["terminal", "csv", "markdown", "latex"], Option("--format")
    ] = "terminal",
) -> None:
    """Set models side by side, with paired differences and intervals."""
    from gait.experiments import compare as comparison

    table = comparison.compare(runs, model or (), baseline, views, dataset)
    print(getattr(table, form)().rstrip("\n"))
