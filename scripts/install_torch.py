"""Say what is about to be downloaded, and install PyTorch's CPU build where that is wanted.

The argument is `cpu`, `cuda` or nothing, as in `make run TORCH=cpu`.
"""

import importlib.util
import platform
import shutil
import subprocess
import sys
from pathlib import Path

CPU_INDEX = "https://download.pytorch.org/whl/cpu"
CONSTRAINTS = Path(__file__).parent.parent / "envs/constraints.txt"


def wants_cpu_build(choice: str) -> bool:
    if choice or shutil.which("nvidia-smi"):
        return choice == "cpu"
    print("This machine has no NVIDIA GPU, and PyTorch's usual build brings about 5 GB for one.")
    if not sys.stdin.isatty():
        print("Taking the usual build. For the CPU build of about 200 MB: make TORCH=cpu")
        return False
    return (
        not input("Install the CPU build of about 200 MB instead? [Y/n] ").lower().startswith("n")
    )


def main(choice: str = "") -> None:
    if choice not in ("", "cpu", "cuda"):
        sys.exit(f"TORCH is cpu or cuda, not {choice}.")
    if importlib.util.find_spec("torch"):
        return
    # Only on Linux does the usual build hold CUDA.
    is_cpu = platform.system() != "Linux" or wants_cpu_build(choice)
    torch = "PyTorch for the CPU (about 200 MB)" if is_cpu else "PyTorch with CUDA (about 5 GB)"
    print(f"Downloading {torch} and the other packages into {sys.prefix}.", flush=True)
    if is_cpu and platform.system() == "Linux":
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--constraint", CONSTRAINTS]
        sys.exit(subprocess.call([*pip, "--no-deps", "--index-url", CPU_INDEX, "torch"]))


if __name__ == "__main__":
    main(*sys.argv[1:])
