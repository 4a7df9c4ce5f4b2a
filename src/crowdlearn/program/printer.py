"""Programs into Python source. There is no other way from a program to an estimator."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from keyword import iskeyword
from typing import Any

import numpy as np

from crowdlearn.program.inlining import excerpt, is_helper
from crowdlearn.program.naming import function_name, view_name
from crowdlearn.program.tree import (
    PASSTHROUGH,
    Blend,
    Call,
    Columns,
    Constant,
    Program,
    Ref,
    Sequence,
    Union,
    Value,
    split_last,
)

Constants = Mapping[str, Value]
LINE_WIDTH = 88
_ALIASES = {"numpy": "np", "pandas": "pd"}


class Printer:
    """Turns values into expressions, and gathers what those need to have defined."""

    def __init__(self, constants: Constants, notes: Mapping[str, str] | None = None) -> None:
        self._constants = constants
        self._notes = notes or {}
        self._imports: set[str] = set()
        self._assignments: dict[str, str] = {}
        self._names: dict[Program, str] = {}
        self._functions: list[str] = []
        self._helper_names: dict[str, set[str]] = defaultdict(set)
        self._helper_options: dict[str, set[str]] = defaultdict(set)

    def expression(self, value: Value) -> str:
        match value:
            case tuple():
                return f"({self._items(value)}{',' * (len(value) == 1)})"
            case Ref():
                return self.symbol(value.path)
            case Constant():
                return self._constant(value.name)
            case Call() | Sequence() | Union() | Columns() | Blend():
                return f"{self._function(value)}()" if value.name else self._construct(value)
            case float() if not math.isfinite(value):
                return f'float("{value}")'
            case str() if _reads_better_raw(value):
                return f'r"{value}"'
        return repr(value.item() if isinstance(value, np.generic) else value)

    def symbol(self, path: str) -> str:
        """The name that `path` goes by in the printed file."""
        module, _, name = (_checked(part) for part in path.rpartition("."))
        if is_helper(path):
            self._helper_names[module].add(name)
        elif module in _ALIASES:
            self._imports.add(f"import {module} as {_ALIASES[module]}")
            return f"{_ALIASES[module]}.{name}"
        else:
            self._imports.add(f"from {module} import {name}")
        return name

    def sections(self) -> tuple[list[str], list[str], list[str], list[str]]:
        """The imports, constants, functions and helpers behind the expressions so far."""
        excerpts = [
            excerpt(module, frozenset(names), frozenset(self._helper_options[module]))
            for module, names in sorted(self._helper_names.items(), reverse=True)
        ]
        imports = self._imports.union(*(part.imports for part in excerpts))
        constants = [
            self._assignments[name] for name in self._constants if name in self._assignments
        ]
        helpers = [definition for part in excerpts for definition in part.definitions]
        return sorted(imports), constants, self._functions, helpers

    def _construct(self, program: Program) -> str:
        match program:
            case Call():
                return self._call(program)
            case Sequence(steps=()):
                return f"{self.symbol('sklearn.preprocessing.FunctionTransformer')}()"
            case Sequence():
                return self._apply("sklearn.pipeline.make_pipeline", self._items(_steps(program)))
            case Union():
                return self._apply("sklearn.pipeline.make_union", self._items(program.branches))
            case Columns():
                return self._columns(program)
        return self._blend(program)

    def _call(self, node: Call, *leading: str) -> str:
        if is_helper(node.path):
            self._helper_options[node.path.rpartition(".")[0]].update(dict(node.params))
        arguments = [f"{_checked(key)}={self.expression(value)}" for key, value in node.params]
        return self._apply(node.path, ", ".join([*leading, *arguments]))

    def _columns(self, node: Columns) -> str:
        routes = []
        for step, columns in node.routes:
            transformer = self.expression("passthrough" if step == PASSTHROUGH else step)
            routes.append(f"({transformer}, {self._selection(columns)})")
        return self._apply("sklearn.compose.make_column_transformer", ", ".join(routes))

    def _selection(self, columns: str | Constant | tuple[str | Constant, ...]) -> str:
        if not isinstance(columns, tuple):
            return self.expression(columns)
        if len(columns) == 1 and isinstance(columns[0], Constant):
            return self.expression(columns[0])
        items = ["*" * isinstance(item, Constant) + self.expression(item) for item in columns]
        return f"[{', '.join(items)}]"

    def _blend(self, node: Blend) -> str:
        features, members = {}, []
        for weight, member in node.members:
            view, learner = split_last(member)
            function = self._function(replace(view, name=view_name(view)))
            key = repr(function.replace("_features", ""))
            features[key] = f"{key}: {function}()"
            name = self._function(replace(learner, name=learner.name or function_name(learner)))
            members.append(f"({weight!r}, {key}, {name}()),")
        return self._call(
            node.helper,
            f"features={{{', '.join(features.values())}}}",
            f"members=[{' '.join(members)}]",
        )

    def _function(self, program: Program) -> str:
        if program not in self._names:
            body = self._construct(program)
            name, copies = _checked(program.name), 1
            while name in self._names.values():
                copies += 1
                name = f"{program.name}_{copies}"
            self._names[program] = name
            note = f"    # {self._notes[name]}\n" if name in self._notes else ""
            self._functions.append(f"def {name}():\n{note}    return {body}")
        return self._names[program]

    def _constant(self, name: str) -> str:
        if name not in self._assignments:
            value = self._constants[name]
            if isinstance(value, tuple):
                self._assignments[name] = _list_constant(name, map(self.expression, value))
            else:
                self._assignments[name] = f"{_checked(name)} = {self.expression(value)}"
        return name

    def _apply(self, path: str, arguments: str) -> str:
        return f"{self.symbol(path)}({arguments})"

    def _items(self, values: Iterable[Value]) -> str:
        return ", ".join(map(self.expression, values))


def run_source(source: str, filename: str = "pipeline.py") -> dict[str, Any]:
    """The names that `source` defines. No module holds them, so they are pickled by value."""
    namespace: dict[str, Any] = {"__name__": "__pipeline__"}
    exec(compile(source, filename, "exec"), namespace)
    return namespace


def build(program: Program, constants: Constants | None = None) -> Any:
    """An unfitted estimator, made by running the program's printed source."""
    printer = Printer(constants or {})
    expression = printer.expression(program)
    definitions = [text for section in printer.sections() for text in section]
    return run_source("\n".join([*definitions, f"built = {expression}"]))["built"]


