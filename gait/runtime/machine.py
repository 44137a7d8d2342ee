"""Sharing the machine out among jobs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from gait.processes import cpu_has
from gait.runtime.calls import PlannedJob

CLUSTER_THREADS = 8
MOST_USEFUL_THREADS = 12
CORES_A_GPU = 25
"""How many cores a T4 is worth."""
OLDER_CORE = 3
"""How many times as long a core without bf16 takes."""


@dataclass(frozen=True)
class Machine:
    """`cores` are those allowed that are really there, or on a cluster what a job may ask for."""

    cores: int
    gpus: list[str]
    is_cluster: bool = False
    cluster_has_gpus: bool = False

    @property
    def has_gpus(self) -> bool:
        return self.cluster_has_gpus or bool(self.gpus)

    @property
    def title(self) -> str:
        local = f"{len(self.gpus)} GPU(s)" if self.gpus else "the CPU"
        return "the cluster" if self.is_cluster else local

    @property
    def most_cores(self) -> int:
        """For work that scales. One core is left to feed a GPU."""
        return max(1, self.cores - bool(self.gpus))

    @property
    def cpu_share(self) -> int:
        """For arithmetic on the CPU, which gains little from many threads."""
        free = max(1, self.cores - len(self.gpus))
        return free // math.ceil(free / MOST_USEFUL_THREADS)

    @property
    def device_share(self) -> int:
        """For a job on a GPU if there is one, and else on the CPU."""
        if not self.gpus:
            return self.cpu_share
        return 2 if self.cores >= 4 * len(self.gpus) else 1

    def seconds(self, jobs: Iterable[PlannedJob]) -> float:
        def cores(job: PlannedJob) -> float:
            if job.on_gpu and self.has_gpus:
                return CORES_A_GPU
            return job.threads / (1 if cpu_has("avx512_bf16") else OLDER_CORE)

        return sum(job.cost.seconds / cores(job) for job in jobs)
