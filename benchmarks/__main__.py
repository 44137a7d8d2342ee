"""Run the benchmarks, print their ratios and write them as JSON."""

import argparse
import json
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks import (
    commands,
    every_command,
    full_size,
    gait3d,
    matching,
    preprocessing,
    sequences,
    training,
)
from gait.runtime.hardware import describe_machine

BENCHMARKS = {
    "preprocessing": preprocessing.run,
    "training": training.run,
    "sequences": sequences.run,
    "matching": matching.run,
    "commands": commands.run,
    "every_command": every_command.run,
    "gait3d": gait3d.run,
    "full_size": full_size.run,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"of {', '.join(BENCHMARKS)}; all but the last two"
    )
    parser.add_argument("--out", type=Path, default=Path("bench.json"))
    parser.add_argument("--keep", type=Path, help="work in this folder, and leave the files there")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    measured = []
    for name in options.names or list(BENCHMARKS)[:-2]:
        with tempfile.TemporaryDirectory() as scratch:
            folder = (options.keep or Path(scratch)).absolute() / name
            folder.mkdir(parents=True, exist_ok=True)
            for measurement in BENCHMARKS[name](folder):
                print(measurement, flush=True)
                measured.append(asdict(measurement) | {"ratio": measurement.ratio})
    record = {"machine": describe_machine(), "measurements": measured}
    options.out.write_text(json.dumps(record, indent=1))


if __name__ == "__main__":
    main()
