"""Worker processes, each of which can be killed without harm to the others."""

import atexit
import multiprocessing
import os
import pickle
import shutil
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import cloudpickle
import psutil
from threadpoolctl import threadpool_limits

from crowdlearn.search.trial import Status

TICK = 0.05
"""Seconds between two looks at the clock and at each worker's memory."""
LINGER = 5.0
"""Seconds for which idle spawned workers wait for another fit, since a start costs over one."""


@dataclass(eq=False)
class Job:
    """A call of `function(scratch, *args)` in a worker."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    limit: float = float("inf")
    """Seconds after which it is killed."""
    status: Status | None = None
    result: Any = None
    message: str = ""
    seconds: float = 0.0
    started: float = field(default=0.0, repr=False)

    @property
    def age(self) -> float:
        """Seconds since a worker took it up."""
        return time.time() - self.started if self.started else 0.0


class Worker:
    def __init__(self, fork: bool) -> None:
        if fork:
            context: Any = multiprocessing.get_context("fork")
        else:
            # Unlike the standard library's, this context does not run the main script again.
            from loky.backend import get_context

            context = get_context("loky")
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, os.getpid()))
        self.process.start()
        theirs.close()
        self.job: Job | None = None
        self.ready = False

    def memory(self) -> int:
        with suppress(psutil.Error):
            return int(psutil.Process(self.process.pid).memory_info().rss)
        return 0

    def kill(self) -> None:
        with suppress(psutil.Error):
            psutil.Process(self.process.pid).kill()
        self.process.join()
        self.connection.close()


class Pool:
    """Runs jobs in order of submission. A job that hangs, crashes or swells costs only itself.

    Fork only from a process that has run no OpenMP code, and only on Linux.
    """

    def __init__(self, size: int, scratch: Path, memory: float, fork: bool = False) -> None:
        self.size, self.scratch, self.memory, self.fork = size, scratch, memory, fork
        self._queue: deque[Job] = deque()
        self._workers = [] if fork else _spares.take(size)
        self._workers += [Worker(fork) for _ in range(size - len(self._workers))]

    @property
    def has_room(self) -> bool:
        """Whether a job would start at once."""
        self._replenish()
        return sum(w.ready and not w.job for w in self._workers) > len(self._queue)

    def submit(self, job: Job) -> Job:
        self._queue.append(job)
        self._dispatch()
        return job

    def cancel(self, job: Job) -> None:
        if job in self._queue:
            self._queue.remove(job)
            job.status, job.message = "skipped", "the search ended before its turn"
        for worker in [worker for worker in self._workers if worker.job is job]:
            self._bury(worker, "timeout", "stopped to keep the deadline")

    def poll(self) -> None:
        """Wait one tick at most, and record what has ended."""
        self._dispatch()
        readable = wait([worker.connection for worker in self._workers], TICK)
        for worker in list(self._workers):
            if worker.connection in readable:
                self._receive(worker)
            elif worker.job and worker.job.age > worker.job.limit:
                self._bury(worker, "timeout", f"stopped after {worker.job.limit:.0f} s")
            elif worker.job and worker.memory() > self.memory:
                self._bury(worker, "memory", f"stopped above {self.memory / 1e9:.1f} GB")
        self._dispatch()

    def close(self) -> None:
        idle = [worker for worker in self._workers if not worker.job and not self.fork]
        for worker in self._workers:
            if worker not in idle:
                worker.kill()
        self._workers = []
        _spares.keep(idle)

    def _replenish(self) -> None:
        self._workers += [Worker(self.fork) for _ in range(self.size - len(self._workers))]

    def _dispatch(self) -> None:
        if self._queue:
            self._replenish()
        for worker in self._workers:
            if self._queue and worker.ready and not worker.job:
                job = worker.job = self._queue.popleft()
                job.started = time.time()
                with suppress(OSError):  # A worker that has died is found by the next poll.
                    message = (job.function, self.scratch, job.args)
                    worker.connection.send_bytes(cloudpickle.dumps(message))

    def _receive(self, worker: Worker) -> None:
        try:
            reply = worker.connection.recv_bytes()
        except (EOFError, OSError):
            worker.process.join()
            if not worker.ready:
                raise RuntimeError("A worker process could not start.") from None
            self._bury(worker, "crashed", f"its process died (status {worker.process.exitcode})")
            return
        if job := worker.job:
            job.status, job.result, job.message = pickle.loads(reply)
            job.seconds = job.age
        worker.job, worker.ready = None, True

    def _bury(self, worker: Worker, status: Status, message: str) -> None:
        worker.kill()
        self._workers.remove(worker)
        if job := worker.job:
            job.status, job.message, job.seconds = status, message, job.age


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


def _serve(connection: Any, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    warnings.simplefilter("ignore")
    for stream in (1, 2):  # Some learners print from C, whatever they are told.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    scratches: list[Path] = []
    threading.Thread(target=_end_with, args=(parent, scratches), daemon=True).start()
    import crowdlearn.search.preload  # noqa: F401

    threadpool_limits(1)
    connection.send_bytes(b"ready")
    while True:
        try:
            message = connection.recv_bytes()
        except (EOFError, OSError):
            _end(scratches)
        try:
            function, scratch, args = pickle.loads(message)
            scratches[:] = [scratch]
            reply = cloudpickle.dumps(("ok", function(scratch, *args), ""))
        except Exception as error:
            status = "memory" if isinstance(error, MemoryError) else "failed"
            reply = cloudpickle.dumps((status, None, f"{type(error).__name__}: {error}"[:300]))
        connection.send_bytes(reply)


def _end_with(parent: int, scratches: list[Path]) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    _end(scratches)


def _end(scratches: list[Path]) -> None:
    """The parent was killed, so its copy of the user's data is ours to remove."""
    for scratch in scratches:
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(1)
