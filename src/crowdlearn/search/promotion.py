"""Which programs deserve more rows, and how many they have time for."""

from bisect import bisect_right
from collections.abc import Iterable
from functools import partial
from math import log2

from crowdlearn.program.tree import Call, Program, chain, split_last
from crowdlearn.search.blending import Choice
from crowdlearn.search.costs import Costs
from crowdlearn.search.early_stopping import is_booster
from crowdlearn.search.learners import rounds_of, with_rounds
from crowdlearn.search.standings import Standings
from crowdlearn.search.strategies.base import Context, Strategy
from crowdlearn.search.trial import Trial

MORE_TREES = 0.35
"""The trees that a booster can use grow as this power of its rows."""
COLDER_CACHES = 0.05
"""A row costs more among many, by this power of their count."""
ENOUGH_TREES, CAUTION = 0.7, 1.2
NEARLY = 0.6
"""A program that has time for this share of the leader's rows may join it."""


class Outlook:
    """What trials on a sample promise for a final fit of `seconds`, on up to `most` rows."""

    def __init__(self, costs: Costs, seconds: float, most: int) -> None:
        self.costs, self.allowed, self.most = costs, seconds, most

    def seconds(self, trial: Trial, rows: int) -> float:
        """Of one fit on so many rows."""
        growth = self.costs.fit(trial.program, rows) / self.costs.fit(trial.program, trial.rows)
        slowing = max(1, rows / trial.rows) ** COLDER_CACHES
        return trial.fit_seconds * growth * slowing * _more_trees(trial, rows)

    def final_seconds(self, trial: Trial, rows: int) -> float:
        """What to set aside: the last trees gain little, but what cannot be stopped is lost."""
        return self.seconds(trial, rows) * (ENOUGH_TREES if _boosts(trial) else CAUTION)

    def rows(self, trial: Trial) -> int:
        """The most that it has time for."""
        counts = range(1, self.most + 1)
        return max(1, bisect_right(counts, self.allowed, key=partial(self.final_seconds, trial)))

    def contenders(self, standings: Standings, gain: float) -> list[Trial]:
        """The likely winner first, if twice the rows lower a loss by the share `gain`.

        A program that is a little better and much slower loses to one that will get more rows.
        """
        problem, trials = standings.problem, standings.shortlist
        rows = {id(trial): self.rows(trial) for trial in trials}

        def final_loss(trial: Trial) -> float:
            loss = problem.smooth_loss(problem.validated, Choice(((1.0, trial),)).predictions())
            return loss * (1 - gain) ** log2(rows[id(trial)])

        ranked = sorted(trials, key=final_loss)
        return [trial for trial in ranked if rows[id(trial)] >= NEARLY * rows[id(ranked[0])]]


def grown(trial: Trial, rows: int) -> Program:
    """The settled program, with the trees that so many rows call for."""
    assert trial.settled is not None
    features, learner = split_last(trial.settled)
    if (factor := _more_trees(trial, rows)) == 1:
        return trial.settled
    assert isinstance(learner, Call)
    return chain(features, with_rounds(learner, int(float(f"{factor * rounds_of(learner):.2g}"))))


def _more_trees(trial: Trial, rows: int) -> float:
    return max(1, rows / trial.rows) ** MORE_TREES if _boosts(trial) else 1


def _boosts(trial: Trial) -> bool:
    """A booster for a single target, which is all that can be cut short."""
    return is_booster(split_last(trial.settled or trial.program)[1])


class Rematch(Strategy):
    """Proposes the given programs, and no others."""

    def __init__(self, context: Context, programs: Iterable[Program]) -> None:
        super().__init__(context)
        self._programs = iter(programs)

    def propose(self) -> Program | None:
        return next(self._programs, None)

    def tell(self, trial: Trial) -> None:
        """The standings keep the results."""
