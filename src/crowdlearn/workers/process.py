"""One worker process, which can be killed without harm to the others."""

import multiprocessing
import os
import pickle
import shutil
import signal
import threading
import time
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import cloudpickle
import psutil
from threadpoolctl import threadpool_limits

from crowdlearn.workers.pool import Job

Start = Literal["loky", "fork", "forkserver"]
"""Unlike the standard library's spawning, loky's does not run the main script again.

Fork only from a process that has run no OpenMP code, and only on Linux.
"""


class Worker:
    def __init__(self, start: Start, preload: str, scratch: Path) -> None:
        """It is ready once it has imported `preload`. If we are killed, it removes `scratch`."""
        if start == "loky":
            from loky.backend import get_context

            context = get_context("loky")
        else:
            context = multiprocessing.get_context(start)
        self.connection, theirs = context.Pipe()
        self.process = context.Process(target=_serve, args=(theirs, os.getpid(), preload, scratch))
        self.process.start()
        theirs.close()
        self.job: Job | None = None
        self.ready = False

    def send(self, job: Job, scratch: Path) -> None:
        self.job, job.started = job, time.time()
        with suppress(OSError):  # A worker that has died is found by the next poll.
            self.connection.send_bytes(cloudpickle.dumps((job.function, scratch, job.arguments())))

    def holds_more_than(self, memory: float) -> bool:
        """Pages that it shares do not count. Telling them apart is slow, so it is done last."""
        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)
            usage = process.memory_info()
            unmapped = usage.rss - getattr(usage, "shared", 0)
            return bool(unmapped > memory and process.memory_full_info().uss > memory)
        return False

    def kill(self) -> None:
        with suppress(psutil.Error):
            process = psutil.Process(self.process.pid)
            for member in [process, *process.children(recursive=True)]:
                member.kill()
        self.process.join()
        self.connection.close()


def _serve(connection: Any, parent: int, preload: str, scratch: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    warnings.simplefilter("ignore")
    for stream in (1, 2):  # Some learners print from C, whatever they are told.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    scratches = [scratch]
    threading.Thread(target=_end_with, args=(parent, scratches), daemon=True).start()
    import_module(preload)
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
            reply = cloudpickle.dumps(("ok", "", function(scratch, *args)))
        except Exception as error:
            status = "memory" if isinstance(error, MemoryError) else "failed"
            reply = cloudpickle.dumps((status, f"{type(error).__name__}: {error}"[:300]))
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
