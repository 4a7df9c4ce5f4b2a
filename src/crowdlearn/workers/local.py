"""A pool of processes on this machine."""

import atexit
import os
import pickle
import threading
from multiprocessing.connection import wait
from pathlib import Path

import psutil

from crowdlearn.workers.pool import TICK, Job, Pool, Status
from crowdlearn.workers.process import Start, Worker

LINGER = 5.0
"""Seconds for which idle spawned workers wait for another fit, since a start costs over one."""


def memory_share(jobs: int, most: float = float("inf")) -> float:
    """The bytes that each of so many jobs may take by default, if all may take `most`."""
    return max(min(0.8 * psutil.virtual_memory().available, most) / jobs, 1e9)


class LocalPool(Pool):
    def __init__(
        self, size: int, scratch: Path, memory: float, preload: str, start: Start = "loky"
    ) -> None:
        super().__init__(size, scratch, memory)
        self._preload, self._start = preload, start
        # Windows cannot remove the files that a lingering worker has mapped.
        self._reuses = start == "loky" and os.name != "nt"
        self._workers = _spares.take(size) if self._reuses else []
        self._replenish()

    def lighten(self) -> None:
        """A forked worker keeps alive all that this process held when it was forked."""
        for worker in [
            worker for worker in self._workers if self._start == "fork" and not worker.job
        ]:
            self._bury(worker, "ok", "")

    def close(self) -> None:
        idle = [worker for worker in self._workers if not worker.job and self._reuses]
        for worker in self._workers:
            if worker not in idle:
                worker.kill()
        self._workers = []
        _spares.keep(idle)

    def _idle(self) -> int:
        self._replenish()
        return sum(worker.ready and not worker.job for worker in self._workers)

    def _replenish(self) -> None:
        lacking = self.size - len(self._workers)
        self._workers += [Worker(self._start, self._preload, self.scratch) for _ in range(lacking)]

    def _dispatch(self) -> None:
        if self._queue:
            self._replenish()
        for worker in self._workers:
            if self._queue and worker.ready and not worker.job:
                worker.send(self._queue.popleft(), self.scratch)

    def _receive(self) -> None:
        readable = wait([worker.connection for worker in self._workers], TICK)
        for worker in list(self._workers):
            if worker.connection in readable:
                self._read(worker)
            elif worker.job and worker.job.age > worker.job.limit:
                self._bury(worker, "timeout", f"stopped after {worker.job.limit:.0f} s")
            elif worker.job and worker.holds_more_than(self.memory):
                self._bury(worker, "memory", f"stopped above {self.memory / 1e9:.1f} GB")

    def _stop(self, job: Job) -> None:
        self._bury(next(worker for worker in self._workers if worker.job is job), "timeout", "")

    def _read(self, worker: Worker) -> None:
        try:
            reply = worker.connection.recv_bytes()
        except (EOFError, OSError):
            worker.process.join()
            if not worker.ready:
                raise RuntimeError("A worker process could not start.") from None
            self._bury(worker, "crashed", f"its process died (status {worker.process.exitcode})")
            return
        if worker.job:
            worker.job.end(*pickle.loads(reply))
        worker.job, worker.ready = None, True

    def _bury(self, worker: Worker, status: Status, message: str) -> None:
        worker.kill()
        self._workers.remove(worker)
        if worker.job:
            worker.job.end(status, message)


class _Spares:
    """Idle workers between two fits."""

    def __init__(self) -> None:
        self._workers: list[Worker] = []
        self._lock = threading.Lock()
        self._timer: threading.Timer | None = None

    def take(self, count: int | None = None) -> list[Worker]:
        with self._lock:
            taken = self._workers[:count]
            del self._workers[:count]
        return [worker for worker in taken if worker.process.is_alive()]

    def keep(self, workers: list[Worker]) -> None:
        with self._lock:
            self._workers += workers
            if self._timer:
                self._timer.cancel()
            self._timer = threading.Timer(LINGER, self.dismiss)
            self._timer.daemon = True
            self._timer.start()

    def dismiss(self) -> None:
        for worker in self.take():
            worker.kill()


_spares = _Spares()
atexit.register(_spares.dismiss)
