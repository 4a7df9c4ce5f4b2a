"""The best-first part of the default search."""

from math import inf
from random import Random

from crowdlearn.program.catalogue import BY_PATH
from crowdlearn.program.tree import Program, Value
from crowdlearn.search.grammar.moves import cover, mutate, neighbours
from crowdlearn.search.grammar.rules import Derivation, Grammar
from crowdlearn.search.strategies._family import Candidate, Family, Record
from crowdlearn.search.strategies._forecast import Map
from crowdlearn.search.strategies._prior import Prior, merit, steps, view_of
from crowdlearn.search.strategies.base import Context, log_of
from crowdlearn.search.trial import Trial

DRAWS = 5
"""The changed copies of one leader that join the candidates at each proposal."""
NEIGHBOURS = 20
"""Those that join when a trial becomes the best of its family."""
STRAYS = (0, 1, 2, 3, 4, 6, 8, 12, 16)
"""Each further draw may change so much more, for when all that is near has been tried."""
LARGEST_SHARE = 0.25
"""Of the budget, for one trial."""
NOVELTY = 0.002
"""The gain that is expected of a family that has not been tried."""


class Frontier:
    """Changes the leaders a little, and picks the change with the most expected gain a second."""

    def __init__(self, context: Context, grammar: Grammar) -> None:
        self.context, self.grammar = context, grammar
        self.prior, self.map, self.random = Prior(context), Map(grammar), Random(context.seed)
        # However many workers there are, one trial has only one of them.
        span = context.budget * min(1, 2 / context.workers)
        self.affordable = LARGEST_SHARE * span
        self.toll = span * min(max(40 / context.shape.rows, 0.01), 0.05)
        """Added to each cost, as each trial is one more chance for luck to pass for merit."""
        self._starters: dict[str, Candidate] = {}
        """The plainest program of each learner."""
        self._proposed: dict[Program, tuple[Family, Candidate]] = {}
        self._families: dict[tuple[Value, str], Family] = {}
        self._offers: dict[Family, tuple[float, Candidate] | None] = {}
        """Each is kept until something that it rests on changes."""
        self._members: list[tuple[float, Program]] = []
        self._newcomers, self._top = Record(), inf
        self._longest = inf
        fitting = {each: None for each in cover(grammar) if each.height <= grammar.depth}
        for derivation in sorted(fitting, key=lambda each: each.height):
            program = grammar.program(derivation)
            if (learner := steps(program)[-1]) not in self._starters:
                self._starters[learner] = self._admit(program, derivation)[1]

    def first_tries(self) -> dict[Program, Derivation]:
        """The plainest program of each learner, those with the best odds a second first."""
        ranked = sorted(self._starters.values(), key=lambda c: -c.odds / (c.seconds + self.toll))
        return {each.program: each.derivation for each in ranked}

    def open(self, program: Program, derivation: Derivation) -> None:
        family, _ = self._proposed[program] = self._admit(program, derivation)
        family.running[program] = family.waiting.pop(program)
        for other in self._families.values():  # Two derivations may name its view differently.
            if other.waiting.pop(program, None):
                self._offers.pop(other, None)

    def close(self, trial: Trial) -> None:
        family, candidate = self._proposed[trial.program]
        del family.running[trial.program]
        self._offers.pop(family, None)
        if family.leaders and trial.status == "skipped":
            # Its like have run, so it is time that was lacking.
            self.affordable = min(self.affordable, 0.8 * family.cost(candidate))
            return
        loss, is_first = log_of(trial.loss), not family.leaders
        (self._newcomers if is_first else family.record).add(trial.gain)
        family.failures += is_first and loss == inf
        if loss < family.least:
            around = neighbours(self.grammar, candidate.derivation)
            self._consider(self.random.sample(around, min(len(around), NEIGHBOURS)))
        family.learn(candidate, loss, trial.cost if trial.status == "ok" else None)
        members = [pair for pair in trial.blend if pair[1] in self._proposed] or self._members
        if loss < self._top or members != self._members:
            self._top = min(loss, self._top)
            self._weigh(members)

    def best(self, longest: float = inf) -> Candidate | None:
        """The most promising program that is new and that there is time for."""
        if (longest := min(longest, self.affordable)) != self._longest:
            self._longest = longest
            self._offers.clear()
        for stray in STRAYS:
            self._draw(stray)
            for family in self._families.values():
                if family not in self._offers:
                    self._offers[family] = family.offer(self._top, longest, self.toll)
            offers = [(offer, family) for family, offer in self._offers.items() if offer]
            if offers:
                (_, best), _ = max(offers, key=lambda each: each[0][0] * self._promise(each[1]))
                return best
        return None

    def _weigh(self, members: list[tuple[float, Program]]) -> None:
        self._members = members
        self._offers.clear()
        for family in self._families.values():
            family.weight = 0.0
        for weight, program in members:
            self._proposed[program][0].weight += weight

    def _draw(self, stray: int) -> None:
        parents = [(weight, self._proposed[program][1]) for weight, program in self._members]
        for family in self._families.values():
            parents += [(0.15 / (1 + 5 * (loss - self._top)), c) for loss, c in family.leaders[:1]]
            if not self._members:
                parents += [(0.05, each) for each in list(family.running.values())[:1]]
        weights, choices = zip(*parents or [(1, c) for c in self._starters.values()], strict=True)
        (parent,) = self.random.choices(choices, weights)
        # The more parameters a program has, the more must change to make a difference.
        most_changes = stray + max(2, self.grammar.parameters(parent.derivation) * 2 // 3)
        copies = [parent.derivation] * DRAWS
        for place in range(DRAWS):
            for _ in range(self.random.randint(1, most_changes)):
                copies[place] = mutate(self.grammar, copies[place], self.random)
        self._consider(copies)

    def _consider(self, derivations: list[Derivation]) -> None:
        for derivation in derivations:
            if (program := self.grammar.program(derivation)) not in self._proposed:
                self._admit(program, derivation)

    def _admit(self, program: Program, derivation: Derivation) -> tuple[Family, Candidate]:
        """Put a program among those that wait in its family."""
        paths = steps(program)
        key = view_of(program), paths[-1]
        family = self._families.get(key) or self._families.setdefault(key, Family(paths[-1]))
        if not (candidate := family.waiting.get(program)):
            facts = self.map.point(derivation), self.prior.odds(paths), merit(paths)
            candidate = Candidate(program, derivation, *facts, self.context.estimate)
            family.admit(candidate)
        self._offers.pop(family, None)
        return family, candidate

    def _promise(self, family: Family) -> float:
        """For a family with no result yet, the gain to expect of any of its programs.

        It is much for a new view of a member's learner, little for one that the catalogue lacks.
        """
        if family.leaders:
            return 1.0
        kin = [f for f in self._families.values() if f.learner == family.learner and f.leaders]
        promise = 0.4 if family.learner in BY_PATH and not kin else 0.05
        promise += 2 * sum(each.weight for each in kin)
        return NOVELTY * promise * self._newcomers.rate * 0.05**family.failures
