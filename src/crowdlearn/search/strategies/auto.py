"""The default search: a learned opening, then best first by expected gain to the blend."""

from collections import deque
from math import sqrt

from crowdlearn.program.tree import Program
from crowdlearn.search.grammar import load_grammar
from crowdlearn.search.grammar.rules import Derivation
from crowdlearn.search.opening import Opening
from crowdlearn.search.strategies._frontier import Frontier
from crowdlearn.search.strategies.base import Context, Strategy
from crowdlearn.search.trial import Trial

LEAST_GAIN = 0.001
"""The search ends once a long run of trials has together gained less than this."""
PATIENCE = 30
"""The length of that run for a budget of a minute. It grows with the root of the budget."""
FILLER = 0.5
"""While the probe runs, a trial may take so much of the first one's time for each that is open."""
EARLY = 4
"""So many of the user's own components go ahead of most of the opening list."""


class Auto(Strategy):
    follows_grammar = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._proposed: dict[Program, None] = {}
        self._trials: list[Trial] = []
        self._is_waiting = False
        self._frontier: Frontier | None = None
        self._derivations: dict[Program, Derivation] = {}
        self._tuned: Opening | None = None
        if context.grammar == "default" and context.depth is None:
            # A short run never gets past the opening, so it need not pay for the grammar.
            self._tuned = Opening(context)
            starters = _own_programs(context)
        else:
            self._expand()
            starters = list(self._derivations)
        fitting = [program for program in starters if context.estimate(program) <= context.budget]
        self._starters = deque(fitting or sorted(starters, key=context.estimate)[:1])

    def propose(self) -> Program | None:
        # Asking again must draw no random number, or a run would depend on how often it is asked.
        program = None if self._is_waiting else self._next_listed() or self._next_found()
        self._is_waiting = program is None
        if program:
            self._proposed[program] = None
            if self._frontier:
                self._frontier.open(program, self._derivations[program])
        return program

    def tell(self, trial: Trial) -> None:
        self._trials.append(trial)
        self._is_waiting = False
        if self._frontier:
            self._frontier.close(trial)
        if self._tuned is not None:
            self._tuned.tell(trial)
            if self._tuned.context != self.context:  # The list has changed, and so the grammar.
                self.context, self._frontier = self._tuned.context, None

    def _next_listed(self) -> Program | None:
        while True:
            if self._starters and (self._proposed or not self._tuned):
                program: Program | None = self._starters.popleft()
            else:
                program = self._tuned.take() if self._tuned else None
            if program not in self._proposed:
                return program

    def _next_found(self) -> Program | None:
        if self._tuned:
            # The rest of the list waits for its probe. Fill the gap, but leave a worker for it.
            if any(trial.status == "skipped" for trial in self._trials):
                return None
            running = len(self._proposed) - len(self._trials)
            first = next(iter(self._proposed))
            best = self._expand().best(longest=FILLER * running * self.context.estimate(first))
        else:
            best = None if self._has_stalled() else self._expand().best()
        if best:
            self._derivations[best.program] = best.derivation
        return best.program if best else None

    def _has_stalled(self) -> bool:
        patience = round(PATIENCE * sqrt(min(max(self.context.budget / 60, 1), 100)))
        recent = self._trials[-patience:]
        # On few rows, small gains come by chance.
        least = max(LEAST_GAIN, 4 / self.context.shape.rows)
        return len(self._trials) > patience and sum(trial.gain for trial in recent) < least

    def _expand(self) -> Frontier:
        """Build the frontier when it is needed, and bring it up to date."""
        if not self._frontier:
            grammar = load_grammar(self.context)
            self._frontier = frontier = Frontier(self.context, grammar)
            listed = grammar.opening + grammar.own + grammar.unscaled
            known = {grammar.program(each): each for each in listed}
            self._derivations |= known or frontier.first_tries()
            for program in self._proposed:
                frontier.open(program, self._derivations[program])
            for trial in self._trials:
                frontier.close(trial)
        return self._frontier


def _own_programs(context: Context) -> list[Program]:
    if not context.crowds:
        return []
    grammar = load_grammar(context)
    opening = set(grammar.opening)
    return [grammar.program(each) for each in grammar.own if each not in opening][:EARLY]
