"""A context-free grammar over programs, and the derivations that it allows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count
from math import prod
from random import Random
from typing import Any, NamedTuple

from crowdlearn.errors import InputError
from crowdlearn.program.tree import (
    PASSTHROUGH,
    Call,
    Constant,
    Program,
    Sequence,
    Union,
    Value,
    call,
    chain,
    walk,
)
from crowdlearn.search.steering import STACKED, stacked_from_the_table

START = "START"
DEFAULT = Constant("default")
"""As a parameter's value: leave the parameter out."""
MOST_DIGITS = 4000
MOST_RANDOM_CHOICES = 100


@dataclass(frozen=True)
class Symbol(Constant):
    """A hole in a production, to be filled by the rule of this name."""


@dataclass(frozen=True)
class Production:
    """One alternative of a rule: a program or a parameter's value, perhaps with holes."""

    template: Value
    line: int = field(default=0, compare=False)

    @cached_property
    def holes(self) -> tuple[str, ...]:
        return tuple(node.name for node in walk(self.template) if isinstance(node, Symbol))


Rules = Mapping[str, tuple[Production, ...]]


class Derivation(NamedTuple):
    """Which production a symbol took, and how each of its holes was filled."""

    symbol: str
    choice: int
    children: tuple[Derivation, ...] = ()

    @property
    def height(self) -> int:
        return 1 + max((child.height for child in self.children), default=0)


Chooser = Callable[[str, list[int]], int]
"""Given a symbol and the productions that are open to it, picks one."""


def shallowest(rules: Rules) -> dict[str, Derivation]:
    """Each symbol's first derivation of least height. Symbols that never end are absent."""
    found: dict[str, Derivation] = {}
    while True:
        level = {
            symbol: Derivation(symbol, choice, tuple(found[hole] for hole in production.holes))
            for symbol, productions in rules.items()
            if symbol not in found
            for choice, production in reversed(list(enumerate(productions)))
            if all(hole in found for hole in production.holes)
        }
        if not level:
            return found
        found |= level


@dataclass(frozen=True, eq=False)
class Grammar:
    """Rules that all end, and the greatest height that a derivation may have."""

    rules: Rules
    depth: int
    learners: frozenset[str] = frozenset()
    """The import paths that are stacked wherever a later step needs features from them."""
    prefix: Program = PASSTHROUGH
    """Goes before every program."""
    opening: tuple[Derivation, ...] = ()
    """What is known to be worth trying first."""
    own: tuple[Derivation, ...] = ()
    """One for each component that was mined from the user's own programs."""
    unscaled: tuple[Derivation, ...] = ()
    """The opening as it was before the boosters' effort was measured, where that differs."""
    steered: bool = False
    """Whether the rows have groups, times or weights, which stacking must get to see."""

    @cached_property
    def smallest(self) -> dict[str, Derivation]:
        return shallowest(self.rules)

    @cached_property
    def _least_heights(self) -> dict[str, list[int]]:
        least = {symbol: derivation.height for symbol, derivation in self.smallest.items()}
        return {
            symbol: [1 + max((least[hole] for hole in p.holes), default=0) for p in productions]
            for symbol, productions in self.rules.items()
        }

    def choices(self, symbol: str, room: int) -> list[int]:
        """The productions of a symbol that can end within `room` levels."""
        return [choice for choice, least in enumerate(self._least_heights[symbol]) if least <= room]

    def holes(self, symbol: str, choice: int) -> tuple[str, ...]:
        return self.rules[symbol][choice].holes

    def parameters(self, derivation: Derivation) -> int:
        """How many of a derivation's choices are plain values, not steps."""
        template = self.rules[derivation.symbol][derivation.choice].template
        is_plain = not isinstance(template, Program | Symbol)
        return is_plain + sum(map(self.parameters, derivation.children))

    def sizes(self) -> list[int]:
        """The number of derivations of height up to 1, 2 and so on. None of them is listed."""
        counts, sizes = dict.fromkeys(self.rules, 0), []
        for depth in range(1, self.depth + 1):
            counts = {
                symbol: sum(prod(counts[hole] for hole in p.holes) for p in productions)
                for symbol, productions in self.rules.items()
            }
            if max(counts.values()) > 10**MOST_DIGITS:
                raise InputError(
                    f"At depth {depth} the count has over {MOST_DIGITS} digits. "
                    "Ask for a smaller --depth."
                )
            sizes.append(counts[START])
        return sizes

    def __iter__(self) -> Iterator[Derivation]:
        """Every derivation, lazily, the shallow ones first."""
        for height in range(1, self.depth + 1):
            yield from (each for each in self._within(START, height) if each.height == height)

    def _within(self, symbol: str, room: int) -> Iterator[Derivation]:
        for choice in self.choices(symbol, room):
            for children in self._fillings(self.holes(symbol, choice), room - 1):
                yield Derivation(symbol, choice, children)

    def _fillings(self, holes: tuple[str, ...], room: int) -> Iterator[tuple[Derivation, ...]]:
        # itertools.product would list each of its factors first.
        if not holes:
            yield ()
            return
        for first in self._within(holes[0], room):
            for rest in self._fillings(holes[1:], room):
                yield (first, *rest)

    def grow(self, choose: Chooser, symbol: str = START, room: int | None = None) -> Derivation:
        """Derive from the last step to the first, asking `choose` wherever there is a choice."""
        asked = count(1)

        def derive(symbol: str, room: int) -> Derivation:
            choices = self.choices(symbol, room)
            # A rule that names itself many times would otherwise grow out of all bounds.
            if len(choices) > 1 and next(asked) > MOST_RANDOM_CHOICES:
                return self.smallest[symbol]
            choice = choose(symbol, choices) if len(choices) > 1 else choices[0]
            children = [derive(hole, room - 1) for hole in reversed(self.holes(symbol, choice))]
            return Derivation(symbol, choice, tuple(reversed(children)))

        return derive(symbol, self.depth if room is None else room)

    def sample(self, random: Random, symbol: str = START, room: int | None = None) -> Derivation:
        """A derivation in which each open production was as likely as any other."""
        return self.grow(lambda _, choices: random.choice(choices), symbol, room)

    def program(self, derivation: Derivation) -> Program:
        program = chain(self.prefix, self._value(derivation))
        return stacked_from_the_table(program) if self.steered else program

    def _value(self, derivation: Derivation) -> Any:
        template = self.rules[derivation.symbol][derivation.choice].template
        if isinstance(template, Program) and template.name and not derivation.children:
            return template  # A ready-made part, such as a view of the table.
        return self._fill(template, map(self._value, derivation.children))

    def _fill(self, template: Any, values: Iterator[Any]) -> Any:
        match template:
            case Symbol():
                return next(values)
            case tuple():
                return tuple(self._fill(item, values) for item in template)
            case Call(params=params):
                filled = self._fill(params, values)
                return replace(template, params=tuple(p for p in filled if p[1] != DEFAULT))
            case Sequence(steps=steps) if steps:
                *before, last = self._fill(steps, values)
                return chain(*map(self._as_features, before), last)
            case Union(branches=branches):
                return Union(tuple(map(self._as_features, self._fill(branches, values))))
        return template

    def _as_features(self, program: Program) -> Program:
        match program:
            case Call(path=path) if path in self.learners:
                return call(STACKED, estimator=program)
            case Sequence(steps=(*before, last)):
                return replace(program, steps=(*before, self._as_features(last)))
        return program
