"""A* as Lejeune describes it: best first on error and time."""

from heapq import heappop, heappush
from math import log10

from crowdlearn.search.grammar.moves import neighbours, plainest
from crowdlearn.search.grammar.rules import START, Derivation
from crowdlearn.search.strategies._rounds import Rounds, Search
from crowdlearn.search.trial import Trial


def time_cost(trial: Trial) -> float:
    return 0.001 * (1 + log10(max(1000 * trial.cost, 1)))


class AStar(Rounds):
    """Starts from the shallowest programs, then tries all neighbours of the cheapest one."""

    def search(self) -> Search:
        fresh = plainest(self.grammar, START)
        seen = set(fresh)
        queue: list[tuple[float, Derivation]] = []
        while True:
            trials = yield fresh
            for derivation, trial in zip(fresh, trials, strict=True):
                heappush(queue, (trial.loss + time_cost(trial), derivation))
            if not queue:
                return
            _, cheapest = heappop(queue)
            fresh = [each for each in neighbours(self.grammar, cheapest) if each not in seen]
            seen.update(fresh)
