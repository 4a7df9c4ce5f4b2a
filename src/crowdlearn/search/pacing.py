"""Whether a program is worth starting in the time that is left, and how long it may take."""

from collections import defaultdict
from statistics import median

from crowdlearn.program.catalogue import function_name
from crowdlearn.program.tree import Program, split_last
from crowdlearn.search.boosting import is_booster
from crowdlearn.search.clock import Clock
from crowdlearn.search.costs import Costs
from crowdlearn.search.refitting import Refitter
from crowdlearn.search.trial import Trial


class Pacer:
    """Corrects the estimated costs by those that were measured on this table and machine."""

    def __init__(self, costs: Costs, refitter: Refitter, clock: Clock) -> None:
        self.costs, self.refitter, self.clock = costs, refitter, clock
        self._ratios: dict[str, list[float]] = defaultdict(list)
        self._cached_views: set[Program] = set()

    def learn(self, trial: Trial) -> None:
        ratio = trial.seconds / self._estimate(trial.program)
        self._ratios[function_name(split_last(trial.program)[1])].append(ratio)
        self._cached_views.add(split_last(trial.program)[0])

    def expected(self, program: Program) -> float:
        everything = [ratio for ratios in self._ratios.values() for ratio in ratios]
        own = self._ratios[function_name(split_last(program)[1])]
        return self._estimate(program) * median(own or [1.0, *everything])

    def growth(self, program: Program) -> float:
        """The time of the final fit over that of one fold's."""
        rows = self.refitter.sample or self.costs.shape.rows
        return self.costs.fit(program, rows) / self.costs.fit(program, self.costs.fold_rows)

    def allowance(self, program: Program) -> float | None:
        """Seconds that still leave time for its final fit and the members'; None if too few."""
        if not self.clock.is_timed:
            return float("inf")
        choice, left, jobs = (
            self.refitter.standings.choice,
            self.clock.left,
            self.refitter.pool.size,
        )
        own_fit = self.growth(program) / self.costs.folds
        available = min(
            left - self.refitter.reserve(choice),
            left / (1 + own_fit),
            (left - sum(self.refitter.outstanding(choice)) / jobs) / (1 + own_fit / jobs),
        )
        expected = self.expected(program)
        # A booster that is stopped short still gives a result.
        needed = expected * (0.6 if is_booster(split_last(program)[1]) else 1.1)
        return (
            min(available, max(2 * expected, 0.15 * self.clock.limit))
            if needed < available
            else None
        )

    def limit(self, program: Program) -> float:
        """Seconds after which a trial counts as hung."""
        if self.clock.is_timed:
            return max(3.0, 4 * self.expected(program), 0.3 * self.clock.limit)
        return max(300.0, 50 * self.costs.trial(program))

    def _estimate(self, program: Program) -> float:
        features, learner = self.costs.parts(program, self.costs.fold_rows)
        is_cached = split_last(program)[0] in self._cached_views
        return 0.01 + self.costs.folds * (learner + features * (not is_cached))
