"""Running the workflow from any folder."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from gait.errors import GaitError


def _workflow_folder() -> Path:
    """Inside the package when it was installed from a wheel, and else the checkout."""
    package = Path(__file__).parent.parent
    return package / "workflow" if (package / "workflow").is_dir() else package.parent


def run(
    context: Context,
    slurm: Annotated[bool, Option("--slurm", help="Submit the jobs to SLURM.")] = False,
) -> None:
    """Run the workflow here. All other arguments go to Snakemake."""
    folder = _workflow_folder()
    arguments = ["--snakefile", str(folder / "Snakefile")]
    if not any(argument.startswith("--workflow-profile") for argument in context.args):
        arguments += [
            "--workflow-profile",
            str(folder / "profiles" / ("slurm" if slurm else "default")),
        ]
    # Ours go last, since Snakemake would take a target for one more value of an option.
    os.execv(sys.executable, [sys.executable, "-P", "-m", "snakemake", *context.args, *arguments])


def init(out: Annotated[Path, Argument()] = Path("config.yaml")) -> None:
    """Write a commented config to edit. `gait run` reads config.yaml."""
    if out.exists():
        raise GaitError(f"{out} exists already, and was left as it is.")
    out.write_bytes((_workflow_folder() / "config.yaml").read_bytes())
    print(f"Wrote {out}. Fill in the path of your data, then use `gait run`.")
