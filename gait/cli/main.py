"""The entry point."""

import logging
import sys

import typer

from gait.cli import data, experiments, recognition, workflow
from gait.errors import GaitError
from gait.progress import log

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
    experiments.evaluate,
    experiments.compare,
):
    app.command(command.__name__.partition("_")[0])(command)


def main() -> None:
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app()
    except (GaitError, OSError) as error:
        sys.exit(f"Error: {error}")
