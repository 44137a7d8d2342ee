"""The entry point."""

from typing import Annotated

import typer

from gait.cli import data, experiments, recognition, workflow
from gait.errors import plain_errors
from gait.processes import collect_rarely, limit_spinning
from gait.terminal import log_to_terminal

app = typer.Typer(
    help="Multi-view gait recognition: train, score and use models.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True}
app.command(context_settings=_PASS_THROUGH)(workflow.run)
for command in (
    workflow.init,
    workflow.clean,
    data.simulate,
    data.prepare,
    data.inspect,
    recognition.enroll,
    recognition.identify,
    recognition.verify,
    recognition.list_people,
    recognition.remove,
    recognition.calibrate,
    recognition.classify,
    recognition.export,
    experiments.import_checkpoint,
    experiments.embed,
    experiments.evaluate,
    experiments.score,
    experiments.compare,
):
    app.command(command.__name__.partition("_")[0])(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"multiview-gait {version('multiview-gait')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    collect_rarely()
    limit_spinning()
    log_to_terminal()
    with plain_errors():
        app()
