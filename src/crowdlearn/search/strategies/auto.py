"""The default search: a tuned opening, then best first by expected gain to the blend."""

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
EARLY = 4
"""So many of the user's own components go ahead of most of the opening list."""


class Auto(Strategy):
    follows_grammar = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._proposed: list[Program] = []
        self._trials: list[Trial] = []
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
        if self._starters and (self._proposed or not self._tuned):
            program = self._starters.popleft()
        elif self._tuned:
            if (taken := self._tuned.take()) is None:
                return None
            program = taken
        elif self._trials and not self._has_stalled() and (best := self._expand().best()):
            program, self._derivations[program] = best
        else:
            return None
        self._proposed.append(program)
        if self._frontier:
            self._frontier.open(program, self._derivations[program])
        return program

    def tell(self, trial: Trial) -> None:
        self._trials.append(trial)
        if self._frontier:
            self._frontier.close(trial)
        elif self._tuned is not None:
            self._tuned.tell(trial)
            self.context = self._tuned.context

    def _has_stalled(self) -> bool:
        patience = round(PATIENCE * sqrt(min(max(self.context.budget / 60, 1), 100)))
        recent = self._trials[-patience:]
        # On few rows, small gains come by chance.
        least = max(LEAST_GAIN, 4 / self.context.shape.rows)
        return len(self._trials) > patience and sum(trial.gain for trial in recent) < least

    def _expand(self) -> Frontier:
        """Build the frontier on first use, and bring it up to date."""
        if not self._frontier:
            grammar = load_grammar(self.context)
            self._frontier = frontier = Frontier(self.context, grammar)
            starters = sorted(frontier.starters.values(), key=lambda s: -frontier.prior.odds(s[0]))
            known = {grammar.program(each): each for each in grammar.opening + grammar.own}
            self._derivations = known or dict(starters)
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
