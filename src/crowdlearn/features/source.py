"""Turn a live `Feature`, such as one made in a notebook, into the text of its file."""

import ast
import builtins
import inspect
import linecache
import math
import symtable
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from crowdlearn.errors import InputError
from crowdlearn.features.feature import Feature
from crowdlearn.program.script import polish


def source_of(feature: Feature) -> str:
    writer = _Writer()
    definition = f"feature = {writer.expression(feature)}"
    return polish({"": "\n".join([*sorted(writer.imports), *writer.definitions, definition])})[""]


class _Writer:
    """Gives expressions for objects, and gathers the statements that those rely on."""

    def __init__(self) -> None:
        self.imports: set[str] = set()
        self.definitions: list[str] = []
        self.bound: dict[str, Any] = {}

    def expression(self, value: Any) -> str:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return f"float('{value}')"
        if value is None or type(value) in (bool, int, float, str, bytes, range):
            return repr(value)
        if type(value) in (list, tuple, set, dict):
            return self._container(value)
        if isinstance(value, np.ndarray):
            return f"{self.expression(np.array)}({self.expression(value.tolist())})"
        if hasattr(value, "get_params") and not isinstance(value, type):
            return self._constructor(value)
        if isinstance(value, FunctionType) and value.__name__ == "<lambda>":
            return self._copied(value)
        if callable(value) and hasattr(value, "__name__"):
            self.bind(value.__name__, value)
            return str(value.__name__)
        raise InputError(
            f"Cannot write the {type(value).__name__} that the feature uses as source. Use plain "
            "lists, dictionaries and numbers, or build it inside a function."
        )

    def bind(self, name: str, value: Any) -> None:
        """Make `name` mean `value` in the file."""
        if name in self.bound and self.bound[name] is not value:
            raise InputError(f"The feature uses two things called {name!r}. Rename one of them.")
        if name in self.bound or getattr(builtins, name, self) is value:
            return
        self.bound[name] = value
        own_name = getattr(value, "__name__", None)
        alias = "" if own_name == name else f" as {name}"
        if isinstance(value, ModuleType):
            self.imports.add(f"import {own_name}{alias}")
        elif module := _home(value):
            self.imports.add(f"from {module} import {own_name}{alias}")
        elif isinstance(value, FunctionType | type) and own_name == name:
            self.definitions.append(self._copied(value))
        else:
            self.definitions.append(f"{name} = {self.expression(value)}")

    def _container(self, value: Any) -> str:
        if isinstance(value, dict):
            pairs = [f"{self.expression(key)}: {self.expression(value[key])}" for key in value]
            return f"{{{', '.join(pairs)}}}"
        items = [self.expression(item) for item in value]
        if isinstance(value, set):
            return f"{{{', '.join(sorted(items))}}}" if items else "set()"
        text = ", ".join(items)
        return f"[{text}]" if isinstance(value, list) else f"({text}{',' * (len(items) == 1)})"

    def _constructor(self, estimator: Any) -> str:
        signature, arguments = inspect.signature(type(estimator)).parameters, []
        params = estimator.get_params(deep=False)
        for name in [*(name for name in signature if name in params), *params.keys() - signature]:
            default = signature[name].default if name in signature else None
            if repr(params[name]) != repr(default):
                arguments.append(f"{name}={self.expression(params[name])}")
        return f"{self.expression(type(estimator))}({', '.join(arguments)})"

    def _copied(self, value: FunctionType | type) -> str:
        """The text of a function or class, after binding the names that it takes from outside."""
        function = value if isinstance(value, FunctionType) else _a_method(value)
        node, text = _definition(function.__code__, is_class=isinstance(value, type))
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        scope = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
        for name in _outside_names(ast.unparse(node)):
            if name in scope:
                self.bind(name, scope[name])
        return text


def _home(value: Any) -> str | None:
    """The shortest module path from which an installed library exports `value`."""
    parts = (getattr(value, "__module__", None) or "__main__").split(".")
    name = getattr(value, "__name__", "")
    if not _is_installed(parts[0]):
        return None
    modules = (".".join(parts[: size + 1]) for size in range(len(parts)))
    return next((m for m in modules if getattr(sys.modules.get(m), name, None) is value), None)


def _is_installed(package: str) -> bool:
    """Whether others can import it too, unlike a notebook or a script beside it."""
    folders = Path(getattr(sys.modules.get(package), "__file__", None) or "").parts
    in_library = not {"site-packages", "dist-packages"}.isdisjoint(folders)
    is_known = package == "crowdlearn" or package in sys.stdlib_module_names
    return package != "__main__" and (in_library or is_known)


def _a_method(cls: type) -> FunctionType:
    """A notebook's classes do not know their cell, but their methods do."""
    for member in vars(cls).values():
        member = inspect.unwrap(member) if callable(member) else member
        if isinstance(member, FunctionType) and member.__module__ == cls.__module__:
            return member
    raise InputError(f"Cannot find the source of {cls.__name__}. Write the feature's file by hand.")


def _definition(code: CodeType, is_class: bool) -> tuple[ast.AST, str]:
    """The statement or lambda that `code` was compiled from."""
    lines = linecache.getlines(code.co_filename)
    # Blank out a notebook's magics, which are not Python.
    text = "".join("\n" if line.startswith(("%", "!")) else line for line in lines)
    is_lambda = code.co_name == "<lambda>"
    kind = ast.ClassDef if is_class else ast.Lambda if is_lambda else ast.FunctionDef
    places = [
        (line, column)
        for line, _, column, end in code.co_positions()
        if line is not None and column is not None and end
    ]
    holders = [
        node
        for node in ast.walk(ast.parse(text))
        if isinstance(node, kind) and all(_holds(node, place) for place in places)
    ]
    if not holders:
        raise InputError(
            f"Cannot find the source of {code.co_qualname}. Define it in a file or a notebook."
        )
    node = holders[-1]
    if isinstance(node, ast.Lambda) or node.col_offset or node.decorator_list:
        return node, ast.unparse(node)
    return node, ast.get_source_segment(text, node) or ""


def _holds(node: Any, place: tuple[int, int]) -> bool:
    return bool((node.lineno, node.col_offset) <= place <= (node.end_lineno, node.end_col_offset))


def _outside_names(text: str) -> list[str]:
    tables, names = [symtable.symtable(text, "<feature>", "exec")], set()
    for table in tables:
        tables += table.get_children()
        symbols = table.get_symbols()
        names |= {s.get_name() for s in symbols if s.is_global() and s.is_referenced()}
    return sorted(names)
