"""What every strategy is given, and what it must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import asinh
from pathlib import Path

from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Program
from crowdlearn.search.trial import Trial


@dataclass(frozen=True)
class Context:
    """The table's shape and the user's choices."""

    shape: Shape
    estimate: Callable[[Program], float]
    """The seconds that a trial of a program should take. It never reads the clock."""
    seed: int = 0
    budget: float = 60.0
    """The processor seconds that the whole search has, roughly."""
    grammar: str = "default"
    """A built-in name or the path of a file."""
    depth: int | None = None
    crowds: tuple[Path, ...] = ()
    """Folders of the user's own knowledge, to add to the shipped one."""
    effort: float = 1.0
    """What boosters cost on this table, over what `estimate` says."""
    journey: float = 0.0
    """The trees that a plain booster needs on this table, times its learning rate; or 0."""
    thrift: float = 1.0
    """By how much to make programs cheaper, as the winners will be fitted on far more rows."""
    workers: int = 1
    """How many trials share the budget side by side. Under `--trials` it is 1, so runs repeat."""
    summarize: Callable[[], Mapping[str, float] | None] = lambda: None
    """Describes the table to the crowd model."""

    @property
    def unprobed(self) -> "Context":
        return replace(self, effort=1.0, journey=0.0)


def log_of(loss: float) -> float:
    """The logarithm but for a constant. It goes on below 0, where a user's scorer may take it."""
    return asinh(1e6 * loss)


class Strategy(ABC):
    """Proposes programs and is told their results. It never runs one or reads the clock.

    Programs take the tidy table, and end in a learner. One that does not is run all the same,
    and its trial holds a summary of its output. Several proposals may be open at once, and
    each is answered exactly once; a repeated one is answered from memory.
    """

    follows_grammar = False
    """Whether all that it proposes stays inside `context.grammar`."""
    most_folds: int | None = None
    """If set, its trials are validated on no more folds than this."""
    most_seconds = float("inf")
    """Under `--time`, a trial is stopped after so long, unless there is no result yet."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @abstractmethod
    def propose(self) -> Program | None:
        """The next program, or None to wait for results. With none open, None ends the search."""

    @abstractmethod
    def tell(self, trial: Trial) -> None:
        """Take the result of an earlier proposal."""
