"""What every pool of workers does, wherever they are."""

import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from crowdlearn.errors import InputError
from crowdlearn.workers.sharing import store

TICK = 0.05
"""Seconds between two looks at the clock and at each worker's memory."""

Status = Literal["ok", "failed", "crashed", "timeout", "memory", "skipped"]


@dataclass(eq=False)
class Job:
    """A call of `function(scratch, *args)` in a worker."""

    function: Callable[..., Any]
    args: tuple[Any, ...]
    limit: float = float("inf")
    """Seconds after which it is killed."""
    needs: tuple[str, ...] = ()
    """The shared files that it reads from `scratch`."""
    deadline: float | None = None
    """If set, the seconds until then are a last argument. Two machines' clocks may differ."""
    status: Status | None = None
    result: Any = None
    message: str = ""
    seconds: float = 0.0
    started: float = field(default=0.0, repr=False)

    @property
    def age(self) -> float:
        """Seconds since a worker took it up."""
        return time.time() - self.started if self.started else 0.0

    def arguments(self) -> tuple[Any, ...]:
        return self.args if self.deadline is None else (*self.args, self.deadline - time.time())

    def end(self, status: Status, message: str = "", result: Any = None) -> None:
        self.status, self.message, self.result, self.seconds = status, message, result, self.age


class Pool(ABC):
    """Runs jobs in order of submission. A job that hangs, crashes or swells costs only itself."""

    def __init__(self, size: int, scratch: Path, memory: float) -> None:
        self.size, self.scratch = size, scratch
        self.memory = memory
        """The bytes that a job may take."""
        self._queue: deque[Job] = deque()

    @property
    def has_room(self) -> bool:
        """Whether a job would start at once."""
        return self._idle() > len(self._queue)

    def share(self, name: str, value: Any) -> None:
        """Write what jobs will `sharing.load` from their scratch folder."""
        try:
            store(value, self.scratch / name)
        except OSError as error:
            raise InputError(
                f"The table cannot be copied to {str(self.scratch.parent)!r} ({error.strerror}). "
                "Free some space there, or set TMPDIR to another folder."
            ) from None

    def submit(self, job: Job) -> Job:
        self._queue.append(job)
        self._dispatch()
        return job

    def cancel(self, job: Job) -> None:
        if job in self._queue:
            self._queue.remove(job)
            job.end("skipped", "the search ended before its turn")
        elif job.status is None:
            self._stop(job)
            job.end("timeout", "stopped to keep the deadline")

    def poll(self) -> None:
        """Wait one tick at most, and record what has ended."""
        self._dispatch()
        self._receive()
        self._dispatch()

    def lighten(self) -> None:  # noqa: B027
        """Call after freeing much memory, in case the workers still hold on to it."""

    @abstractmethod
    def close(self) -> None:
        """Stop whatever still runs."""

    @abstractmethod
    def _idle(self) -> int:
        """How many workers could take a job."""

    @abstractmethod
    def _dispatch(self) -> None:
        """Hand jobs from the queue to those workers."""

    @abstractmethod
    def _receive(self) -> None:
        """Wait one tick at most, and end the jobs that are done or past a limit."""

    @abstractmethod
    def _stop(self, job: Job) -> None:
        """Take a job from the worker that has it."""