def _steps(sequence: Sequence) -> Iterator[Program]:
    """A pipeline inside a pipeline is opened up, unless it has a name of its own."""
    for step in sequence.steps:
        is_nested = isinstance(step, Sequence) and step.steps and not step.name
        yield from _steps(step) if is_nested else [step]  # type: ignore[arg-type]


def _reads_better_raw(text: str) -> bool:
    is_safe = text.isprintable() and '"' not in text and not text.endswith("\\")
    return is_safe and "\\" in text


def _checked(name: str) -> str:
    """Names come from files that users share, and must never be code."""
    if not re.fullmatch(r"\.|[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", name) or iskeyword(name):
        raise ValueError(f"{name!r} is not a Python name")
    return name


def _list_constant(name: str, expressions: Iterable[str]) -> str:
    """Fill the lines of a long list, which the formatter would give a line for each item."""
    items = [item if set(item) & {'"', "\\"} else item.replace("'", '"') for item in expressions]
    if len(one_line := f"{_checked(name)} = [{', '.join(items)}]") <= LINE_WIDTH:
        return one_line
    lines = ["   "]
    for item in items:
        if lines[-1].strip() and len(lines[-1]) + len(item) + 2 > LINE_WIDTH:
            lines.append("   ")
        lines[-1] += f" {item},"
    return "\n".join([f"{name} = [", *lines, "]  # fmt: skip"])
