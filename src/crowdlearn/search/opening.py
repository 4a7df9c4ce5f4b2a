"""The short, diverse list of programs with which the default search opens.

`opening.json` holds a list for each kind of table, in the order that lowered the error of the
blend fastest on other tables. `python -m benchmarks opening` learns it.
"""

import json
from dataclasses import replace
from functools import cache
from itertools import filterfalse, product
from pathlib import Path
from typing import NamedTuple

from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Program, calls, chain, split_last
from crowdlearn.search.recipes import FREE, Cook, Recipe
from crowdlearn.search.rounds import is_booster, rounds_of, stopped_early
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.trial import Trial

LISTS = Path(__file__).with_suffix(".json")
LARGE = 3000
PROSE = 60
"""Characters of text in a row, above which the text probably says most."""
SLOW = 0.3
"""Of the budget. What takes longer, and cannot be stopped short, is left out."""


class Kind(NamedTuple):
    has_classes: bool
    is_large: bool
    has_prose: bool

    @property
    def name(self) -> str:
        size = "large" if self.is_large else "small"
        task = "classes" if self.has_classes else "numbers"
        return f"{size}, {task}" + ", prose" * self.has_prose


KINDS = [Kind(*facts) for facts in product((False, True), repeat=3)]


def kind_of(shape: Shape) -> Kind:
    characters = sum(length for _, length in shape.texts)
    return Kind(shape.has_classes, shape.rows >= LARGE, characters > PROSE)


def opening_list(context: Context) -> list[Program]:
    seconds, slow = _with_seconds(context), SLOW * context.budget
    programs = list(seconds)
    # The probe and one other stay, however slow, so that any --libraries leaves something to try.
    probe = next(filter(_boosts, programs))
    quickest = min(filterfalse(_boosts, programs), key=seconds.__getitem__)
    if seconds[programs[0]] > slow:
        programs.sort(key=lambda program: program != quickest)
    return [
        program
        for program in programs
        if program in (probe, quickest)
        or seconds[program] <= (context.budget if _stops_early(program) else slow)
    ]


def _with_seconds(context: Context) -> dict[Program, float]:
    """The programs that suit the table, in order, with what each should take."""
    shape, seconds = context.shape, dict[Program, float]()
    probe, *_ = recipes = _recipes(kind := kind_of(shape))
    if kind.has_prose and shape.is_only_text:
        recipes = sorted(recipes, key=lambda recipe: recipe.view not in ("words", "characters"))
    # What the probe has measured must not change the probe, or it would run again.
    cook, unprobed = Cook(context), Cook(context.unprobed)
    for recipe in recipes:
        if program := (unprobed if recipe is probe else cook).program(recipe):
            overrun = 1 if _stops_early(program) else recipe.overrun
            view = _view_seconds(program, context)
            seconds.setdefault(program, view + overrun * (context.estimate(program) - view))
    return seconds


@cache
def _recipes(kind: Kind) -> list[Recipe]:
    entries = json.loads(LISTS.read_text())["lists"][kind.name]
    return [Recipe(**entry | {"params": tuple(entry["params"].items())}) for entry in entries]


class Opening:
    """Hands out the list. Its first booster is a probe, whose cost scales the others."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._waiting = opening_list(context)
        self._given: list[Program] = []
        # With a worker for each program, waiting would cost more than a poor scale does.
        is_roomy = context.workers >= len(self._waiting)
        self._probe = None if is_roomy else next(filter(_boosts, self._waiting))

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(self) -> Program | None:
        """The next program, or None while all that are left wait for the probe."""
        for program in self._waiting:
            if self._probe in (None, program) or not _boosts(program):
                self._waiting.remove(program)
                self._given.append(program)
                return program
        return None

    def tell(self, trial: Trial) -> None:
        if trial.program != self._probe:
            return
        self._probe = None
        if trial.settled:
            view = _view_seconds(trial.program, self.context)
            spent = max(trial.cost - view, trial.cost / 2)
            effort = spent / (self.context.estimate(trial.program) - view)
            booster = calls(trial.settled)[-1]
            journey = rounds_of(booster) * booster.get("learning_rate")
            self.context = replace(self.context, effort=min(max(effort, 0.1), 3.0), journey=journey)
            self._waiting = [p for p in opening_list(self.context) if p not in self._given]


def _view_seconds(program: Program, context: Context) -> float:
    return context.estimate(chain(split_last(program)[0], FREE))


def _boosts(program: Program) -> bool:
    return is_booster(split_last(program)[1])


def _stops_early(program: Program) -> bool:
    return stopped_early(split_last(program)[1]) is not None
