"""What a change to a program is likely to bring, judged from programs like it."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from crowdlearn.program.tree import Value
from crowdlearn.search.grammar.moves import places
from crowdlearn.search.grammar.rules import Derivation, Grammar

REACH = 3.0
"""The distance over which two programs' losses become unrelated. One choice is 1 at most."""
NOISE = 0.1
"""The share of the variance that no likeness explains."""


class Map:
    """Gives derivations coordinates, in which values that are close in size are close by."""

    def __init__(self, grammar: Grammar) -> None:
        self._moves: dict[tuple[str, int], tuple[int, float]] = {}
        """For each production, along which axis it moves a point, and how far."""
        self._size = 0
        for symbol, productions in grammar.rules.items():
            values = [production.template for production in productions]
            ranks = _ranks(values)
            for choice, value in enumerate(values):
                # Where a parameter can be off, that is most likely its default.
                length = ranks.get(value, ranks.get(0, 0.5))
                self._moves[symbol, choice] = (self._size + (0 if ranks else choice), length)
            self._size += 1 if ranks else len(values)

    def point(self, derivation: Derivation) -> np.ndarray:
        point = np.zeros(self._size)
        for _, node in places(derivation):
            axis, length = self._moves[node.symbol, node.choice]
            point[axis] += length
        return point


def _ranks(values: list[Value]) -> dict[Value, float]:
    """The numbers among the values, spread evenly from 0 to 1 in order of size."""
    numbers = sorted(value for value in values if isinstance(value, int | float))
    if len(numbers) < 2:
        return {}
    return {value: place / (len(numbers) - 1) for place, value in enumerate(numbers)}


class Forecast:
    """A Gaussian process over the logarithms of losses. `spread` is a first guess at theirs."""

    def __init__(
        self, told: list[tuple[float, np.ndarray]], running: list[np.ndarray], spread: float
    ) -> None:
        losses = np.array([loss for loss, _ in told])
        # A disaster says no more than a plain miss, and must not pass for promising variance.
        losses = np.minimum(losses, losses.min() + 4 * spread)
        self._mean = losses.mean()
        # A running trial counts as an average one, so that the next goes elsewhere.
        centred = np.r_[losses - self._mean, np.zeros(len(running))]
        self._scale = np.sqrt((2 * spread**2 + centred @ centred) / (len(told) + 1))
        self._points = np.array([point for _, point in told] + running)
        self._inverse = np.linalg.inv(self._likeness(self._points) + NOISE * np.eye(len(centred)))
        self._centred = centred

    def improvements(self, points: np.ndarray, targets: list[float]) -> np.ndarray:
        """What beating each target should be worth at each point."""
        likeness = self._likeness(points)
        solved = likeness @ self._inverse
        unlike = (1 - (solved * likeness).sum(axis=1)).clip(min=1e-6)
        deviation = self._scale * np.sqrt(unlike)
        z = (np.array(targets)[:, None] - self._mean - solved @ self._centred) / deviation
        # A blend has little use for a near copy of what it has, even if that is a little better.
        return unlike * deviation * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))

    def _likeness(self, points: np.ndarray) -> np.ndarray:
        return np.exp(-cdist(points, self._points, "cityblock") / REACH)
