"""Copy our helpers into a printed program, without the options that it does not use."""

import ast
import inspect
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from importlib import import_module

HELPER_MODULES = ("crowdlearn.program.helpers.", "crowdlearn.table.tidy.")


@dataclass(frozen=True)
class Excerpt:
    """Top-level definitions in the order of their module, and the imports that they need."""

    imports: tuple[str, ...]
    definitions: tuple[str, ...]


def is_helper(path: str) -> bool:
    return path.startswith(HELPER_MODULES)


def names_in(source: str) -> set[str]:
    return {node.id for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name)}


@cache
def excerpt(module: str, names: frozenset[str], options: frozenset[str]) -> Excerpt:
    """The definitions of `names` and of all that they use.

    An option is a field that an `if self.<field>:` statement tests. Those that are not among
    `options` are cut, with their statements.
    """
    source = inspect.getsource(import_module(module))
    lines, statements = source.splitlines(), ast.parse(source).body
    texts = {
        name: _without_unused_options(statement, lines, options)
        for statement in statements
        if (name := _defined_name(statement))
    }
    used: set[str] = set()
    waiting = set(names)
    while waiting:
        used |= waiting
        waiting = {name for found in waiting & set(texts) for name in names_in(texts[found])} - used
    return Excerpt(
        tuple(line for statement in statements for line in _imports(statement, used)),
        tuple(text for name, text in texts.items() if name in used),
    )


def _defined_name(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return name
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def _imports(statement: ast.stmt, used: Collection[str]) -> Iterator[str]:
    if isinstance(statement, ast.Import | ast.ImportFrom):
        origin = f"from {statement.module} " if isinstance(statement, ast.ImportFrom) else ""
        for alias in statement.names:
            if (alias.asname or alias.name) in used:
                yield f"{origin}import {ast.unparse(alias)}"


def _tested_field(node: ast.AST) -> str | None:
    match node:
        case ast.If(test=ast.Attribute(value=ast.Name(id="self"), attr=field), orelse=[]):
            return field
    return None


def _without_unused_options(statement: ast.stmt, lines: list[str], options: Collection[str]) -> str:
    cut: set[int] = set()
    if isinstance(statement, ast.ClassDef):
        fields = {_defined_name(part): part for part in statement.body}
        for node in ast.walk(statement):
            field = _tested_field(node)
            if field and field in fields and field not in options:
                cut.update(_line_range(node))
        for field, part in fields.items():
            if isinstance(part, ast.AnnAssign) and part.value and field not in options:
                kept = (lines[number] for number in _line_range(statement) if number not in cut)
                if not any(f"self.{field}" in line for line in kept):
                    cut.update(_line_range(part))
    return "\n".join(lines[number] for number in _line_range(statement) if number not in cut)


def _line_range(node: ast.AST) -> range:
    """Whole lines, so that comments come along."""
    assert isinstance(node, ast.stmt)
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return range(first - 1, node.end_lineno or first)
