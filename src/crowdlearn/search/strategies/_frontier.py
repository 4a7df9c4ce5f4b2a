"""The best-first part of the default search."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice
from math import exp, inf, log
from random import Random
from statistics import median

from crowdlearn.program.catalogue import BY_PATH
from crowdlearn.program.tree import Program, Value, walk
from crowdlearn.search.grammar.moves import cover, mutate
from crowdlearn.search.grammar.rules import Derivation, Grammar
from crowdlearn.search.strategies._forecast import Forecast, Map
from crowdlearn.search.strategies._prior import Prior, steps
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.trial import Trial

CANDIDATES = 40
"""Drawn afresh for each proposal, so that no node's neighbours are ever all listed."""
FINALISTS = 6
LARGEST_SHARE = 0.25
"""Of the budget, for one trial."""
TOLL = 0.01
"""Of the budget, added to each cost: every trial is one more chance for luck to pass for merit."""
NOVELTY = 0.001
"""The gain that is expected of a family that has not been tried."""
HIT = 0.0003
"""A smaller gain is taken for none."""

Candidate = tuple[Program, Derivation]


@dataclass(eq=False)
class Family:
    """The programs that share a view of the table and a learner."""

    learner: str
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
        self.families: dict[tuple[Value, str], Family] = {}
        self.members: list[tuple[float, Derivation]] = []
        self.novel_hits: list[bool] = []
        self.affordable = LARGEST_SHARE * context.budget
        self.starters: dict[str, Candidate] = {}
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
        if family.best and trial.status == "skipped":
            # Its like have run, so it is time that was lacking.
            self.affordable = min(self.affordable, 0.8 * self._cost(trial.program))
            return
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
        view = next((node for node in walk(program) if getattr(node, "name", "")), None)
        learner = steps(program)[-1]
        return self.families.setdefault((view, learner), Family(learner))

    def best(self) -> Candidate | None:
        """The most promising program that is new and that there is time for."""
        top = min((family.least for family in self.families.values()), default=inf)
        # Each draw strays further than the last, for when all that is near has been tried.
        for changes in (6, 12, 24):
            candidates, by_family = self._candidates(top, changes), defaultdict(list)
            for program, derivation in candidates.items():
                by_family[self.family(program)].append((program, derivation))
            offers = [self._offer(family, each, top) for family, each in by_family.items()]
            if found := [offer for offer in offers if offer]:
                return max(found, key=lambda offer: offer[0])[1]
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
            for _ in range(self.random.randint(1, most_changes)):
                derivation = mutate(self.grammar, derivation, self.random)
            candidates[self.grammar.program(derivation)] = derivation
        return {p: each for p, each in candidates.items() if p not in self.derivations}

    def _offer(
        self, family: Family, candidates: list[Candidate], top: float
    ) -> tuple[float, Candidate] | None:
        """A family's most promising candidate, and its gain a second.

        Cost has less say within a family, where the cheaper program is mostly the worse one.
        """
        gains = self._gains(family, [derivation for _, derivation in candidates], top)
        # The crowd's word counts for less as the family's own record grows.
        trust = 1 / (1 + len(family.forecast.losses) / 3)
        values = [
            (gain * self.prior.odds(candidate[0]) ** trust, candidate)
            for gain, candidate in zip(gains, candidates, strict=True)
        ]
        values.sort(key=lambda pair: -pair[0])
        priced = ((value, self._cost(each[0]), each) for value, each in values)
        finalists = list(islice((each for each in priced if each[1] <= self.affordable), FINALISTS))
        if not finalists:
            return None
        toll = TOLL * self.context.budget
        value, cost, candidate = max(finalists, key=lambda f: f[0] / (f[1] + toll) ** 0.3)
        return value / (cost + toll) / (1 + 2 * family.running), candidate

    def _gains(self, family: Family, derivations: list[Derivation], top: float) -> list[float]:
        """The share by which each is expected to lower the loss of the blend."""
        if not family.best:
            return [self._novelty(family)] * len(derivations)
        points, gap = [self.map.point(each) for each in derivations], family.least - top
        # The further behind a family is, the more its settings may be to blame.
        spread = 0.025 + 0.4 * min(gap, 1)
        own, overall = family.forecast.improvements(points, spread, [family.least, top])
        share = family.weight + 0.15 * exp(-5 * gap)
        return list((share * own + 0.3 * overall) * _rate(family.hits))

    def _novelty(self, family: Family) -> float:
        """Much for a new view of a member's learner, little for one that the catalogue lacks."""
        kin = [
            each for each in self.families.values() if each.best and each.learner == family.learner
        ]
        promise = 0.4 if family.learner in BY_PATH and not kin else 0.05
        promise += 2 * sum(each.weight for each in kin)
        return NOVELTY * promise * _rate(self.novel_hits) * 0.05 ** len(family.forecast.losses)

    def _cost(self, program: Program) -> float:
        return self.context.estimate(program) * median(self.family(program).overruns or [1])


def _rate(hits: list[bool]) -> float:
    """Laplace's rule of succession, lowered for each miss since the last hit."""
    misses = [*reversed(hits), True].index(True)
    return (1 + sum(hits)) / (2 + len(hits)) * 0.85**misses
