"""Read a grammar file. Its rules are spelled like Python, but nothing in them is ever run."""

import ast
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import isfinite
from typing import Any

from crowdlearn.errors import InputError, unknown
from crowdlearn.program.tree import PASSTHROUGH, Call, Ref, Sequence, Union
from crowdlearn.search.grammar.components import SCORES, check_parameters, find_component
from crowdlearn.search.grammar.rules import DEFAULT, Production, Rules, Symbol

MOST_BRACKETS = 20
JOINS = {"sequence": Sequence, "parallel": Union}
WORDS = {"passthrough": PASSTHROUGH, "default": DEFAULT} | {
    name: Ref(f"sklearn.feature_selection.{name}") for name in SCORES
}
HEAD = re.compile(r"([A-Za-z]\w*)\s*=\s*\|?(.*)", re.ASCII)


class Mistake(InputError):
    """Something wrong on one line of a grammar."""

    def __init__(self, line: int, message: object) -> None:
        super().__init__(f"line {line}: {message}")


def parse(text: str) -> Rules:
    """The rules of a file, with those that choices inside brackets amount to."""
    bodies = dict(_split(text))
    rules: dict[str, tuple[Production, ...]] = dict.fromkeys(bodies, ())
    for name, (line, body) in bodies.items():
        reader = _Reader(rules, name, line)
        rules[name] = reader.productions(_expression(line, body))
    return rules


def _split(text: str) -> Iterator[tuple[str, tuple[int, str]]]:
    """Each rule's name, first line and right-hand side."""
    found: dict[str, tuple[int, list[str]]] = {}
    body: list[str] | None = None
    for number, line in enumerate(text.split("\n"), 1):
        if head := HEAD.match(line):
            name, body = head[1], [head[2]]
            if name in found or name in WORDS or name in JOINS:
                raise Mistake(number, f"The name {name!r} is taken. Join alternatives with |.")
            found[name] = (number, body)
        elif body is not None and not line[:1].isalnum():
            body.append(line)
        elif line.partition("#")[0].strip():
            raise Mistake(number, "Start a rule with `NAME =`, and indent its further lines.")
    return ((name, (number, "\n".join(lines))) for name, (number, lines) in found.items())


def _expression(line: int, body: str) -> ast.expr:
    body = re.sub(r"\A(\s*)\|", r"\1", body)
    try:
        with warnings.catch_warnings(action="ignore"):
            expression = ast.parse(f"({body}\n)", mode="eval").body
    except SyntaxError as error:
        offset = min((error.lineno or 1) - 1, body.rstrip().count("\n"))
        problem = "This cannot be read. Check its brackets and commas, and the | between choices."
        raise Mistake(line + offset, problem) from None
    except (ValueError, RecursionError, MemoryError):
        raise Mistake(line, "This rule is too long, or is not plain text. Split it.") from None
    if isinstance(expression, ast.Tuple) and not expression.elts and "(" not in body:
        raise Mistake(line, "This rule is empty. Give it at least one choice.")
    return expression


def _is_choice(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr)


@dataclass
class _Reader:
    """Turns the expression of one rule into productions."""

    rules: dict[str, tuple[Production, ...]]
    name: str
    first_line: int
    inner: list[str] = field(default_factory=list)

    def productions(self, node: Any, level: int = 0) -> tuple[Production, ...]:
        choices = []
        while _is_choice(node):
            choices.append(node.right)
            node = node.left
        nodes = [node, *reversed(choices)]
        return tuple(Production(self.value(each, level), self.line(each)) for each in nodes)

    def line(self, node: ast.expr) -> int:
        return self.first_line + node.lineno - 1

    def value(self, node: ast.expr, level: int) -> Any:
        if level > MOST_BRACKETS:
            raise Mistake(self.line(node), f"Over {MOST_BRACKETS} brackets deep. Name a part.")
        match node:
            case ast.BinOp() if _is_choice(node):
                name = f"{self.name}.{len(self.inner) + 1}"
                self.inner.append(name)
                self.rules[name] = self.productions(node, level + 1)
                return Symbol(name)
            case ast.Name(id=name):
                return self.word(name, self.line(node))
            case ast.Tuple(elts=items) | ast.List(elts=items):
                return tuple(self.value(item, level + 1) for item in items)
            case ast.Call(func=ast.Name(id=name), args=[_, *_], keywords=[]) if name in JOINS:
                return JOINS[name](tuple(self.value(step, level + 1) for step in node.args))
            case ast.Call():
                return self.component(node, level)
            case ast.Constant(value=None | str() | int() as value):
                return value
            case ast.Constant(value=float() as value) if isfinite(value):
                return value
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float()) as size):
                return -self.value(size, level)
        raise Mistake(
            self.line(node), "Only symbols, components, numbers, strings and tuples can stand here."
        )

    def word(self, name: str, line: int) -> Any:
        if name in WORDS:
            return WORDS[name]
        if name in self.rules:
            return Symbol(name)
        hint = "" if name.isupper() else f" A component needs brackets, as in {name}()."
        symbols = [symbol for symbol in self.rules if "." not in symbol]
        raise Mistake(line, f"{unknown('symbol', name, symbols)}{hint}")

    def component(self, node: ast.Call, level: int) -> Call:
        name = _dotted_name(node.func)
        if name in JOINS:
            raise Mistake(self.line(node), f"List the steps, as in {name}(FIRST, SECOND).")
        params = {each.arg or "**": each.value for each in node.keywords}
        try:
            path = find_component(name)
            if node.args or len(params) < len(node.keywords):
                raise InputError(f"Give each parameter of {name} once, as name=value.")
            check_parameters(path, params)
        except InputError as error:
            raise Mistake(self.line(node), error) from None
        return Call(path, tuple((key, self.value(each, level + 1)) for key, each in params.items()))


def _dotted_name(node: ast.expr) -> str:
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return ".".join([getattr(node, "id", "?"), *reversed(parts)])
