"""Running the workflow from any folder."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from gait.errors import GaitError
from gait.files import require_utf8, workflow_folder


def run(
    context: Context,
    slurm: Annotated[bool, Option("--slurm", help="Submit the jobs to SLURM.")] = False,
) -> None:
    """Run the workflow here. All other arguments go to Snakemake."""
    # Snakemake reads these before any rule, and would fail with a traceback.
    for argument in context.args:
        if (file := Path(argument.rpartition("=")[2])).suffix in (".yaml", ".yml", ".json"):
            require_utf8(file)
    folder = workflow_folder()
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
    out.write_bytes((workflow_folder() / "config.yaml").read_bytes())
    print(f"Wrote {out}. Fill in the path of your data, then use `gait run`.")


def clean(
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what it would free.")] = False,
) -> None:
    """Free the cached results that no run in results/ uses."""
    from gait.progress import size
    from gait.runtime import cache

    if not cache.RESULTS.is_dir():
        raise GaitError("There is no results folder here. Run this where the workflow was run.")
    freed = cache.clean(dry_run)
    did = "Would free" if dry_run else "Freed"
    amount = f"{size(freed.size)}: {freed.results} result(s) that no run uses"
    print(f"{did} {amount}." if freed.results else "Every cached result is in use.")
    for folder in cache.RESULTS.glob(f"*/{cache.SET_ASIDE}"):
        print(f"{folder} is left to you: a gallery may need a model in it.")
