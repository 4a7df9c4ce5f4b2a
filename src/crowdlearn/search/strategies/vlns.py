"""Very large neighbourhood search."""

from crowdlearn.search.grammar.moves import regrow
from crowdlearn.search.strategies._rounds import Rounds, Search

REPLACEMENTS = 15


class LargeNeighbourhood(Rounds):
    """Tries many replacements for one random subtree, and keeps the best if it is no worse."""

    def search(self) -> Search:
        current = self.grammar.sample(self.random)
        (trial,) = yield [current]
        least = trial.loss
        while True:
            steps = regrow(self.grammar, current, self.random, REPLACEMENTS)
            trials = yield steps
            for step, trial in zip(steps, trials, strict=True):
                if trial.loss <= least:
                    current, least = step, trial.loss
