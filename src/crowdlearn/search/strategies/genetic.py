"""A genetic algorithm."""

from crowdlearn.search.grammar.moves import graft, places, regrow
from crowdlearn.search.grammar.rules import Derivation
from crowdlearn.search.strategies._rounds import Rounds, Search

POPULATION = 10
CROSSOVER = 0.1
MUTATION = 0.1


class Genetic(Rounds):
    """Keeps the best of each generation, and breeds the rest from parents drawn by rank."""

    def search(self) -> Search:
        population = [self.grammar.sample(self.random) for _ in range(POPULATION)]
        while True:
            trials = yield population
            losses = {each: trial.loss for each, trial in zip(population, trials, strict=True)}
            ranked = sorted(population, key=losses.__getitem__)
            population = [ranked[0], *(self._child(ranked) for _ in ranked[1:])]

    def _child(self, ranked: list[Derivation]) -> Derivation:
        child, other = self.random.choices(ranked, range(POPULATION, 0, -1), k=2)
        if self.random.random() < CROSSOVER:
            child = self._cross(child, other)
        if self.random.random() < MUTATION:
            (child,) = regrow(self.grammar, child, self.random)
        return child

    def _cross(self, receiver: Derivation, donor: Derivation) -> Derivation:
        swaps = [
            (place, part)
            for place, node in places(receiver)
            for _, part in places(donor)
            if part.symbol == node.symbol and len(place) + part.height <= self.grammar.depth
        ]
        return graft(receiver, *self.random.choice(swaps))
