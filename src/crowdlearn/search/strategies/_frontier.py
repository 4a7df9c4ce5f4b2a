"""The best-first part of the default search."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import exp, inf, log
from random import Random
from statistics import median

from crowdlearn.program.tree import Program, walk
from crowdlearn.search.grammar.moves import cover, mutate
from crowdlearn.search.grammar.rules import Derivation, Grammar
from crowdlearn.search.strategies._forecast import Forecast, Map
from crowdlearn.search.strategies._prior import Prior, steps
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.trial import Trial

CANDIDATES = 40
"""Drawn afresh for each proposal, so that no node's neighbours are ever all listed."""
LARGEST_SHARE = 0.25
"""Of the budget, for one trial."""
NOVELTY = 0.002
"""The gain that is expected of a family that has not been tried."""
HIT = 0.0003
"""A smaller gain is taken for none."""


@dataclass(eq=False)
class Family:
    """The programs that share a view of the table and a learner."""

    forecast: Forecast = field(default_factory=Forecast)
    best: tuple[float, Derivation] | None = None
    weight: float = 0.0
    """Its share of the blend."""
    hits: list[bool] = field(default_factory=list)
    overruns: list[float] = field(default_factory=list)
    """Costs over their estimates."""
    running: int = 0

    @property
    def least(self) -> float:
        return self.best[0] if self.best else inf


class Frontier:
    """Changes the leaders a little, and picks the change with the most expected gain a second."""

    def __init__(self, context: Context, grammar: Grammar) -> None:
        self.context, self.grammar = context, grammar
        self.prior, self.map, self.random = Prior(context), Map(grammar), Random(context.seed)
        self.derivations: dict[Program, Derivation] = {}
        """Of all that has been proposed."""
        self.families: dict[tuple[str, str], Family] = defaultdict(Family)
        self.members: list[tuple[float, Derivation]] = []
        self.novel_hits: list[bool] = []
        self.affordable = LARGEST_SHARE * context.budget
        self.starters: dict[str, tuple[Program, Derivation]] = {}
        """The plainest program of each learner."""
        fitting = {each: None for each in cover(grammar) if each.height <= grammar.depth}
        for derivation in sorted(fitting, key=lambda each: each.height):
            program = grammar.program(derivation)
            self.starters.setdefault(steps(program)[-1], (program, derivation))

    def open(self, program: Program, derivation: Derivation) -> None:
        self.derivations[program] = derivation
        self.family(program).running += 1

    def close(self, trial: Trial) -> None:
        family, derivation = self.family(trial.program), self.derivations[trial.program]
        estimate, loss = self.context.estimate(trial.program), log(max(trial.loss, 1e-6))
        family.running -= 1
        if family.best and trial.status in ("skipped", "timeout"):
            self.affordable = min(self.affordable, 0.9 * estimate * median(family.overruns or [1]))
        (family.hits if family.forecast.losses else self.novel_hits).append(trial.gain > HIT)
        family.forecast.points.append(self.map.point(derivation))
        family.forecast.losses.append(loss)
        if loss < family.least:
            family.best = (loss, derivation)
        if trial.status == "ok" and estimate:
            family.overruns.append(trial.cost / estimate)
        if trial.blend:
            self._weigh(trial.blend)

    def family(self, program: Program) -> Family:
        view = next((name for node in walk(program) if (name := getattr(node, "name", ""))), "")
        return self.families[view, steps(program)[-1]]

    def best(self) -> tuple[Program, Derivation] | None:
        """The most promising program that is new and that there is time for."""
        top = min((family.least for family in self.families.values()), default=inf)
        # Each draw strays further than the last, for when all that is near has been tried.
        for changes in (2, 4, 8, 16):
            candidates = self._candidates(top, changes)
            gains = self._gains(candidates, top)
            costs = {program: self._cost(program) for program in gains}
            # A trial is never free: it is one more chance for luck to pass for merit.
            toll = self.context.budget / 200
            rates = {p: gains[p] / (costs[p] + toll) for p in gains if costs[p] <= self.affordable}
            if rates:
                program = max(rates, key=rates.__getitem__)
                return program, candidates[program]
        return None

    def _weigh(self, blend: tuple[tuple[float, Program], ...]) -> None:
        self.members = [(w, self.derivations[p]) for w, p in blend if p in self.derivations]
        for family in self.families.values():
            family.weight = 0.0
        for weight, program in blend:
            self.family(program).weight += weight

    def _candidates(self, top: float, most_changes: int) -> dict[Program, Derivation]:
        leaders = [family.best for family in self.families.values() if family.best]
        parents = self.members + [(0.15 / (1 + 5 * (loss - top)), each) for loss, each in leaders]
        weights, choices = zip(
            *parents or [(1, each) for _, each in self.starters.values()], strict=True
        )
        candidates = dict(self.starters.values())
        for derivation in self.random.choices(choices, weights, k=CANDIDATES):
            for _ in range(self.random.randint(1, most_changes + 1)):
                derivation = mutate(self.grammar, derivation, self.random)
            candidates[self.grammar.program(derivation)] = derivation
        return {p: each for p, each in candidates.items() if p not in self.derivations}

    def _gains(self, candidates: dict[Program, Derivation], top: float) -> dict[Program, float]:
        """The share by which each is expected to lower the loss of the blend."""
        by_family = defaultdict(list)
        for program in candidates:
            by_family[self.family(program)].append(program)
        gains = {}
        for family, programs in by_family.items():
            tried = len(family.forecast.losses)
            if family.best:
                points = [self.map.point(candidates[program]) for program in programs]
                gap = family.least - top
                spread = 0.025 + 0.4 * min(gap, 1)
                own, overall = family.forecast.improvements(points, spread, [family.least, top])
                share = family.weight + 0.03 * exp(-5 * gap)
                expected = (share * own + 0.3 * overall) * _rate(family.hits)
            else:
                expected = [NOVELTY * _rate(self.novel_hits) * 0.05**tried] * len(programs)
            for program, gain in zip(programs, expected, strict=True):
                # The crowd's word counts for less as the family's own record grows.
                odds = self.prior.odds(program) ** (1 / (1 + tried / 3))
                gains[program] = gain * odds / (1 + 2 * family.running)
        return gains

    def _cost(self, program: Program) -> float:
        return self.context.estimate(program) * median(self.family(program).overruns or [1])


def _rate(hits: list[bool]) -> float:
    """Laplace's rule of succession."""
    return (1 + sum(hits)) / (2 + len(hits))
