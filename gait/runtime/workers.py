"""Warm worker processes: one for each GPU, and as many for the CPU as jobs run at once.

Starting torch costs more than most jobs do.
"""

import atexit
import multiprocessing
import os
import threading
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from gait.processes import collect_rarely, follow_parent, limit_spinning
from gait.runtime.dispatch import Listener, Request, run_request
from gait.runtime.hardware import keep_freed_memory, return_freed_memory

NO_GPU = ""


def _serve(connection: Connection, gpu: str) -> None:
    follow_parent()
    collect_rarely()
    keep_freed_memory()
    os.environ["CUDA_VISIBLE_DEVICES"] = gpu
    limit_spinning()
    stage = ""
    try:
        while True:
            request = connection.recv()
            if request.stage != stage:  # a chain's next step will want the same memory again
                return_freed_memory()
            stage = request.stage
            connection.send(run_request(request, lambda *heard: connection.send(heard)))
            if not connection.poll(2):
                return_freed_memory()
    except (EOFError, ConnectionError):
        os._exit(0)


class _Worker:
    def __init__(self, gpu: str) -> None:
        self.gpu = gpu
        self.stages: set[str] = set()
        self._process: BaseProcess | None = None

    def start(self) -> None:
        if self._process is None:
            context = multiprocessing.get_context("spawn")
            self._connection, theirs = context.Pipe()
            self._process = context.Process(target=_serve, args=(theirs, self.gpu))
            self._process.start()
            theirs.close()

    def run(self, request: Request, listener: Listener) -> str | None:
        self.stages.add(request.stage)
        try:
            self._connection.send(request)
            while isinstance(answer := self._connection.recv(), tuple):
                listener(*answer)
            failure: str | None = answer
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
    """No two jobs that run at once share a GPU, and no job that needs none sees one."""

    def __init__(self, gpus: list[str]) -> None:
        self._all = [_Worker(gpu) for gpu in gpus]
        self._free = self._all.copy()
        self._changed = threading.Condition()
        self._stopped = False
        # This runs before multiprocessing's own handler, which would wait for the workers.
        atexit.register(self.stop)

    def _take(self, stage: str, on_gpu: bool) -> _Worker | None:
        with self._changed:
            while not self._stopped:
                if fitting := [each for each in self._free if (each.gpu != NO_GPU) == on_gpu]:
                    # One that has run this stage has its libraries loaded and its kernels chosen.
                    worker = max(fitting, key=lambda each: (stage in each.stages, len(each.stages)))
                    self._free.remove(worker)
                    worker.start()
                    return worker
                if on_gpu:
                    self._changed.wait()
                else:
                    self._all.append(_Worker(NO_GPU))
                    self._free.append(self._all[-1])
        return None

    def run(self, request: Request, listener: Listener) -> str | None:
        """Return None, or what to tell the user."""
        failure = None
        if worker := self._take(request.stage, request.on_gpu):
            try:
                failure = worker.run(request, listener)
            finally:
                with self._changed:
                    self._free.append(worker)
                    self._changed.notify_all()
        return "Interrupted. The same command carries on." if self._stopped else failure

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
        for worker in self._all:
            worker.stop()
