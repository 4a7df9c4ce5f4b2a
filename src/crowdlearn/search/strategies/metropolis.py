"""Metropolis-Hastings."""

from math import exp

from crowdlearn.search.grammar.moves import regrow
from crowdlearn.search.strategies._rounds import Rounds, Search
from crowdlearn.search.strategies.base import log_of


class Metropolis(Rounds):
    """A random walk. It takes a step to a worse program with the ratio of the losses as chance."""

    def search(self) -> Search:
        current = self.grammar.sample(self.random)
        (here,) = yield [current]
        while True:
            (step,) = regrow(self.grammar, current, self.random)
            (there,) = yield [step]
            rise = log_of(there.loss) - log_of(here.loss)
            if there.loss <= here.loss or self.random.random() < exp(-rise):
                current, here = step, there
