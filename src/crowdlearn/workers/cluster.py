"""A pool whose workers belong to a Dask cluster.

Each task is pinned to one worker, so we alone decide what waits, and what is run once more.
"""

import logging
import pickle
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from uuid import uuid4

import cloudpickle
from distributed import Future

from crowdlearn.errors import InputError
from crowdlearn.workers import outpost
from crowdlearn.workers.connecting import PATIENCE, connect, differences, reaching
from crowdlearn.workers.pool import TICK, Job, Pool
from crowdlearn.workers.process import Worker

ROLL_CALL = 0.5
"""Seconds between two looks at which workers there are."""
DESERTED = 30.0
"""Seconds for which a run waits when it has lost every worker, or when none is free."""
_log = logging.getLogger(__name__)


@dataclass
class _Host:
    """A Dask worker."""

    address: str
    opened: Future[Any]
    files: dict[str, Future[Any]] = field(default_factory=dict)
    """The tasks that write them there."""


@dataclass
class _Seat:
    """One of its threads."""

    host: _Host
    number: int
    job: Job | None = None
    task: Future[Any] | None = None
    """None while the job waits for its files."""


class ClusterPool(Pool):
    def __init__(
        self, address: str, most: int | None, scratch: Path, memory: float | None, preload: str
    ) -> None:
        """Use up to `most` of the workers' threads."""
        super().__init__(1, scratch, memory or float("inf"))
        self._address, self._most, self._cap, self._preload = address, most, memory, preload
        self._run, self._news = uuid4().hex, threading.Event()
        self._seats: list[_Seat] = []
        self._refused: dict[str, str] = {}
        self._scattered: dict[str, Future[Any]] = {}
        self._retried: set[Job] = set()
        self._called, self._give_up_at = 0.0, time.time() + PATIENCE
        self._has_begun = False
        self._client = connect(address)
        self._janitor = Worker("loky", "os", scratch)  # It has no jobs, and outlives a kill.
        try:
            while not self._seats and not self._refused:
                self._receive()
            if self._refused:
                worker, difference = min(self._refused.items())
                raise InputError(
                    f"The Dask worker at {worker} has {difference}. Install the same versions on "
                    "every worker as here."
                )
        except BaseException:
            self.close()
            raise
        self._has_begun = True

    def close(self) -> None:
        """The workers see their tasks released, stop their jobs and remove the data."""
        self._janitor.kill()
        self._client.close()

    def _idle(self) -> int:
        return sum(map(_is_idle, self._seats))

    def _dispatch(self) -> None:
        for seat in self._seats:
            if self._queue and _is_idle(seat):
                seat.job = self._queue.popleft()
                seat.job.started = time.time()
            job = seat.job
            if job and not seat.task and all(self._has(seat.host, name) for name in job.needs):
                call = cloudpickle.dumps((job.function, job.arguments()))
                seat.task = self._submit(
                    seat.host.address, outpost.run_job, seat.number, call, job.limit
                )

    def _receive(self) -> None:
        self._news.wait(TICK)
        self._news.clear()
        if time.time() > self._called + ROLL_CALL:
            self._call_roll()
        for seat in list(self._seats):  # A loss takes seats away.
            if seat.host.opened.status == "error":
                raise _failure(seat.host, "could not start a process", seat.host.opened)
            if seat.job and seat.task and seat.task.done():
                self._read(seat, seat.job, seat.task)
            elif seat.job and seat.job.age > seat.job.limit + DESERTED:  # Its worker is frozen.
                self._lose(seat.job)

    def _stop(self, job: Job) -> None:
        seat = next(seat for seat in self._seats if seat.job is job)
        if seat.task:
            seat.task.release()
        seat.job = seat.task = None

    def _read(self, seat: _Seat, job: Job, task: Future[Any]) -> None:
        try:
            done = task.result(timeout=PATIENCE if task.status != "finished" else DESERTED)
        except Exception:  # Its worker died, perhaps with the result in hand.
            self._lose(job)
            self._call_roll()
        else:
            self._stop(job)
            job.end(done.status, done.message, done.result and pickle.loads(done.result))
            job.seconds = done.seconds

    def _lose(self, job: Job) -> None:
        self._stop(job)
        if job in self._retried:
            job.end("crashed", "its worker was lost twice")
        else:
            self._retried.add(job)
            job.started = 0.0
            self._queue.appendleft(job)

    def _call_roll(self) -> None:
        with reaching(self._address):
            if self._client.status != "running":
                raise ConnectionError
            threads = self._client.nthreads(callback_timeout=PATIENCE)
        for seat in [seat for seat in self._seats if seat.host.address not in threads]:
            if seat.job:
                self._lose(seat.job)
            self._seats.remove(seat)
        known = {*self._refused, *(seat.host.address for seat in self._seats)}
        was_empty, self._called = not self._seats, time.time()
        if len(self._seats) != self._most and (new := sorted(set(threads) - known)):
            with suppress(TimeoutError):  # One that does not answer is asked again next time.
                self._admit({address: threads[address] for address in new})
        self.size = max(1, len(self._seats))
        ready = [seat.host.opened for seat in self._seats if seat.host.opened.status == "finished"]
        if ready and self.memory == float("inf"):
            self.memory = min(self._client.gather(ready, errors="skip"), default=self.memory)
        if ready or (was_empty and self._seats):
            self._give_up_at = time.time() + DESERTED
        elif time.time() > self._give_up_at:
            lack = "only workers that are busy" if threads else "no workers"
            raise InputError(
                f"The scheduler at {self._address!r} has {lack}. Start some with "
                "`dask worker ADDRESS`. If trials had finished, --resume goes on from them."
            )

    def _admit(self, threads: dict[str, int]) -> None:
        refused = differences(self._client, list(threads))
        self._refused |= refused
        for address, count in threads.items():
            count = min(count, self._most - len(self._seats)) if self._most else count
            if address in refused and self._has_begun:
                _log.warning("The worker at %s is not used: it has %s.", address, refused[address])
            elif address not in refused and count:
                opening = outpost.open_outpost, count, self._cap, self._preload
                host = _Host(address, self._submit(address, *opening))
                self._seats += [_Seat(host, number) for number in range(count)]

    def _has(self, host: _Host, name: str) -> bool:
        """Whether the file is there. If not, it is sent: from here once, then between workers."""
        task = host.files.get(name)
        if task and task.status == "error" and isinstance(task.exception(), OSError):
            raise _failure(host, "could not store the table", task)
        if not task or task.status not in ("pending", "finished"):
            if name not in self._scattered or self._scattered[name].status != "finished":
                content = (self.scratch / name).read_bytes()
                try:
                    sent = self._client.scatter(content, [host.address], hash=False, timeout=1)
                except (OSError, KeyError):  # The next roll call finds out who is gone.
                    return False
                self._scattered[name] = sent
            task = self._submit(host.address, outpost.install, name, self._scattered[name])
            host.files[name] = task
        return task.status == "finished"

    def _submit(self, address: str, function: Callable[..., Any], *args: Any) -> Future[Any]:
        task = self._client.submit(function, self._run, *args, workers=[address], pure=False)
        task.add_done_callback(lambda _: self._news.set())
        return task


def _is_idle(seat: _Seat) -> bool:
    return not seat.job and seat.host.opened.status == "finished"


def _failure(host: _Host, what: str, task: Future[Any]) -> InputError:
    return InputError(
        f"The Dask worker at {host.address} {what} ({task.exception()}). Mend it, or stop it."
    )
