"""How busy the real strategy and evaluator keep many workers, which replay recorded trials."""

import argparse
import heapq
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from itertools import count
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.records import RESULTS, Records
from benchmarks.tables import select_tables
from crowdlearn.model.fitting import fit_table, workers
from crowdlearn.model.preparing import Examples
from crowdlearn.model.settings import Settings
from crowdlearn.program.naming import function_name
from crowdlearn.program.tree import split_last
from crowdlearn.search.evaluator import Progress
from crowdlearn.search.jobs import run_trial
from crowdlearn.search.trial import Trial
from crowdlearn.table.reading import open_table
from crowdlearn.workers.pool import TICK, Job, Pool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--tables", nargs="+", default=["adult", "california-housing"])
    parser.add_argument("--workers", type=int, nargs="+", default=[100, 400])
    parser.add_argument("--time", type=int, default=60)
    parser.add_argument("--results", type=Path, default=RESULTS / "coordinator.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for table in select_tables(args.data, args.tables):
        if not (
            wanted := [n for n in args.workers if not records.has(table=table.name, workers=n)]
        ):
            continue
        examples = Examples(open_table(table.path).frame.drop(columns=table.drop), table.targets)
        settings = Settings(time=args.time, metric=table.metric)
        with workers(settings) as pool:
            recorded = search(examples, settings, pool)
        for size in wanted:
            with TemporaryDirectory() as scratch:
                pool = Replay(size, Path(scratch), recorded)
                search(examples, settings, pool)
            records.add(table=table.name, workers=size, recorded=len(recorded), **pool.facts())


class Searched(Exception):
    """The search is over, and its final fit is of no interest here."""


def search(examples: Examples, settings: Settings, pool: Pool) -> list[Trial]:
    """With a journal, as the command keeps one."""
    trials: list[Trial] = []

    def watch(progress: Progress) -> None:
        nonlocal trials
        trials = progress.standings.trials
        if progress.is_finishing:
            raise Searched

    with TemporaryDirectory() as journal, suppress(Searched):
        fit_table(examples, settings, pool, time.time(), Path(journal), watch=watch)
    return trials


class Replay(Pool):
    """Answers each program, after as long, as a recorded trial of the same learner was answered."""

    def __init__(self, size: int, scratch: Path, recorded: list[Trial]) -> None:
        super().__init__(size, scratch, float("inf"))
        self.recorded = [trial for trial in recorded if trial.status in ("ok", "dropped")]
        self.by_learner: dict[str, list[Trial]] = defaultdict(list)
        for trial in self.recorded:
            self.by_learner[_learner(trial.program)].append(trial)
        self.spans: list[tuple[float, float]] = []
        """When each trial began and would end."""
        self._running: list[tuple[float, int, Job, object]] = []
        self._rng, self._numbers = np.random.default_rng(0), count()

    def facts(self) -> dict[str, float]:
        """From the first trial's start to the last one's. After that the workers run dry."""
        starts, ends = np.array(self.spans).T
        seconds = starts.max() - starts.min()
        busy = (np.minimum(ends, starts.max()) - starts).sum() / (self.size * seconds)
        return {
            "trials": len(starts),
            "mean_trial_seconds": round(float((ends - starts).mean()), 2),
            "search_seconds": round(float(seconds), 1),
            "busy": round(busy, 3),
        }

    def close(self) -> None:
        self._running.clear()

    def _idle(self) -> int:
        return self.size - len(self._running)

    def _dispatch(self) -> None:
        while self._queue and self._idle():
            job = self._queue.popleft()
            job.started = time.time()
            seconds, result = self._outcome(job)
            if job.function is run_trial:
                self.spans.append((job.started, job.started + seconds))
            heapq.heappush(self._running, (job.started + seconds, next(self._numbers), job, result))

    def _outcome(self, job: Job) -> tuple[float, object]:
        if job.function is not run_trial:
            return inf, None  # A final fit keeps its worker until the search is over.
        program = job.args[1]
        alike = self.by_learner[_learner(program)] or self.recorded
        trial = replace(alike[self._rng.integers(len(alike))], program=program, blend=())
        scored = [other.predictions for other in alike if other.predictions is not None]
        if trial.predictions is not None:  # No two are the same, so the blend keeps changing.
            share, other = self._rng.uniform(0, 0.3), scored[self._rng.integers(len(scored))]
            trial.predictions = (1 - share) * trial.predictions + share * other
            trial.settled = program
        return trial.seconds, trial

    def _receive(self) -> None:
        soonest = self._running[0][0] - time.time() if self._running else TICK
        time.sleep(min(TICK, max(0, soonest)))
        while self._running and self._running[0][0] <= time.time():
            end, _, job, result = heapq.heappop(self._running)
            job.end("ok", result=result)
            job.seconds = end - job.started

    def _stop(self, job: Job) -> None:
        self._running = sorted(entry for entry in self._running if entry[2] is not job)


def _learner(program: object) -> str:
    return function_name(split_last(program)[1])
