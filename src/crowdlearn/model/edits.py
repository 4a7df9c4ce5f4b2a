"""The two functions of `pipeline.py` that belong to a file, and not to the program."""

import ast

from crowdlearn.program.inlining import excerpt, names_in
from crowdlearn.program.script import polish
from crowdlearn.table import tidy

READERS = ("read_table", "split_target")


def readers_in(source: str) -> dict[str, str]:
    return {node.name: ast.unparse(node) for node in _readers(source)}


def with_readers(source: str, readers: dict[str, str]) -> str:
    """The source with these functions in place of its own, and with any helper that they add."""
    lines = source.split("\n")
    for node in reversed(_readers(source)):
        new = readers[node.name]
        if readers_in(new)[node.name] != ast.unparse(node):
            code = "\n".join([new, *_lacking(new, source)])
            lines[node.lineno - 1 : node.end_lineno] = [polish({"": code})[""].rstrip("\n")]
    return "\n".join(lines)


def _readers(source: str) -> list[ast.FunctionDef]:
    functions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    return [node for node in functions if node.name in READERS]


def _lacking(function: str, source: str) -> list[str]:
    """The definitions from the tidy module that a function calls and the source does not have."""
    helpers = excerpt(tidy.__name__, frozenset(names_in(function) & set(vars(tidy))), frozenset())
    defined = _defined(source)
    return [text for text in helpers.definitions if not _defined(text) <= defined]


def _defined(source: str) -> set[str]:
    nodes = ast.parse(source).body
    assigned = [ast.unparse(n.targets[0]) for n in nodes if isinstance(n, ast.Assign)]
    return {*assigned, *(node.name for node in nodes if isinstance(node, ast.FunctionDef))}
