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


class Auto(Strategy):
    follows_grammar = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._proposed: list[Program] = []
        self._trials: list[Trial] = []
        self._frontier: Frontier | None = None
        self._derivations: dict[Program, Derivation] = {}
        self._tuned: Opening | None = None
        self._starters: deque[Program] = deque()
        if context.grammar == "default" and context.depth is None and not context.crowds:
            # A short run never gets past the opening, so it need not pay for the grammar.
            self._tuned = Opening(context)
        else:
            self._expand()
            starters = list(self._derivations)
            fitting = [p for p in starters if context.estimate(p) <= context.budget]
            self._starters.extend(fitting or [min(starters, key=context.estimate)])

    def propose(self) -> Program | None:
        if self._tuned:
            if (program := self._tuned.take()) is None:
                return None
        elif self._starters:
            program = self._starters.popleft()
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
        if self._tuned is not None:
            self._tuned.tell(trial)
            self.context = self._tuned.context
        if self._frontier:
            self._frontier.close(trial)

    def _has_stalled(self) -> bool:
        patience = round(PATIENCE * sqrt(min(max(self.context.budget / 60, 1), 100)))
        recent = self._trials[-patience:]
        return len(self._trials) > patience and sum(trial.gain for trial in recent) < LEAST_GAIN

    def _expand(self) -> Frontier:
        """Build the frontier on first use, and bring it up to date."""
        if not self._frontier:
            grammar = load_grammar(self.context)
            self._frontier = frontier = Frontier(self.context, grammar)
            starters = sorted(frontier.starters.values(), key=lambda s: -frontier.prior.odds(s[0]))
            self._derivations = {grammar.program(d): d for d in grammar.opening} or dict(starters)
            for program in self._proposed:
                frontier.open(program, self._derivations[program])
            for trial in self._trials:
                frontier.close(trial)
        return self._frontier
