"""What is believed of a program before it runs."""

from functools import cache
from itertools import pairwise
from math import exp, log
from sys import float_info

from crowdlearn.crowd.components import Kind
from crowdlearn.crowd.knowledge import load_knowledge
from crowdlearn.program.catalogue import is_tree
from crowdlearn.program.tree import Call, Program, Sequence, Union
from crowdlearn.search.steering import STACKED
from crowdlearn.search.strategies.base import Context

RAREST = 0.1
"""The odds of a component that nobody used."""
FURTHER_STEP = 0.4
"""The merit that a program keeps for each step past its first two."""
IDLE_STEP = 0.02
"""And for a step that is repeated, or a scaler that a tree or another scaler follows."""


class Prior:
    """How readily people would have written a program for a table like this one."""

    def __init__(self, context: Context) -> None:
        self._learner: Kind = "classifier" if context.shape.has_classes else "regressor"
        knowledge, summary = load_knowledge(context.crowds), context.summarize()
        self._next = cache(lambda kind, before: knowledge.next_components(kind, before, summary))

    def odds(self, paths: tuple[str, ...]) -> float:
        """Each step's probability over that of a blind pick, as a geometric mean."""
        total = 0.0
        for place, path in enumerate(paths):
            kind = self._learner if place == len(paths) - 1 else "transform"
            if chances := self._next(kind, paths[:place][-2:]):
                total += log(RAREST + chances.get(path, 0.0) * len(chances))
        return exp(total / len(paths))


def merit(paths: tuple[str, ...]) -> float:
    """Less for each step, and far less for one that is undone or changes nothing."""
    idle = sum(
        first == second
        or (first.endswith("Scaler") and (second.endswith("Scaler") or is_tree(second)))
        for first, second in pairwise(paths)
    )
    return max(FURTHER_STEP ** max(len(paths) - 2, 0) * IDLE_STEP**idle, float_info.min)


def steps(program: Program) -> tuple[str, ...]:
    """The import paths of the components in order. Views of the table are left out."""
    match program:
        case Call():
            inner = program.get("estimator" if program.path == STACKED else "regressor")
            return steps(inner) if inner else (program.path,)
        case Sequence(steps=parts, name="") | Union(branches=parts):
            return tuple(path for part in parts for path in steps(part))
    return ()


def view_of(program: Program) -> Program | None:
    """The first view of the table in a program."""
    match program:
        case _ if program.name:
            return program
        case Sequence(steps=(first, *_)) | Union(branches=(first, *_)):
            return view_of(first)
    return None
