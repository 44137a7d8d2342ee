"""Snakemake from a fork of a process that has its libraries loaded.

Loading them is most of a short run's time, and the tests make about two hundred.
"""

import json
import os
import re
import runpy
import subprocess
import sys
from functools import cache
from tempfile import NamedTemporaryFile


@cache
def _server():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-P", __file__], text=True, **pipes)


def snakemake(arguments, folder):
    """Its exit status, and all that it printed."""
    with NamedTemporaryFile("r") as output:
        order = [*map(str, arguments)], str(folder), dict(os.environ), output.name
        print(json.dumps(order), file=_server().stdin, flush=True)
        return int(_server().stdout.readline()), output.read()


def _load():
    import snakemake.cli  # noqa: F401

    import gait.planning.command  # noqa: F401
    from gait.runtime.code import PACKAGE, code_digests

    for file in (PACKAGE / "stages").glob("[!_]*.py"):
        module = f"gait.stages.{file.stem}"
        code_digests(*(f"{module}:{name}" for name in re.findall(r"def (\w+)", file.read_text())))


def _order_in_a_fork():
    """Only the forks return. The server ends when the tests do."""
    for line in sys.stdin:
        if not (child := os.fork()):
            return json.loads(line)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    sys.exit()


if __name__ == "__main__":
    _load()
    sys.argv[1:], folder, environment, output = _order_in_a_fork()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(os.open(output, os.O_WRONLY), 1)
    os.dup2(1, 2)
    runpy.run_module("snakemake", run_name="__main__", alter_sys=True)
