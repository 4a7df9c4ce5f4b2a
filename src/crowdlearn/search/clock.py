"""The deadline of a run, and Ctrl-C."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field


@dataclass
class Clock:
    limit: float = float("inf")
    start: float = field(default_factory=time.time)
    kept_back: float = 0.0
    """Seconds for what follows the final fit: the score, the files, the exit."""
    interrupted: bool = False

    @property
    def is_timed(self) -> bool:
        return self.limit != float("inf")

    @property
    def elapsed(self) -> float:
        return time.time() - self.start

    @property
    def left(self) -> float:
        """Seconds for trials and the final fit."""
        return self.limit - self.kept_back - self.elapsed

    @contextmanager
    def keeping_back(self, seconds: float) -> Iterator[None]:
        """For a stage that must leave so many seconds to those after it."""
        before = self.kept_back
        self.kept_back += seconds if self.is_timed else 0
        try:
            yield
        finally:
            self.kept_back = before

    @contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """The first Ctrl-C only ends the search. A second one ends the run."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return

        def interrupt(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True

        before = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, before or signal.default_int_handler)
