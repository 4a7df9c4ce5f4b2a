"""A pipeline as an immutable, hashable tree that serialises to JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias


@dataclass(frozen=True)
class _Node:
    """Remembers its hash, as a search looks programs up all the time."""

    @cached_property
    def _hash(self) -> int:
        return hash(tuple(getattr(self, part.name) for part in fields(self) if part.compare))

    def __hash__(self) -> int:
        return self._hash

    def __getstate__(self) -> dict[str, Any]:
        """Without the hash, which differs from process to process."""
        return {name: value for name, value in vars(self).items() if name != "_hash"}


@dataclass(frozen=True)
class Ref:
    """A function or type that is passed, not called, such as `numpy.log1p`."""

    path: str


@dataclass(frozen=True)
class Constant:
    """A name that is defined at the top of the printed file, such as the list `CATEGORIES`."""

    name: str


@dataclass(frozen=True)
class Call(_Node):
    """One component: the import path of its class, and its keyword arguments."""

    path: str
    params: tuple[tuple[str, Value], ...] = ()
    # Nodes that have a name are printed as functions. Names do not make programs differ.
    name: str = field(default="", compare=False)
    __hash__ = _Node.__hash__

    def __post_init__(self) -> None:
        object.__setattr__(self, "params", tuple(sorted(self.params, key=lambda pair: pair[0])))

    @property
    def class_name(self) -> str:
        return self.path.rpartition(".")[2]

    def get(self, param: str, default: Any = None) -> Any:
        return dict(self.params).get(param, default)

    def set(self, **params: Value) -> Call:
        return replace(self, params=tuple((dict(self.params) | params).items()))


@dataclass(frozen=True)
class Sequence(_Node):
    """Steps that feed one another. With no steps, it passes its input through."""

    steps: tuple[Program, ...]
    name: str = field(default="", compare=False)
    __hash__ = _Node.__hash__


@dataclass(frozen=True)
class Union(_Node):
    """Branches that get the same input, and whose outputs are set side by side."""

    branches: tuple[Program, ...]
    name: str = field(default="", compare=False)
    __hash__ = _Node.__hash__


@dataclass(frozen=True)
class Columns(_Node):
    """Routes of `(program, columns)`. Columns that no route names are dropped.

    A lone `str` hands over that column in one dimension, as text vectorizers need.
    """

    routes: tuple[tuple[Program, str | Constant | tuple[str | Constant, ...]], ...]
    name: str = field(default="", compare=False)
    __hash__ = _Node.__hash__


@dataclass(frozen=True)
class Blend(_Node):
    """Members of `(weight, program)`, and the helper class that averages their predictions."""

    helper: Call
    members: tuple[tuple[float, Program], ...]
    name: str = field(default="", compare=False)
    __hash__ = _Node.__hash__


Program: TypeAlias = Call | Sequence | Union | Columns | Blend
Value: TypeAlias = "bool | int | float | str | Ref | Constant | Program | tuple[Value, ...] | None"

PASSTHROUGH = Sequence(())
_NODES = {node.__name__: node for node in (Ref, Constant, Call, Sequence, Union, Columns, Blend)}


def call(path: str, /, **params: Value) -> Call:
    return Call(path, tuple(params.items()))


def chain(*steps: Program) -> Program:
    """Join steps in order. A lone step stands for itself."""
    kept = tuple(step for step in steps if step != PASSTHROUGH)
    return kept[0] if len(kept) == 1 else Sequence(kept)


def split_last(program: Program) -> tuple[Program, Program]:
    """All that comes before the last step, and that step: a member's features and learner."""
    if not isinstance(program, Sequence) or not program.steps:
        return PASSTHROUGH, program
    before, last = split_last(program.steps[-1])
    return chain(*program.steps[:-1], before), last


def walk(value: Value) -> Iterator[Value]:
    """The value and all that it holds, parents first."""
    yield value
    if isinstance(value, tuple):
        for item in value:
            yield from walk(item)
    elif is_dataclass(value):
        for part in fields(value):
            yield from walk(getattr(value, part.name))


def calls(value: Value) -> list[Call]:
    return [node for node in walk(value) if isinstance(node, Call)]


def map_calls(value: Any, change: Callable[[Call], Program]) -> Any:
    """A copy in which every call has gone through `change`, the innermost first."""
    if isinstance(value, tuple):
        return tuple(map_calls(item, change) for item in value)
    if not isinstance(value, Program):
        return value
    parts = {part.name: map_calls(getattr(value, part.name), change) for part in fields(value)}
    node = replace(value, **parts)
    return change(node) if isinstance(node, Call) else node


def to_json(value: Value) -> Any:
    """Plain lists, dictionaries and scalars, which `from_json` turns back."""
    if isinstance(value, tuple):
        return [to_json(item) for item in value]
    if not is_dataclass(value):
        return value
    parts = {part.name: to_json(getattr(value, part.name)) for part in fields(value)}
    if isinstance(value, Call):
        parts["params"] = dict(parts["params"])
    return {"node": type(value).__name__} | {key: part for key, part in parts.items() if part != ""}


def from_json(data: Any) -> Any:
    if isinstance(data, list):
        return tuple(from_json(item) for item in data)
    if not isinstance(data, dict):
        return data
    parts = {key: part for key, part in data.items() if key != "node"}
    if "params" in parts:
        parts["params"] = [list(pair) for pair in parts["params"].items()]
    return _NODES[data["node"]](**{key: from_json(part) for key, part in parts.items()})
