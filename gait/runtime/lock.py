"""One writer for each run's folder. Unlike Snakemake's lock, this one dies with its process."""

from pathlib import Path

from filelock import AcquireReturnProxy, FileLock, Timeout

from gait.errors import GaitError


def hold_run(root: Path) -> AcquireReturnProxy:
    """The lock lasts while the result is kept, or until its `with` block ends."""
    root.mkdir(parents=True, exist_ok=True)
    try:
        return FileLock(root / ".lock").acquire(blocking=False)
    except Timeout:
        raise GaitError(
            f"Another run is writing to {root}. Wait for it, or choose another run=NAME."
        ) from None
