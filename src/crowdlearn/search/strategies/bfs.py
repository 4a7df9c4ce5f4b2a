"""Breadth-first search."""

from itertools import islice

from crowdlearn.search.strategies._rounds import Rounds, Search

ROUND = 50


class BreadthFirst(Rounds):
    """Every program of one depth before any of the next."""

    def search(self) -> Search:
        derivations = iter(self.grammar)
        while some := list(islice(derivations, ROUND)):
            yield some
