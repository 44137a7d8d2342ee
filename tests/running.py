"""Running the workflow and the command as a user does."""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import yaml

from gait.cli.main import main
from gait.evaluation.score_set import read_table
from tests import preloaded

CHECKOUT = Path(__file__).parent.parent
GAIT = str(Path(sys.executable).with_name("gait"))
WORKFLOW = ("-s", CHECKOUT / "Snakefile", "--workflow-profile", CHECKOUT / "profiles/default")
_BRIEF = {"epochs": 1, "min_batches": 2, "batch_size": 16}
TINY = {
    "data": {"own_height": 32, "oumvlp_height": 32},
    "stage1": _BRIEF,
    "stage2": _BRIEF | {"layers": 2},
    "smvit": {"frames_per_walk": 2, "epochs": 2, "pretrain_epochs": 1, "batch_size": 32},
    "parts_gei": {"batches": 10, "channels": 4, "batch_size": 16},
    "parts_clips": {"batches": 10, "channels": 4, "batch_size": 16, "clips": 2, "test_clips": 2},
    "encoder_training": {"batches": 10, "batch_size": 16},
    "figures": {"dpi": 50},
}


class Project:
    """A folder with a config, in which the workflow runs."""

    def __init__(self, folder, config=None):
        self.folder, self.config = folder, config or {}
        self.results = folder / "results" / "main"

    def copy_example(self):
        return shutil.copy(CHECKOUT / "examples/geinet.py", self.folder)

    def configure(self, **changes):
        config = self.config.copy()
        for key, value in changes.items():
            config[key] = config.get(key, {}) | value if isinstance(value, dict) else value
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config))

    def start(self, *arguments, **changes):
        self.configure(**changes)
        return subprocess.Popen(
            [GAIT, "run", *arguments],
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, fails=False, **changes):
        if "PYTHONPATH" in os.environ:  # it may name other code than the preloaded
            process = self.start(*arguments, **changes)
            output, status = process.communicate()[0], process.wait()
        else:
            self.configure(**changes)
            status, output = preloaded.snakemake([*arguments, *WORKFLOW], self.folder)
        assert (status != 0) == fails, output[-4000:]
        assert "Traceback" not in output, output[-4000:]
        return output

    def reasons(self, *arguments, **changes):
        """For each job that would run, why."""
        output = self.run(*arguments, "--dry-run", **changes)
        return dict(re.findall(r"^(\S+): (.*) \(about \S+ \w+ and \S+ .B\)$", output, re.M))

    def planned(self, *arguments, **changes):
        return set(self.reasons(*arguments, **changes))

    def ran(self, *arguments, **changes):
        """Run, and return the jobs that did their work: only those write a benchmark."""
        shutil.rmtree(self.results / "benchmarks", ignore_errors=True)
        self.output = self.run(*arguments, **changes)
        folder = self.results / "benchmarks"
        return {str(path.relative_to(folder).with_suffix("")) for path in folder.rglob("*.tsv")}

    def copied_to(self, folder):
        """As `cp -r` copies: with new times and no links. Snakemake's own folder stays behind."""
        ignore = shutil.ignore_patterns(".snakemake")
        shutil.copytree(self.folder, folder, ignore=ignore, copy_function=shutil.copyfile)
        return Project(folder, self.config)

    def scores(self):
        return read_table([self.results / "scores.csv"])

    def model(self, name):
        return self.results / "models" / f"{name}.safetensors"


def trainings(jobs):
    return {job for job in jobs if re.match(r"train/|stage\w+/\d|smvit/(?!.*/mean-)", job)}


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.02)


def edited_checkout(folder, monkeypatch, edits):
    """Run the workflow from a copy of the code. `edits` maps a file to (old, new), or its text."""
    for name in ("gait", "rules", "profiles", "workflow"):
        shutil.copytree(CHECKOUT / name, folder / name)
    shutil.copy(CHECKOUT / "Snakefile", folder)
    for name, edit in edits.items():
        if not isinstance(edit, str):
            text = (folder / name).read_text()
            assert edit[0] in text, name
            edit = text.replace(*edit)
        (folder / name).write_text(edit)
    monkeypatch.setenv("PYTHONPATH", str(folder))


def gait(*arguments):
    """The command, in this process. `error` is None, or what it exited with."""
    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["gait", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        try:
            main()
        except SystemExit as stop:
            return SimpleNamespace(error=stop.code or None, out=out.getvalue(), err=err.getvalue())
    raise AssertionError("the command neither finished nor failed")
