"""Which programs deserve more rows, how they grow with them, and how many they have time for."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from math import log2

from crowdlearn.program.catalogue import BY_PATH
from crowdlearn.program.settling import rounded
from crowdlearn.program.tree import Call, Program, chain, split_last
from crowdlearn.search.blending import Choice
from crowdlearn.search.costs import Costs
from crowdlearn.search.rounds import is_booster, is_network, rounds_of, with_rounds
from crowdlearn.search.standings import Standings
from crowdlearn.search.strategies.base import Context, Strategy
from crowdlearn.search.trial import Trial

MORE_TREES, MORE_LARGER_TREES = 0.35, 0.15
"""The trees that a booster can use grow as such a power of its rows."""
TREE_SIZES = {"num_leaves": 31, "depth": 6, "max_depth": 6}
"""Each library's parameter for it, and its default."""
CAUTION = 1.25
"""The margin of time for a learner that cannot be cut short."""
NETWORK_REACH = 8
"""A network leads on a sample, but on over so many times the rows, boosters overtake it."""
NEARLY = 0.6
"""A program that has time for this share of the leader's rows may join it."""


@dataclass
class Outlook:
    """What trials on a sample promise for a final fit of `allowed` seconds."""

    costs: Costs
    allowed: float
    most_rows: int
    row_seconds: float
    """For each row, before the fits can begin."""
    resizes: bool
    """Whether the grammar has all the catalogue's sizes of trees."""

    def program(self, trial: Trial, rows: int) -> Program:
        """As it would be proposed for so many rows. A small sample favours small trees."""
        return self._resized(trial.program, rows / trial.rows)

    def settled(self, trial: Trial, rows: int) -> Program:
        """The same as it would be printed, with a count of trees."""
        assert trial.settled is not None
        features, learner = split_last(self._resized(trial.settled, rows / trial.rows))
        if isinstance(learner, Call) and is_booster(learner):
            rounds = rounded(self._more_trees(trial, rows) * rounds_of(learner))
            learner = with_rounds(learner, rounds)
        return chain(features, learner)

    def seconds(self, trial: Trial, rows: int) -> float:
        """Of one fit on so many rows."""
        features, learner = self.costs.parts(self.program(trial, rows), rows)
        estimate = features + learner * self._more_trees(trial, rows)
        return trial.fit_seconds * estimate / self.costs.fit(trial.program, trial.rows)

    def final_seconds(self, trial: Trial, rows: int) -> float:
        return self.seconds(trial, rows) * (1 if _boosts(trial) else CAUTION)

    def rows(self, trial: Trial) -> int:
        """The most that it has time for."""

        def seconds(rows: int) -> float:
            return self.row_seconds * rows + self.final_seconds(trial, rows)

        return max(1, bisect_right(range(1, self.most_rows + 1), self.allowed, key=seconds))

    def contenders(self, standings: Standings, gain: float) -> list[Trial]:
        """The likely winner first, if twice the rows lower a loss by the share `gain`.

        A program that is a little better and much slower loses to one that will get more rows.
        """
        problem, trials = standings.problem, standings.shortlist
        rows = {id(trial): self.rows(trial) for trial in trials}

        def final_loss(trial: Trial) -> float:
            loss = problem.smooth_loss(problem.validated, Choice(((1.0, trial),)).predictions())
            return loss * (1 - gain) ** log2(rows[id(trial)])

        def is_outgrown(trial: Trial) -> bool:
            is_far = rows[id(trial)] > NETWORK_REACH * trial.rows
            return is_far and is_network(split_last(trial.program)[1])

        ranked = sorted([t for t in trials if not is_outgrown(t)] or trials, key=final_loss)
        return [trial for trial in ranked if rows[id(trial)] >= NEARLY * rows[id(ranked[0])]]

    def _resized(self, program: Program, growth: float) -> Program:
        """With the catalogue's nearest to twice the leaves for four times the rows."""
        features, learner = split_last(program)
        if not (self.resizes and isinstance(learner, Call) and is_booster(learner)) or growth < 2:
            return program
        choices = BY_PATH[learner.path].choices if learner.path in BY_PATH else {}
        for param in TREE_SIZES.keys() & choices.keys():
            levels = log2 if param == "num_leaves" else float
            size = learner.get(param) or TREE_SIZES[param]
            wanted = levels(size) + log2(growth) / 2
            sizes = [size, *(each for each in choices[param] if isinstance(each, int))]
            learner = learner.set(**{param: min(sizes, key=lambda s: abs(levels(s) - wanted))})
        return chain(features, learner)

    def _more_trees(self, trial: Trial, rows: int) -> float:
        power = MORE_LARGER_TREES if self.resizes else MORE_TREES
        return max(1, rows / trial.rows) ** power if _boosts(trial) else 1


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
