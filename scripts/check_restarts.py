"""Kill the demo at seeded random moments, restart it each time, and compare the final scores.

Arguments go to Snakemake. An undisturbed run is made first, unless --reference names one.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

KILLS = 10
SCORES = Path("results/demo/scores.csv")


def start(folder: Path, arguments: list[str]) -> subprocess.Popen:
    with (folder / "output.log").open("ab") as log:
        command = ["gait", "run", *arguments]
        return subprocess.Popen(command, cwd=folder, stdout=log, stderr=log, start_new_session=True)


def kill(run: subprocess.Popen, how: str) -> None:
    children = psutil.Process(run.pid).children(recursive=True)
    if how == "Ctrl-C":
        os.killpg(run.pid, signal.SIGINT)
    elif how == "all":
        os.killpg(run.pid, signal.SIGKILL)
    elif how == "children" and children:
        for child in children:
            child.kill()
    else:
        run.kill()
    run.wait()
    _, alive = psutil.wait_procs(children, timeout=10)
    if alive := [child for child in alive if child.status() != psutil.STATUS_ZOMBIE]:
        sys.exit(f"These outlived the run: {alive}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", type=Path, help="an undisturbed demo's scores.csv")
    parser.add_argument("--seconds", type=float, help="how long that demo took")
    options, arguments = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as calm, tempfile.TemporaryDirectory() as troubled:
        if not options.reference:
            started = time.monotonic()
            if start(Path(calm), arguments).wait():
                sys.exit("The undisturbed demo failed.")
            options.reference, options.seconds = calm / SCORES, time.monotonic() - started
        rng = random.Random(0)
        for number in range(KILLS):
            how = ("all", "main", "children", "Ctrl-C")[number % 4]
            delay = 2 + rng.uniform(0, 2 * options.seconds / KILLS)
            run = start(Path(troubled), arguments)
            time.sleep(delay)
            if run.poll() is not None:
                sys.exit(f"The run ended, with status {run.returncode}, before kill {number + 1}.")
            kill(run, how)
            done = len(list(Path(troubled).glob("results/demo/benchmarks/**/*.tsv")))
            print(
                f"Kill {number + 1} ({how}) after {delay:.1f} s, with {done} jobs done.", flush=True
            )
        if start(Path(troubled), arguments).wait():
            sys.exit(Path(troubled, "output.log").read_text()[-3000:])
        if (troubled / SCORES).read_bytes() != options.reference.read_bytes():
            sys.exit("The scores differ.")
    print("The scores are the same, byte for byte.")


if __name__ == "__main__":
    main()
