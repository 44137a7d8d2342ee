"""Sharing the machine out among jobs."""

import math
from dataclasses import dataclass

from gait.processes import cpu_has, usable_cores
from gait.runtime.calls import PlannedJob

CLUSTER_THREADS = 8
MOST_USEFUL_THREADS = 12
CORES_A_GPU = 25
"""How many cores a T4 is worth."""
OLDER_CORE = 3
"""How many times as long a core without bf16 takes."""


@dataclass(frozen=True)
class Machine:
    """`cores` is what the command allows.

    Jobs claim Snakemake's cores. Where it was given more than there are, each claims more in
    proportion, so that no more jobs run at once than really fit.
    """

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
    def _real(self) -> int:
        return CLUSTER_THREADS if self.is_cluster else min(self.cores, usable_cores())

    @property
    def one_core(self) -> int:
        return 1 if self.is_cluster else self.cores // self._real

    @property
    def most_cores(self) -> int:
        """For work that scales. One core is left to feed a GPU."""
        return self.one_core * max(1, self._real - bool(self.gpus))

    @property
    def cpu_share(self) -> int:
        """For arithmetic on the CPU, which gains little from many threads."""
        free = max(1, self._real - len(self.gpus))
        return self.one_core * (free // math.ceil(free / MOST_USEFUL_THREADS))

    @property
    def device_share(self) -> int:
        """For a job on a GPU if there is one, and else on the CPU."""
        if not self.gpus:
            return self.cpu_share
        return self.one_core * (2 if self._real >= 4 * len(self.gpus) else 1)

    def threads(self, claimed: int) -> int:
        return max(1, min(claimed // self.one_core, usable_cores()))

    def seconds(self, job: PlannedJob) -> float:
        on_gpu = job.on_gpu and self.has_gpus
        cores = max(1, job.threads // self.one_core) / (1 if cpu_has("avx512_bf16") else OLDER_CORE)
        return job.cost.seconds / (CORES_A_GPU if on_gpu else cores)
