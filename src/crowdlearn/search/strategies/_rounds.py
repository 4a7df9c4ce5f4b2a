"""The frame of a search that is written as a loop."""

from abc import abstractmethod
from collections import deque
from collections.abc import Generator
from random import Random

from crowdlearn.program.tree import Program
from crowdlearn.search.grammar import load_grammar
from crowdlearn.search.grammar.rules import Derivation
from crowdlearn.search.strategies.base import Context, Strategy
from crowdlearn.search.trial import Trial

Search = Generator[list[Derivation], list[Trial], None]
MOST_IDLE_ROUNDS = 500


class Rounds(Strategy):
    """Runs `search`, which yields rounds of derivations and is sent the trials of each round.

    No program is proposed twice. The search ends when `search` does, or finds nothing new.
    """

    follows_grammar = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.grammar = load_grammar(context)
        self.random = Random(context.seed)
        self._trials: dict[Program, Trial] = {}
        self._search = self.search()
        self._begin(next(self._search))

    @abstractmethod
    def search(self) -> Search:
        """The algorithm. The programs of one round may run side by side."""

    def propose(self) -> Program | None:
        for _ in range(MOST_IDLE_ROUNDS):
            if self._waiting:
                return self._waiting.popleft()
            if any(program not in self._trials for program in self._round):
                break
            try:
                self._begin(self._search.send([self._trials[program] for program in self._round]))
            except StopIteration:
                break
        return None

    def tell(self, trial: Trial) -> None:
        self._trials[trial.program] = trial

    def _begin(self, derivations: list[Derivation]) -> None:
        self._round = [self.grammar.program(derivation) for derivation in derivations]
        self._waiting = deque(dict.fromkeys(p for p in self._round if p not in self._trials))
