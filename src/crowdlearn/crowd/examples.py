"""What is kept of a program: its pipelines, with a summary of the input of each step."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from crowdlearn.crowd.components import as_call
from crowdlearn.program.tree import Program, chain, from_json

MOST_PROGRAMS_A_TABLE = 10
"""A table with more programs than this counts for no more."""


@dataclass(frozen=True)
class Step:
    path: str
    params: dict[str, Any]
    summary: dict[str, float]


@dataclass(frozen=True)
class Slice:
    """One learner, after the transforms that its input went through."""

    steps: tuple[Step, ...]
    metrics: tuple[str, ...]
    """The functions that scored its predictions."""

    @property
    def program(self) -> Program:
        return chain(*(as_call(step.path, step.params) for step in self.steps))

    @property
    def paths(self) -> tuple[str, ...]:
        return tuple(step.path for step in self.steps)


@dataclass(frozen=True)
class Example:
    """One script or notebook."""

    digest: str
    """Of its code, so that merging counts it once."""
    credit: str
    table: str
    slices: tuple[Slice, ...]

    @classmethod
    def from_dict(cls, entry: dict[str, Any]) -> Self:
        slices = tuple(
            Slice(tuple(map(_step, piece["steps"])), tuple(map(str, piece["metrics"])))
            for piece in entry["slices"]
        )
        return cls(str(entry["digest"]), str(entry["credit"]), str(entry["table"]), slices)


def _step(entry: dict[str, Any]) -> Step:
    params = {name: from_json(value) for name, value in entry["params"].items()}
    return Step(entry["path"], params, {name: float(v) for name, v in entry["summary"].items()})


def weights_of(examples: Sequence[Example]) -> list[float]:
    """How much each counts, so that no popular table drowns out the others."""
    counts = Counter(example.table for example in examples)
    return [min(1, MOST_PROGRAMS_A_TABLE / counts[example.table]) for example in examples]
