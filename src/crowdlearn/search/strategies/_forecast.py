"""What a change to a program is likely to bring, judged from programs like it."""

from dataclasses import dataclass, field

import numpy as np
from scipy.special import ndtr

from crowdlearn.search.grammar.moves import places
from crowdlearn.search.grammar.rules import Derivation, Grammar

REACH = 3.0
"""The distance over which two programs' losses become unrelated. One choice is 1 at most."""
NOISE = 0.1
"""The share of the variance that no likeness explains."""

Point = dict[tuple[str, int], float]


class Map:
    """Gives derivations coordinates, in which values that are close in size are close by."""

    def __init__(self, grammar: Grammar) -> None:
        self._ranks: dict[str, list[float]] = {}
        for symbol, productions in grammar.rules.items():
            values = [production.template for production in productions]
            numbers = sorted(value for value in values if isinstance(value, int | float))
            if len(numbers) > 1:
                ranks: dict[object, float] = {
                    value: place / (len(numbers) - 1) for place, value in enumerate(numbers)
                }
                # Where a parameter can be off, that is most likely its default.
                unset = ranks.get(0, 0.5)
                self._ranks[symbol] = [ranks.get(value, unset) for value in values]

    def point(self, derivation: Derivation) -> Point:
        point: Point = {}
        for _, (symbol, choice, _) in places(derivation):
            ranks = self._ranks.get(symbol)
            axis, length = ((symbol, -1), ranks[choice]) if ranks else ((symbol, choice), 0.5)
            point[axis] = point.get(axis, 0.0) + length
        return point


@dataclass
class Forecast:
    """A Gaussian process over the logarithms of the losses in one family of programs."""

    points: list[Point] = field(default_factory=list)
    losses: list[float] = field(default_factory=list)

    def improvements(self, points: list[Point], spread: float, targets: list[float]) -> np.ndarray:
        """What beating each target should be worth at each point. `spread` is a first guess."""
        # A disaster says no more than a plain miss, and must not pass for promising variance.
        losses = np.minimum(self.losses, min(self.losses) + 4 * spread)
        centred, known = losses - losses.mean(), len(losses)
        scale = np.sqrt((2 * spread**2 + centred @ centred) / (known + 1))
        likeness = _likeness(self.points + points, known)
        solved = np.linalg.solve(likeness[:known] + NOISE * np.eye(known), likeness[known:].T).T
        mean = losses.mean() + solved @ centred
        unlike = (1 - (solved * likeness[known:]).sum(axis=1)).clip(min=1e-6)
        deviation = scale * np.sqrt(unlike)
        z = (np.array(targets)[:, None] - mean) / deviation
        # A blend has little use for a near copy of what it has, even if that is a little better.
        return unlike * deviation * (z * ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))


def _likeness(points: list[Point], known: int) -> np.ndarray:
    axes = sorted({axis for point in points for axis in point})
    matrix = np.array([[point.get(axis, 0.0) for axis in axes] for point in points])
    return np.exp(-np.abs(matrix[:, None] - matrix[:known]).sum(axis=2) / REACH)
