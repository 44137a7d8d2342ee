"""What a stage is told besides its settings and files. None of it is part of a cache key."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Job:
    """`resume` is its own file for unfinished work, and `curves` where it shows its training."""

    threads: int = 1
    resume: Path | None = None
    curves: Path | None = None
