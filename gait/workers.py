"""Warm worker processes, one for each device. Starting torch costs more than most jobs do."""

import atexit
import multiprocessing
import os
import queue
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from gait.hardware import keep_freed_memory
from gait.processes import follow_parent
from gait.stages.dispatch import Request, run_request


def _serve(connection: Connection, gpu: str | None, threads: int) -> None:
    follow_parent()
    keep_freed_memory()
    # Before NumPy and torch are imported, since they read these once.
    os.environ.update(OMP_NUM_THREADS=str(threads), OPENBLAS_NUM_THREADS=str(threads))
    if gpu is not None:
        os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    try:
        while True:
            connection.send(run_request(connection.recv()))
    except (EOFError, ConnectionError):
        os._exit(0)


class _Worker:
    def __init__(self, gpu: str | None) -> None:
        self._gpu = gpu
        self._process: BaseProcess | None = None

    def run(self, request: Request) -> str | None:
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(
                target=_serve, args=(theirs, self._gpu, request.job.threads)
            )
            self._process.start()
            theirs.close()
        try:
            self._connection.send(request)
            failure: str | None = self._connection.recv()
        except (EOFError, ConnectionError):
            failure = (
                f"{request.name}: its process was stopped. The same command carries on. "
                f"If the system ran out of memory: {request.memory_advice()}"
            )
        if failure:  # it may have left its device in any state
            self.stop()
        return failure

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.join()


class Workers:
    """Jobs wait for a free worker, so no two that run at once share a GPU."""

    def __init__(self, gpus: list[str]) -> None:
        devices: list[str | None] = [*gpus] or [None]
        self._all = [_Worker(gpu) for gpu in devices]
        # Last in, first out: a chain stays on the worker that is warm for it.
        self._free: queue.LifoQueue[_Worker] = queue.LifoQueue()
        self._stopped = False
        for worker in reversed(self._all):
            self._free.put(worker)
        # This runs before multiprocessing's own handler, which would wait for the workers.
        atexit.register(self.stop)

    def run(self, request: Request) -> str | None:
        """Return None, or what to tell the user."""
        worker = self._free.get()
        try:
            failure = None if self._stopped else worker.run(request)
        finally:
            self._free.put(worker)
        return "Interrupted. The same command carries on." if self._stopped else failure

    def stop(self) -> None:
        self._stopped = True
        for worker in self._all:
            worker.stop()
