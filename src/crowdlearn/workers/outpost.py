"""The part of a run that lives in a Dask worker.

Dask cannot stop a task that has begun, so each task hands its job to a process that can be killed.
"""

import multiprocessing
import pickle
import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import cloudpickle
from distributed import get_worker

from crowdlearn.workers.local import LocalPool, memory_share
from crowdlearn.workers.pool import TICK, Job
from crowdlearn.workers.process import Start

_outposts: dict[str, "Outpost"] = {}


class Outpost:
    """A scratch folder, and a process for each of the Dask worker's threads."""

    def __init__(self, threads: int, memory: float | None, preload: str) -> None:
        worker = get_worker()
        self.scratch = Path(tempfile.mkdtemp(prefix="crowdlearn-", dir=worker.local_directory))
        allowed = worker.memory_manager.memory_limit or float("inf")
        self.memory = memory or memory_share(threads, allowed)
        start = _start_method(preload)
        self.seats = [
            (threading.Lock(), LocalPool(1, self.scratch, self.memory, preload, start))
            for _ in range(threads)
        ]

    def close(self) -> None:
        for lock, pool in self.seats:
            with lock:
                pool.close()
        shutil.rmtree(self.scratch, ignore_errors=True)


def open_outpost(run: str, threads: int, memory: float | None, preload: str) -> float:
    """It lasts while the client holds this task's result: the bytes that a job may take."""
    worker = get_worker()
    outpost = _outposts[run] = Outpost(threads, memory, preload)
    key = worker.get_current_task()
    threading.Thread(target=_close_once_unwanted, args=(run, worker, key), daemon=True).start()
    for lock, pool in outpost.seats:
        with lock:
            while _is_wanted(worker, key) and not pool.has_room:
                pool.poll()
    return outpost.memory


def install(run: str, name: str, content: bytes) -> None:
    path = _outposts[run].scratch / name
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(content)


def run_job(run: str, seat: int, call: bytes, limit: float) -> Job:
    """The call and its result stay pickled here, so the Dask worker imports none of their code."""
    worker, (lock, pool) = get_worker(), _outposts[run].seats[seat]
    with lock:
        job = pool.submit(Job(_call_pickled, (call,), limit))
        while not job.status and _is_wanted(worker, worker.get_current_task()):
            pool.poll()
        pool.cancel(job)
    return job


def _call_pickled(scratch: Path, call: bytes) -> bytes:
    function, args = pickle.loads(call)
    return cloudpickle.dumps(function(scratch, *args))


def _is_wanted(worker: Any, key: object) -> bool:
    """Not once the client has let go of the task, or has died."""
    task = worker.state.tasks.get(key)
    return task is not None and task.state in ("executing", "memory")


def _close_once_unwanted(run: str, worker: Any, key: object) -> None:
    while _is_wanted(worker, key):
        time.sleep(4 * TICK)
    _outposts.pop(run).close()


def _start_method(preload: str) -> Start:
    # A daemon may have no children, lest they outlive it. Ours watch for that themselves.
    multiprocessing.current_process().daemon = False
    # A fork server replaces a killed process at once, but needs the main guard that a nanny does.
    if sys.platform != "linux" or not multiprocessing.parent_process():
        return "loky"
    multiprocessing.set_forkserver_preload(["__main__", __name__, preload])
    return "forkserver"
