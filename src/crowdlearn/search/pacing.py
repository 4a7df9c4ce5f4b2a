"""Whether a program is worth starting in the time that is left, and how long it may take."""

from collections import defaultdict
from statistics import median

from crowdlearn.program.naming import function_name
from crowdlearn.program.tree import Program, split_last
from crowdlearn.search.clock import Clock
from crowdlearn.search.costs import Costs
from crowdlearn.search.final_fit import MARGIN, Refitter
from crowdlearn.search.rounds import is_booster, stopped_early
from crowdlearn.search.trial import Trial

REMEMBERED = 50
"""The trials of a family by which its next one is judged."""


class Pacer:
    """Corrects the estimated costs by those that were measured on this table and machine."""

    def __init__(self, costs: Costs, refitter: Refitter, clock: Clock, refits: bool) -> None:
        """`refits` says whether time must be kept for the final fit."""
        self.costs, self.refitter, self.clock, self.refits = costs, refitter, clock, refits
        self.foreseen: dict[Program, float] = {}
        """Seconds that are known from trials on fewer rows."""
        self._ratios: dict[str, list[float]] = defaultdict(list)
        self._coming: dict[Program, float] = {}
        """For each running trial, the seconds of its final fit, should it become a member."""
        self._cached_views: set[Program] = set()

    def learn(self, trial: Trial) -> None:
        """From a trial that has ended."""
        self._coming.pop(trial.program, None)
        if trial.predictions is None:
            return
        ratio = trial.seconds / self._estimate(trial.program)
        for family in _families(trial.program):
            self._ratios[family].append(ratio)
        self._cached_views.add(split_last(trial.program)[0])

    def expected(self, program: Program) -> float:
        own, kin = (self._ratios[family] for family in _families(program))
        guess = self._estimate(program) * median((own or kin or [1.0])[-REMEMBERED:])
        return self.foreseen.get(program, guess)

    def growth(self, program: Program) -> float:
        """The time of the final fit over that of one fold's."""
        rows = self.refitter.sample or self.costs.shape.rows
        final, fold = (self.costs.fit(program, n) for n in (rows, self.costs.fold_rows))
        return self.refits * final / fold

    def allowance(self, program: Program, is_vital: bool) -> float | None:
        """Seconds that still leave time for its final fit and the others'; None if too few."""
        if not self.clock.is_timed:
            return float("inf")
        left, jobs = self.clock.left, self.refitter.pool.size
        own_fit = self._fit_share(program)
        coming = self._coming.values()
        available = min(
            left - max([self.refitter.reserve(self.refitter.standings.choice), *coming]),
            left / (1 + own_fit),
            (left - (self.refitter.work() + sum(coming)) / jobs) / (1 + own_fit / jobs),
        )
        expected = self.expected(program)
        needed = 1.1 * expected
        if stopped_early(split_last(program)[1]):  # It gives a result in half its time.
            needed = expected * self._estimate(program, 0.5) / self._estimate(program)
        if needed > available and not is_vital:
            return None
        allowance = min(0.9 * available, max(1.3 * expected, 0.12 * self.clock.limit))
        self._coming[program] = min(expected, allowance) * own_fit
        return allowance

    def is_time_to_refit(self) -> bool:
        """Whether a free worker had better fit a member than start a trial that may be cut off."""
        slack = self.clock.left - self.refitter.reserve(self.refitter.standings.choice)
        return self.clock.is_timed and slack < 0.1 * self.clock.limit

    def limit(self, program: Program) -> float:
        """Seconds after which a trial counts as hung."""
        if self.clock.is_timed:
            return max(3.0, 4 * self.expected(program), 0.3 * self.clock.limit)
        return max(300.0, 50 * self.costs.trial(program))

    def _fit_share(self, program: Program) -> float:
        """The time to keep for a final fit, over the trial's. A booster gets more trees in it."""
        return MARGIN**2 * self.growth(program) / self.costs.folds

    def _estimate(self, program: Program, share_of_rounds: float = 1) -> float:
        features, learner = self.costs.parts(program, self.costs.fold_rows)
        is_cached = split_last(program)[0] in self._cached_views
        return 0.01 + self.costs.folds * (share_of_rounds * learner + features * (not is_cached))


def _families(program: Program) -> tuple[str, str]:
    """Boosters err alike, by the trees that the table needs; other learners by the machine."""
    learner = split_last(program)[1]
    return function_name(learner), "boosters" if is_booster(learner) else "others"
