"""Random search."""

from crowdlearn.search.strategies._rounds import Rounds, Search

ROUND = 20


class RandomSearch(Rounds):
    """Independent samples from the grammar."""

    def search(self) -> Search:
        while True:
            yield [self.grammar.sample(self.random) for _ in range(ROUND)]
