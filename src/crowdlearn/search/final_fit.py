"""The final fit: each member on all rows, in a worker, and the time to keep for that."""

import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from crowdlearn.errors import InputError
from crowdlearn.program.helpers.blend import sample_rows
from crowdlearn.program.settling import rounded
from crowdlearn.search.bench import Fitted
from crowdlearn.search.blending import Choice
from crowdlearn.search.clock import Clock
from crowdlearn.search.jobs import PROBLEM, run_fit
from crowdlearn.search.problem import Whole
from crowdlearn.search.standings import Standings
from crowdlearn.search.trial import Trial
from crowdlearn.workers.pool import Job, Pool

FINAL = "final"
"""The name under which the rows of a large table's final fit are shared."""
MARGIN = 1.1
"""How much longer than expected a final fit may take."""
GRACE = 0.4
"""Seconds past its time for which a final fit is awaited rather than lost."""
SHARE_FOR_ROUNDS = 0.97
"""Of the time left, for a fit that may be cut short. The rest brings its result back."""
FEWEST_ROWS = 1000
RESCUE_SECONDS = 0.3
"""What the fit on a sample aims at, when no member's fit on all rows ended in time."""
QUICK = 5 * RESCUE_SECONDS


class Refitter:
    def __init__(self, pool: Pool, standings: Standings, clock: Clock, whole: Whole | None) -> None:
        self.pool, self.standings, self.clock, self.whole = pool, standings, clock, whole
        self.is_large = False
        """If so, the fits are planned to fill the time, and give up rows for memory."""
        self.lacks_memory = False
        """Whether memory limits the rows, rather than time."""
        self.sample = standings.problem.sample
        """How many rows the members are fitted on, or 0 for all."""
        self._jobs: dict[int, Job] = {}
        self._shared: np.ndarray | None = None
        self._begun: dict[int, Trial] = {}
        standings.begun = self._jobs.keys()  # A live view.

    def work(self) -> float:
        """The processor seconds that the present blend's fits still need."""
        return sum(self._waiting(self._members())) + sum(self._running())

    def reserve(self, choice: Choice | None) -> float:
        return self.seconds_for([trial for _, trial in choice.members] if choice else [])

    def seconds_for(self, members: Iterable[Trial]) -> float:
        """From now until the fits that have not begun could be done."""
        loads, end = [*self._running(), *[0.0] * self.pool.size][: self.pool.size], 0.0
        for seconds in self._waiting(members):
            first_free = loads.index(min(loads))
            loads[first_free] += seconds
            end = max(end, loads[first_free])
        return end

    def affordable(self, choice: Choice | None) -> bool:
        return self.reserve(choice) <= self._room

    def start_next(self) -> bool:
        """Submit the longest fit that the present blend still lacks, if there is one."""
        waiting = [trial for trial in self._members() if id(trial) not in self._jobs]
        # What can be cut short bears a late start, but not one that leaves it half its time.
        room = 2 * self._room if self.is_large else self._room
        if waiting and not self._jobs and self.reserve(self.standings.choice) > room:
            self._shrink(0.9 * self.clock.left / self.reserve(self.standings.choice))
        if waiting:
            self._submit(max(waiting, key=lambda trial: trial.refit_cost))
        return bool(waiting)

    def finish(self, wait: Callable[[], None]) -> list[Fitted]:
        """Fit the members. Those that fail or are late leave the blend, which is chosen anew."""
        for trial in self.standings.trials:
            if id(trial) in self._jobs and not any(trial is member for member in self._members()):
                self._abandon(trial)
        while not all(map(self._is_fitted, self._members())):
            if self.clock.left < -GRACE and self._jobs:
                self._give_up(wait)
            elif self._halve_for_memory():
                continue
            elif any(self._has_failed(trial) for trial in self._members()):
                self._rechoose([t for t in self.standings.shortlist if not self._has_failed(t)])
            elif not (self.pool.has_room and self.start_next()):
                wait()
        if self._correct_for_weak_fits():
            self._rechoose(list(self._members()))
        for trial in self._members():
            trial.settled = self._jobs[id(trial)].result.settled
        return [self._jobs[id(trial)].result for trial in self._members()]

    @property
    def _room(self) -> float:
        return max(0.0, self.clock.left + GRACE / 2)

    def _shrink(self, share: float) -> bool:
        """Fit on that share of the rows, unless they are few already."""
        rows = self.sample or self.standings.problem.shape.rows
        fewer = max(rounded(share * rows), FEWEST_ROWS)
        if fewer < rows:
            self.sample = fewer
            for trial in self.standings.trials:
                trial.refit_cost *= fewer / rows
        return fewer < rows

    def _correct_for_weak_fits(self) -> bool:
        """Score a member that got few rows or rounds by its own predictions, if those are worse."""
        problem, corrected = self.standings.problem, False
        loss = partial(problem.smooth_loss, problem.validated)
        for trial in self._members():
            own = self._jobs[id(trial)].result.predictions
            if own is not None and trial.predictions is not None:
                places = self.whole.places[problem.validated] if self.whole else problem.validated
                is_seen, unseen = np.isin(places, self._rows()), own.copy()
                unseen[is_seen] = trial.predictions[is_seen]
                # It may have seen those rows, their copies or groups, so better proves nothing.
                worst = max([trial.predictions, unseen, own], key=loss)
                corrected |= worst is not trial.predictions
                trial.predictions = worst
        return corrected

    def _halve_for_memory(self) -> bool:
        """Begin again on half the rows, if a large table's leading member ran out of memory."""
        job = self._jobs.get(id(next(iter(self._members()))))
        if not (self.is_large and job and job.status == "memory" and self._shrink(0.5)):
            return False
        for job in self._jobs.values():
            self.pool.cancel(job)
        self._jobs.clear()
        self.lacks_memory = True
        return True

    def _give_up(self, wait: Callable[[], None]) -> None:
        trials = self.standings.shortlist
        fitted = [trial for trial in trials if self._is_fitted(trial)]
        hopeful = [trial for trial in trials if not self._has_failed(trial)]
        for job in self._jobs.values():
            self.pool.cancel(job)
        for trial in [] if fitted else sorted(hopeful, key=_rescue_rank):
            self._shrink(RESCUE_SECONDS / max(trial.refit_cost, 1e-3))
            job = self._submit(trial, limit=10)
            while not job.status:
                wait()
            if self._is_fitted(trial):
                fitted = [trial]
                break
        self._rechoose(fitted)

    def _rechoose(self, trials: list[Trial]) -> None:
        if not trials:
            reason = next(job.message for job in self._jobs.values() if job.message)
            raise InputError(
                f"No program could be fitted on all rows ({reason}). Raise --time or --memory."
            )
        self.standings.rechoose(trials, self.affordable)

    def _submit(self, trial: Trial, limit: float = inf) -> Job:
        table, rows = self._source()
        deadline = time.time() + self._seconds_for_rounds() if limit == inf else inf
        arguments = replace(trial, predictions=None, blend=()), table, rows
        job = self.pool.submit(Job(run_fit, arguments, limit, (PROBLEM, table), deadline))
        self._jobs[id(trial)], self._begun[id(trial)] = job, trial
        return job

    def _seconds_for_rounds(self) -> float:
        """After which a booster or network keeps the rounds that it has, rather than be lost."""
        if self.is_large:
            return SHARE_FOR_ROUNDS * self.clock.left if self.clock.is_timed else inf
        return max(self.clock.left + GRACE / 2, RESCUE_SECONDS)

    def _source(self) -> tuple[str, np.ndarray | None]:
        """The name of a shared problem, and the rows of it to fit on, unless those are all."""
        if not self.whole:
            return PROBLEM, self._rows() if self.sample else None
        if self._shared is None:
            self._shared = self._rows()
            self._share(self.whole, self._shared)
            self.pool.lighten()
            return FINAL, None
        rows = self._rows()  # A sample only ever shrinks, and samples nest.
        return FINAL, None if len(rows) == len(self._shared) else self._shared.searchsorted(rows)

    def _share(self, whole: Whole, rows: np.ndarray) -> None:
        X, weights = whole.take(rows)
        problem = replace(self.standings.problem, X=X, y=whole.y[rows], weights=weights)
        self.pool.share(FINAL, replace(problem, folds=[], other_folds=[], groups=None))

    def _rows(self) -> np.ndarray:
        y = (self.whole or self.standings.problem).y
        return sample_rows(y, self.sample) if self.sample else np.arange(len(y))

    def _abandon(self, trial: Trial) -> None:
        if self._jobs[id(trial)].status is None:
            self.pool.cancel(self._jobs.pop(id(trial)))

    def _waiting(self, members: Iterable[Trial]) -> list[float]:
        """The seconds of each member's fit that has not begun, the longest first."""
        return sorted((_seconds(t) for t in members if id(t) not in self._jobs), reverse=True)

    def _running(self) -> list[float]:
        """The seconds that are left of each fit that has begun."""
        jobs = [(self._begun[key], job) for key, job in self._jobs.items() if not job.status]
        return [max(0.0, _seconds(trial) - job.age) for trial, job in jobs]

    def _members(self) -> Iterable[Trial]:
        return (
            [trial for _, trial in self.standings.choice.members] if self.standings.choice else []
        )

    def _is_fitted(self, trial: Trial) -> bool:
        return id(trial) in self._jobs and self._jobs[id(trial)].status == "ok"

    def _has_failed(self, trial: Trial) -> bool:
        return id(trial) in self._jobs and self._jobs[id(trial)].status not in (None, "ok")


def _rescue_rank(trial: Trial) -> tuple[float, float]:
    """The best of the quick ones first, and then the quickest of the others."""
    return max(trial.refit_cost, QUICK), trial.loss


def _seconds(trial: Trial) -> float:
    return MARGIN * trial.refit_cost + 0.03
