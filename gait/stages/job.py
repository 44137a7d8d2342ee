"""What a stage is told besides its settings and files. None of it is part of a cache key."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Job:
    """`resume` is this job's own file for unfinished work; `encoder` names the user's code."""

    threads: int = 1
    resume: Path | None = None
    sources: dict[str, Path] = field(default_factory=dict)
    encoder: str | None = None
