"""A large table's search: try programs on a sample, and give the winners ever more rows."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import inf, log2

from crowdlearn.program.settling import rounded
from crowdlearn.search.blending import Blender
from crowdlearn.search.evaluator import Evaluator
from crowdlearn.search.promotion import Outlook, Rematch
from crowdlearn.search.sizing import SEARCH_SHARE
from crowdlearn.search.strategies.base import Strategy
from crowdlearn.search.trial import Trial

GROWTH = 4
"""The rows of a rung over those of the one below."""
FINAL_SHARE = 0.6
"""Of the time, for the final fit."""
USUAL_GAIN = 0.01
"""The share by which twice the rows lower the loss, until that has been measured."""
MOST_RUNNERS_UP = 8
HEAVY = 0.25
"""A member of this weight is worth fewer rows for all, if it has no time for more."""
CELL_BYTES = 50
"""What a final fit holds for each cell of the table: features, their parts, a learner's copy."""


@dataclass
class Ladder:
    strategy: Strategy
    evaluator_on: Callable[[int], Evaluator]
    """For folds of so many training rows."""
    first_rows: int
    top_rows: int
    rungs: list[Evaluator] = field(default_factory=list, init=False)
    """All that were tried. The last may have brought nothing."""
    _gain: float = field(default=USUAL_GAIN, init=False)
    _has_slipped: bool = field(default=False, init=False)
    """Whether larger trees on more rows did worse."""

    def climb(self) -> Evaluator:
        """The best rung, with its members chosen and sized for the final fit."""
        best = self._add_rung(self.first_rows)
        clock = best.clock
        final = FINAL_SHARE * clock.left
        with clock.keeping_back((1 - SEARCH_SHARE) * clock.left):
            best.search(self.strategy)
        best.require_a_result()
        while not clock.interrupted and (higher := self._promote(best, final)):
            best = higher
        self._plan_final_fit(best)
        return best

    @property
    def trials(self) -> list[Trial]:
        return [trial for rung in self.rungs for trial in rung.standings.trials]

    def _add_rung(self, rows: int) -> Evaluator:
        self.rungs.append(self.evaluator_on(rows))
        return self.rungs[-1]

    def _promote(self, lower: Evaluator, final: float) -> Evaluator | None:
        """The next rung, if there is time for it and it does better."""
        clock, outlook = lower.clock, self._outlook(lower, final)
        contenders = outlook.contenders(lower.standings, self._gain)
        rows, leader = min(GROWTH * lower.rung, self.top_rows), contenders[0]
        spare = clock.left - final if clock.is_timed else inf
        # A rung that is nearly the final fit would take its time and tell it little.
        is_useful = 2 * lower.rung <= rows <= outlook.rows(leader) / 2
        if not is_useful or outlook.seconds(leader, rows) > spare:
            return None
        members = [trial for _, trial in lower.standings.blender.choose(contenders).members]
        # Runners-up cost nothing where a worker would be idle.
        runners_up = contenders[: min(lower.pool.size, MOST_RUNNERS_UP)] if clock.is_timed else []
        chosen = [leader, *members, *runners_up]
        winners = {outlook.program(trial, rows): trial for trial in chosen}
        higher = self._add_rung(rows)
        higher.most_trials, higher.other_split = None, lower.other_split
        higher.pacer.foreseen |= {p: outlook.seconds(trial, rows) for p, trial in winners.items()}
        with clock.keeping_back(final):
            higher.search(Rematch(self.strategy.context, winners), is_needed=False)
        ratio = higher.standings.cautious_loss / max(lower.standings.cautious_loss, 1e-12)
        if ratio > 1:
            self._has_slipped = ratio < inf
            return None
        self._gain = min(0.5, 1 - ratio ** (1 / log2(rows / lower.rung)))
        return higher

    def _plan_final_fit(self, rung: Evaluator) -> None:
        """As many rows as the main members have time for, and the others that fit beside them."""
        standings, clock = rung.standings, rung.clock
        # Ctrl-C asks for a model soon.
        seconds = 2 * standings.ranked[0].fit_seconds if clock.interrupted else clock.left
        outlook = self._outlook(rung, seconds)
        contenders = outlook.contenders(standings, self._gain)
        if seconds == inf:
            _resize(rung, outlook, standings.problem.shape.rows)
        else:
            main = _main_members(rung, contenders)
            _resize(rung, outlook, max(min(map(outlook.rows, main)), self.first_rows))
            contenders = _affordable(rung, main, contenders)
        standings.rechoose(contenders, lambda choice: True)

    def _outlook(self, rung: Evaluator, seconds: float) -> Outlook:
        shape = rung.standings.problem.shape
        room = rung.pool.memory / (CELL_BYTES * shape.width) if rung.clock.is_timed else inf
        most = int(min(shape.rows, max(room, rung.rung)))
        row_seconds = rung.whole.row_seconds if rung.whole else 0.0
        resizes = self.strategy.context.grammar == "default" and not self._has_slipped
        return Outlook(rung.costs, seconds, most, row_seconds, resizes)


def _main_members(rung: Evaluator, contenders: list[Trial]) -> list[Trial]:
    """The heavy ones of the best blend that can be fitted all at once."""
    most = min(rung.standings.blender.max_members, rung.pool.size)
    (_, first), *others = Blender(rung.standings.problem, most).choose(contenders).members
    return [first, *(trial for weight, trial in others if weight >= HEAVY)]


def _resize(rung: Evaluator, outlook: Outlook, rows: int) -> None:
    """Set the final fit to so many rows, and every program to suit them."""
    refitter, total = rung.refitter, rung.standings.problem.shape.rows
    refitter.sample = rounded(rows) if max(rows, rounded(rows)) < total else 0
    refitter.is_large, refitter.lacks_memory = True, rows == outlook.most_rows < total
    for trial in rung.standings.ranked:  # Any may have to stand in for a member that fails.
        trial.refit_cost = outlook.final_seconds(trial, rows)
        trial.program, trial.settled = outlook.program(trial, rows), outlook.settled(trial, rows)


def _affordable(rung: Evaluator, main: list[Trial], contenders: list[Trial]) -> list[Trial]:
    """The main members, and those of the best blend for which time is left."""
    kept = list(main)
    seconds = max(rung.refitter.seconds_for(main), 0.9 * rung.clock.left)
    for _, trial in rung.standings.blender.choose(contenders).members:
        is_new = not any(trial is other for other in kept)
        if is_new and rung.refitter.seconds_for([*kept, trial]) <= seconds:
            kept.append(trial)
    return kept
