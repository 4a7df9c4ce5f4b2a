"""What the user asks of a run."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from math import isfinite
from pathlib import Path
from typing import Any

from crowdlearn.errors import InputError, unknown
from crowdlearn.program.catalogue import LIBRARIES
from crowdlearn.program.tree import Call
from crowdlearn.table.schema import ColumnChoices


@dataclass(frozen=True)
class Extension:
    """A team's features: a learned first step, which takes raw rows and wraps the tidy step."""

    step: Call
    needed: tuple[str, ...]
    group: str | None = None
    order_by: str | None = None
    horizon: int = 0
    paths: tuple[str, ...] = ()
    requirements: tuple[str, ...] = ()
    target: str = ""
    without: Call | None = None
    """A step that drops the features' columns again, if there are any."""
    barred: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    """The options of `crowdlearn fit`, under the same names."""

    time: float = 60.0
    trials: int | None = None
    metric: Any = None
    task: str | None = None
    positive: Any = None
    seed: int = 0
    jobs: int | None = None
    memory: float | None = None
    scheduler: str | None = None
    max_members: int = 6
    libraries: tuple[str, ...] = ()
    strategy: str = "auto"
    grammar: str = "default"
    depth: int | None = None
    crowds: tuple[Path, ...] = ()
    columns: ColumnChoices = field(default_factory=ColumnChoices)
    extension: Extension | None = None

    def __post_init__(self) -> None:
        for name in ("time", "trials", "jobs", "memory", "max_members"):
            value = getattr(self, name)
            if value is not None and not (value > 0 and isfinite(value)):
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} is {value}, and must be a number above 0.")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"--seed is {self.seed}, and must be from 0 to {2**31 - 1}.")
        for name in self.allowed_libraries:
            if not name.isidentifier() or not find_spec(name):
                raise unknown("installed library", name, LIBRARIES)

    @property
    def allowed_libraries(self) -> set[str]:
        """Empty if all are. Every program is a scikit-learn pipeline, so that one is implied."""
        names = {name.strip().lower().replace("scikit-learn", "sklearn") for name in self.libraries}
        return names | {"sklearn"} if names else set()
