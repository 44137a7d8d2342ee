"""What this machine has, found without importing torch, and how to get the most from it."""

import ctypes
import os
import platform
import shutil
import subprocess
from importlib.metadata import version
from itertools import takewhile

from gait.processes import cpu_name, usable_cores

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def _installed_gpus() -> list[str]:
    if version("torch").endswith("+cpu") or not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, check=False)
    return answer.stdout.splitlines() if answer.returncode == 0 else []


def visible_gpus() -> list[str]:
    """For each GPU that this run may use, the value of CUDA_VISIBLE_DEVICES that selects it."""
    installed = len(_installed_gpus())
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    if listed is None or not installed:
        return [str(number) for number in range(installed)]

    def exists(name: str) -> bool:
        return name.startswith(("GPU-", "MIG-")) or (name.isdecimal() and int(name) < installed)

    # CUDA reads the list up to its first invalid entry, such as -1 or SLURM's NoDevFiles.
    return list(takewhile(exists, (name.strip() for name in listed.split(","))))


def describe_machine() -> dict[str, str]:
    gpus = _installed_gpus()[: len(visible_gpus())]
    return {
        "CPU": f"{cpu_name()}, {usable_cores()} cores",
        "GPU": ", ".join(gpus) or "none",
        "Python": platform.python_version(),
        "PyTorch": version("torch"),
        "Snakemake": version("snakemake"),
        "multiview-gait": version("multiview-gait"),
        "Operating system": f"{platform.system()} {platform.machine()}",
    }


def keep_freed_memory() -> None:
    """Stop glibc from unmapping each large tensor: page faults cost a fifth of a CPU step."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


def return_freed_memory() -> None:
    """Give free memory back, for the jobs that run beside this process or after in it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
