"""Simulating a data set for the demo."""

from pathlib import Path

from gait.data import simulator
from gait.stages.job import Job


def simulate(job: Job, *, folder: Path, dataset: str, subjects: int) -> None:
    simulator.simulate(dataset, folder, subjects, simulator.DEMO_FRAMES, processes=job.threads)
