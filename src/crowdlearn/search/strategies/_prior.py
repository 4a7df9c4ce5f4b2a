"""How readily people would have written a program."""

from functools import cache
from math import exp, log

from crowdlearn.crowd.components import Kind
from crowdlearn.crowd.knowledge import load_knowledge
from crowdlearn.program.tree import Call, Program, Sequence, Union
from crowdlearn.search.strategies.base import Context

RAREST = 0.1
"""The odds of a component that nobody used."""


class Prior:
    def __init__(self, context: Context) -> None:
        self._learner: Kind = "classifier" if context.shape.has_classes else "regressor"
        self._next = cache(load_knowledge(context.crowds).next_components)

    def odds(self, program: Program) -> float:
        """Each step's probability over that of a blind pick, as a geometric mean."""
        paths, total = steps(program), 0.0
        for place, path in enumerate(paths):
            kind = self._learner if place == len(paths) - 1 else "transform"
            if chances := self._next(kind, paths[:place][-2:]):
                total += log(RAREST + chances.get(path, 0.0) * len(chances))
        return exp(total / len(paths))


def steps(program: Program) -> tuple[str, ...]:
    """The import paths of the components in order. Views of the table are left out."""
    match program:
        case Call():
            inner = program.get("regressor")
            return steps(inner) if inner else (program.path,)
        case Sequence(steps=parts, name="") | Union(branches=parts):
            return tuple(path for part in parts for path in steps(part))
    return ()
