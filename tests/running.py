"""Running the workflow and the command as a user does."""

import contextlib
import io
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import yaml

from gait.cli.main import main
from gait.evaluation.score_set import read_table

CHECKOUT = Path(__file__).parent.parent
GAIT = str(Path(sys.executable).with_name("gait"))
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
    """A folder with a config, in which `gait run` is called."""

    def __init__(self, folder, config=None):
        self.folder, self.config = folder, config or {}
        self.results = folder / "results" / "main"

    def copy_example(self):
        return shutil.copy(CHECKOUT / "examples/geinet.py", self.folder)

    def command(self, *arguments, **changes):
        config = self.config.copy()
        for key, value in changes.items():
            config[key] = config.get(key, {}) | value if isinstance(value, dict) else value
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config))
        return [GAIT, "run", *arguments]

    def start(self, *arguments, **changes):
        return subprocess.Popen(
            self.command(*arguments, **changes),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, fails=False, **changes):
        process = self.start(*arguments, **changes)
        output = process.communicate()[0]
        assert (process.returncode != 0) == fails, output[-4000:]
        assert "Traceback" not in output, output[-4000:]
        return output

    def planned(self, *arguments, **changes):
        """The logs of the jobs that would run, which name them."""
        output = self.run(*arguments, "--dry-run", "--quiet", "host", **changes)
        return set(re.findall(r"log: results/\w+/logs/(\S+)\.log", output))

    def scores(self):
        return read_table([self.results / "scores.csv"])

    def model(self, name):
        return self.results / "models" / f"{name}.safetensors"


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
