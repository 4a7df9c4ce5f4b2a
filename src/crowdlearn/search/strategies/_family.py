"""The programs that share a view of the table and a learner, and which of them to try next."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from math import exp, inf
from statistics import median

import numpy as np

from crowdlearn.program.tree import Program
from crowdlearn.search.grammar.rules import Derivation
from crowdlearn.search.strategies._forecast import Forecast

MOST_WAITING = 24
REMEMBERED = 16
"""The forecast rests on so many each of the best, the latest and the running trials."""
FINALISTS = 4
HIT = 0.0003
"""A smaller gain is taken for none."""


@dataclass(eq=False)
class Candidate:
    program: Program
    derivation: Derivation
    point: np.ndarray
    odds: float
    """The crowd's, over those of a blind pick."""
    merit: float
    """What its steps alone say of it: 1, or less if they are many or idle."""
    estimate: Callable[[Program], float]

    @cached_property
    def seconds(self) -> float:
        return self.estimate(self.program)


@dataclass
class Record:
    """How often trials have helped the blend."""

    hits: int = 0
    tries: int = 0
    recent_misses: int = 0

    def add(self, gain: float) -> None:
        self.tries += 1
        self.hits += gain > HIT
        self.recent_misses = 0 if gain > HIT else self.recent_misses + 1

    @property
    def rate(self) -> float:
        """Laplace's rule of succession, lowered for each miss since the last hit."""
        return (1 + self.hits) / (2 + self.tries) * 0.85 ** min(self.recent_misses, 1000)


class Family:
    """Its memory is bounded, so that the thousandth choice is as quick as the fiftieth."""

    def __init__(self, learner: str) -> None:
        self.learner = learner
        self.waiting: dict[Program, Candidate] = {}
        self.running: dict[Program, Candidate] = {}
        self.leaders: list[tuple[float, Candidate]] = []
        """The best so far, each after the logarithm of its loss."""
        self.record = Record()
        self.failures = 0
        """Before its first result."""
        self.weight = 0.0
        """Its share of the blend."""
        self._latest: deque[tuple[float, Candidate]] = deque(maxlen=REMEMBERED)
        self._overruns: deque[float] = deque(maxlen=REMEMBERED)
        self._overrun = 1.0
        self._most_merit = 0.0
        """Merit counts only against this, for the grammar may leave no way round a step."""

    @property
    def least(self) -> float:
        return self.leaders[0][0] if self.leaders else inf

    def admit(self, candidate: Candidate) -> None:
        self.waiting[candidate.program] = candidate
        self._most_merit = max(self._most_merit, candidate.merit)

    def cost(self, candidate: Candidate) -> float:
        """The estimate, corrected by how far those of the family's trials were off."""
        return candidate.seconds * self._overrun

    def learn(self, candidate: Candidate, loss: float, cost: float | None) -> None:
        self._latest.append((loss, candidate))
        if loss < inf:
            ranked = sorted([*self.leaders, (loss, candidate)], key=lambda pair: pair[0])
            self.leaders = ranked[:REMEMBERED]
        if cost and candidate.seconds:
            self._overruns.append(cost / candidate.seconds)
            self._overrun = median(self._overruns)

    def offer(self, top: float, affordable: float, toll: float) -> tuple[float, Candidate] | None:
        """The most promising candidate, and its gain a second. The least promising are dropped.

        Cost has less say within a family, where the cheaper program is mostly the worse one.
        """
        if not self.waiting:
            return None
        candidates = list(self.waiting.values())
        # The crowd's word counts for less as the family's own record grows.
        trust = 1 / (1 + self.record.tries / 3)
        beliefs = [each.merit / self._most_merit * each.odds**trust for each in candidates]
        values = self._gains(candidates, top) * beliefs
        ranked = [(values[i], candidates[i]) for i in np.argsort(-values, kind="stable")]
        for _, candidate in ranked[MOST_WAITING:]:
            del self.waiting[candidate.program]
        in_time = (pair for pair in ranked if self.cost(pair[1]) <= affordable)
        if not (finalists := list(islice(in_time, FINALISTS))):
            self.waiting.clear()
            return None
        value, best = max(finalists, key=lambda pair: pair[0] / (self.cost(pair[1]) + toll) ** 0.3)
        return value / (self.cost(best) + toll) / (1 + 2 * len(self.running)), best

    def _gains(self, candidates: list[Candidate], top: float) -> np.ndarray:
        """The share by which each should lower the blend's loss; 1 while none has a result."""
        if not self.leaders:
            return np.ones(len(candidates))
        gap = self.least - top
        told = [(loss, each.point) for loss, each in dict.fromkeys([*self.leaders, *self._latest])]
        running = [each.point for each in self.running.values()][-REMEMBERED:]
        # The further behind a family is, the more its settings may be to blame.
        forecast = Forecast(told, running, spread=0.05 + 0.15 * min(gap, 1))
        points = np.array([each.point for each in candidates])
        own, overall = forecast.improvements(points, [self.least, top])
        # A weak family may owe its weight to luck, and more of its trials would only add to that.
        share = (self.weight + 0.15) * exp(-5 * gap)
        return (share * own + 0.3 * overall) * self.record.rate
