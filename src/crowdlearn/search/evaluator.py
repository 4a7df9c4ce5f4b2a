"""Runs what a strategy proposes. It alone deals with the clock, the workers and failures."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from crowdlearn.errors import InputError
from crowdlearn.program.catalogue import libraries
from crowdlearn.program.tree import Program
from crowdlearn.search.bench import Fitted
from crowdlearn.search.clock import Clock
from crowdlearn.search.costs import Costs
from crowdlearn.search.final_fit import Refitter
from crowdlearn.search.jobs import PROBLEM, run_on_other_folds, run_trial
from crowdlearn.search.journal import Journal
from crowdlearn.search.pacing import Pacer
from crowdlearn.search.problem import Whole
from crowdlearn.search.standings import Standings
from crowdlearn.search.strategies.base import Strategy
from crowdlearn.search.trial import Trial
from crowdlearn.workers.pool import Job, Pool

LAG = 4
"""Under `--trials`, a proposal sees the results of all but this many before it."""
MOST_IDLE_PROPOSALS = 100
"""So many in a row that are known already, or cannot be run, end the search."""
MANY = 8
"""With more trials than this under way, results come too fast for a full choice after each."""
CHEAP = 0.6
"""Estimated seconds under which a trial is never dropped: one small fold says too little."""


@dataclass(frozen=True)
class Progress:
    clock: Clock
    standings: Standings
    running: list[Program]
    is_finishing: bool


@dataclass
class Evaluator:
    standings: Standings
    costs: Costs
    pool: Pool
    clock: Clock
    most_trials: int | None = None
    allowed_libraries: Collection[str] = ()
    journal: Journal | None = None
    watch: Callable[[Progress], None] = lambda progress: None
    whole: Whole | None = None
    rung: int = 0
    """On a ladder, the training rows of a fold. The final fit is then planned afterwards."""
    other_split: tuple[Trial, Job] | None = field(default=None, init=False)
    """A trial, and the job that scores it on the problem's other folds."""

    def __post_init__(self) -> None:
        self.refitter = Refitter(self.pool, self.standings, self.clock, self.whole)
        self.pacer = Pacer(self.costs, self.refitter, self.clock, refits=not self.rung)
        self._open: list[Program] = []
        """Proposed and not yet answered, the oldest first."""
        self._jobs: dict[Program, Job] = {}
        self._results: dict[Program, Trial] = {}
        self._counted: set[Program] = set()
        self._started: set[Program] = set()
        self._idle_proposals = 0
        self._is_needed = True

    def recall(self, trials: list[Trial]) -> None:
        """Take over the results of an earlier run."""
        trials = [trial for trial in trials if self._is_allowed(trial.program)]
        trials = [trial for trial in trials if not self.rung or trial.rows == self.costs.fold_rows]
        for trial in trials:
            trial.rows = self.costs.fold_rows
        self._results |= {trial.program: trial for trial in trials}
        if self.clock.is_timed:  # Otherwise they count as they are proposed, so the run repeats.
            for trial in trials:
                self._count(trial)

    def search(self, strategy: Strategy, is_needed: bool = True) -> None:
        """Unless a result `is_needed`, the deadline holds even before the first one."""
        self._is_needed = is_needed
        while not self._is_over():
            if self.clock.is_timed and self._tell_one(strategy):
                continue
            if self._may_propose():
                if self.pacer.is_time_to_refit() and self._start_a_final_fit():
                    continue
                if (program := strategy.propose()) is not None:
                    self._start(program, strategy.most_seconds)
                    continue
                if not self._open:
                    break
            if not self._tell_one(strategy):
                self._wait()
        for job in self._jobs.values():
            self.pool.cancel(job)
        self._collect()
        for program in self._open:
            self._count(self._results[program])
        if self.standings.is_stale:
            self.standings.rechoose(self.standings.shortlist, self.refitter.affordable)

    def finish(self) -> list[Fitted]:
        """Fit the members of `standings.choice`."""
        self.require_a_result()
        while not self.clock.is_timed and self.other_split and not self.other_split[1].status:
            self._wait()
        return self.refitter.finish(lambda: self._wait(is_finishing=True))

    def _start_a_final_fit(self) -> bool:
        return not self.rung and self.refitter.start_next()

    def _is_exhausted(self) -> bool:
        enough = self.most_trials is not None and len(self._started) >= self.most_trials
        return enough or self._idle_proposals > MOST_IDLE_PROPOSALS

    def _is_over(self) -> bool:
        if self._is_exhausted() and not self._open:
            return True
        is_late = self.clock.left <= self.refitter.reserve(self.standings.choice)
        return not self._lacks_a_result() and (is_late or self.clock.interrupted)

    def _lacks_a_result(self) -> bool:
        return self._is_needed and self.standings.choice is None

    def _may_propose(self) -> bool:
        has_room = self.pool.has_room if self.clock.is_timed else len(self._open) < LAG
        return has_room and not self._is_exhausted()

    def _start(self, program: Program, most_seconds: float) -> None:
        self._open.append(program)
        self._idle_proposals += 1
        if program not in self._results and program not in self._jobs:
            self._submit(program, most_seconds)
        if program not in self._started and (program in self._jobs or self._was_run(program)):
            self._started.add(program)
            self._idle_proposals = 0

    def _submit(self, program: Program, most_seconds: float) -> None:
        is_vital = self._lacks_a_result() and not self._jobs  # Better late than no model.
        if not self._is_allowed(program):
            self._results[program] = Trial(program, "skipped", message="not among --libraries")
        elif (allowance := self.pacer.allowance(program, is_vital)) is None:
            self._results[program] = Trial(program, "skipped", message="too slow for the time left")
        else:
            is_cheap = self.costs.trial(program) < CHEAP
            cutoff = float("inf") if is_cheap else self.standings.cutoff
            limit = self.pacer.limit(program)
            if self.clock.is_timed and self.standings.choice:
                allowance, limit = min(allowance, 0.8 * most_seconds), min(limit, most_seconds)
            arguments = self.rung, program, allowance, cutoff
            job = Job(run_trial, arguments, limit, needs=(PROBLEM,))
            self._jobs[program] = self.pool.submit(job)

    def _is_allowed(self, program: Program) -> bool:
        return not self.allowed_libraries or libraries(program) <= set(self.allowed_libraries)

    def _was_run(self, program: Program) -> bool:
        return self._results[program].status != "skipped"

    def _tell_one(self, strategy: Strategy) -> bool:
        """Report any finished proposal or, so that an untimed run repeats, only the oldest."""
        for place, program in enumerate(self._open if self.clock.is_timed else self._open[:1]):
            if trial := self._results.get(program):
                del self._open[place]
                self._count(trial)
                strategy.tell(trial)
                return True
        return False

    def _count(self, trial: Trial) -> None:
        if trial.program in self._counted or trial.status == "skipped":
            return
        self._counted.add(trial.program)
        self.standings.add(trial, self.refitter.affordable, len(self._open) > MANY)
        is_scored = trial.predictions is not None
        if is_scored and self.standings.problem.other_folds and not self.other_split:
            allowance = 1.5 * trial.seconds if self.clock.is_timed else float("inf")
            job = Job(run_on_other_folds, (self.rung, trial.program, allowance), needs=(PROBLEM,))
            self.other_split = trial, self.pool.submit(job)

    def _wait(self, is_finishing: bool = False) -> None:
        if self.clock.is_timed and self._is_exhausted() and self.pool.has_room:
            self._start_a_final_fit()  # A worker that has no more trials to run gets ahead.
        self.pool.poll()
        self._collect()
        running = [program for program, job in self._jobs.items() if job.started]
        self.watch(Progress(self.clock, self.standings, running, is_finishing))

    def _collect(self) -> None:
        for program, job in list(self._jobs.items()):
            if job.status is None:
                continue
            trial = job.result or Trial(program, job.status, message=job.message)
            trial.seconds, trial.finished = job.seconds, self.clock.elapsed
            trial.cost = (
                job.seconds if self.clock.is_timed else self.costs.trial(trial.settled or program)
            )
            trial.rows = self.costs.fold_rows
            trial.refit_cost = trial.fit_seconds * self.pacer.growth(program)
            self.pacer.learn(trial)
            # A trial that the end of the search cut short deserves another go.
            if self.journal and trial.status not in ("timeout", "skipped"):
                self.journal.record(trial)
            self._results[program] = trial
            del self._jobs[program]

    def require_a_result(self) -> None:
        if self.standings.choice is None:
            reasons = [trial.message for trial in self._results.values() if trial.message]
            raise InputError(
                f"No program could be fitted ({reasons[0] if reasons else 'none was proposed'}). "
                "Allow more --trials or --libraries, or see the columns with `crowdlearn inspect`."
            )
