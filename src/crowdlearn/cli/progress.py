"""What a search is doing: a live line on a terminal, and a plain line for each trial elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crowdlearn.cli.common import printable, say
from crowdlearn.model.record import title
from crowdlearn.search.evaluator import Progress
from crowdlearn.search.standings import Standings


@contextmanager
def progress_display() -> Iterator[Callable[[Progress], None]]:
    if not sys.stderr.isatty():
        yield _Lines()
        return
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    with Live(console=Console(stderr=True), auto_refresh=False, transient=True) as live:
        yield lambda progress: live.update(Text(printable(_status(progress))), refresh=True)


def _status(progress: Progress) -> str:
    clock, standings = progress.clock, progress.standings
    time = f"{clock.elapsed:.0f} s"
    if clock.is_timed:
        done = min(round(20 * clock.elapsed / clock.limit), 20)
        time = f"[{'#' * done:.<20}] {max(0, clock.limit - clock.elapsed):.0f} s left"
    running = ", ".join(map(title, progress.running)) or "starting"
    doing = "Fitting the blend" if progress.is_finishing else f"Running: {running}"
    return f"{time}  trials: {len(standings.trials)}  best: {_best(progress)}\n{doing}"


def _best(progress: Progress) -> str:
    standings = progress.standings
    metric = standings.problem.metric
    return f"{metric.loss(standings.loss):.5g}" if standings.choice else "none yet"


class _Lines:
    def __init__(self) -> None:
        self.shown = 0
        self.standings: Standings | None = None

    def __call__(self, progress: Progress) -> None:
        problem = progress.standings.problem
        if self.standings not in (None, progress.standings):
            if progress.is_finishing:  # An earlier rung did better.
                return
            self.shown = 0
            say(f"Trying the best programs on {len(problem.folds[0].train):,} rows.")
        metric, self.standings = problem.metric, progress.standings
        for trial in progress.standings.trials[self.shown :]:
            self.shown += 1
            result = f"{trial.status}: {trial.message}" if trial.message else trial.status
            if trial.predictions is not None:
                result = f"{metric.loss(trial.loss):.5g} (best {_best(progress)})"
            name = f"{title(trial.program)} ({trial.seconds:.1f} s)"
            say(f"{trial.finished:6.1f} s  {name:<48} {' '.join(result.split())}")
