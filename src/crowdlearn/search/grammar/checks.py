"""Mistakes that show only once all rules are read, and the rules that suit a task."""

from collections.abc import Iterator

from crowdlearn.crowd.components import Kind
from crowdlearn.errors import InputError
from crowdlearn.program.tree import PASSTHROUGH, Call, Sequence, Union, Value, walk
from crowdlearn.search.grammar.components import check_value, kind_of, transforms
from crowdlearn.search.grammar.parse import Mistake
from crowdlearn.search.grammar.rules import DEFAULT, START, Rules, Symbol, shallowest

MOST_PARTS = 300


def check(rules: Rules) -> None:
    """Raise the first mistake, so that every derivation is a program that ends in a learner."""
    if START not in rules:
        raise Mistake(1, f"There is no rule {START}. Add one that says what a program is.")
    _check_endings(rules)
    for line, last in _meanings(rules, Symbol(START), 1, follow_last=True):
        if not isinstance(last, Call) or kind_of(last.path) == "transform":
            raise Mistake(line, "A program can end here. End it with a classifier or regressor.")
    for productions in rules.values():
        for production in productions:
            for node in walk(production.template):
                _check_parts(rules, node, production.line)


def _check_endings(rules: Rules) -> None:
    smallest = shallowest(rules)
    endless = [symbol for symbol in rules if symbol not in smallest]
    if endless:
        # Follow the endless symbols until one comes round again: the others only wait for it.
        trail = [endless[0]]
        while trail[-1] not in trail[:-1]:
            trail.append(next(h for h in rules[trail[-1]][0].holes if h not in smallest))
        problem = f"The rule {trail[-1]} never ends. Add a choice that does not lead back to it."
        raise Mistake(rules[trail[-1]][0].line, problem)
    parts: dict[str, int] = {}
    for symbol, derivation in smallest.items():
        parts[symbol] = 1 + sum(parts[child.symbol] for child in derivation.children)
    for productions in rules.values():
        for production in productions:
            if sum(parts[hole] for hole in production.holes) > MOST_PARTS:
                problem = f"This takes over {MOST_PARTS} symbols to spell out. Make it shorter."
                raise Mistake(production.line, problem)


def _check_parts(rules: Rules, node: Value, line: int) -> None:
    if isinstance(node, Sequence | Union):
        for step in node.steps if isinstance(node, Sequence) else node.branches:
            for _, meaning in _meanings(rules, step, line):
                if not isinstance(meaning, Call | Sequence | Union):
                    raise Mistake(line, "A step here can be a plain value. Steps are components.")
    if isinstance(node, Call):
        _check_values(rules, node, line)
        tuples = [t for _, value in node.params for _, t in _meanings(rules, value, line)]
        for items in (each for each in tuples if isinstance(each, tuple)):
            if any(m == DEFAULT for item in items for _, m in _meanings(rules, item, line)):
                raise Mistake(line, "`default` stands for a whole parameter. Write the value out.")


def _check_values(rules: Rules, node: Call, line: int) -> None:
    for name, choices in node.params:
        for own_line, value in _meanings(rules, choices, line):
            if isinstance(value, int | float | str | None):
                try:
                    check_value(node.path, name, value)
                except InputError as error:
                    raise Mistake(own_line, error) from None


def unused(rules: Rules) -> list[str]:
    """The named rules that no program passes through."""
    used = [START]
    for symbol in used:
        used += dict.fromkeys(h for p in rules[symbol] for h in p.holes if h not in used)
    return [symbol for symbol in rules if symbol not in used and "." not in symbol]


def _meanings(
    rules: Rules, value: Value, line: int, follow_last: bool = False
) -> Iterator[tuple[int, Value]]:
    """What a value can stand for once symbols are looked up, and on which line."""
    waiting, seen = [(line, value)], set()
    while waiting:
        line, value = waiting.pop()
        if isinstance(value, Symbol):
            if value not in seen:
                seen.add(value)
                waiting += [(p.line, p.template) for p in reversed(rules[value.name])]
        elif follow_last and isinstance(value, Sequence) and value != PASSTHROUGH:
            waiting.append((line, value.steps[-1]))
        else:
            yield line, value


def without(rules: Rules, kind: Kind) -> Rules:
    """The rules less each step of this kind, and less all that cannot do without one."""
    kept = {
        symbol: tuple(p for p in productions if kind not in map(kind_of, _steps(p.template)))
        for symbol, productions in rules.items()
    }
    alive = shallowest(kept)
    return {
        symbol: tuple(p for p in productions if all(hole in alive for hole in p.holes))
        for symbol, productions in kept.items()
        if symbol in alive
    }


def to_stack(rules: Rules) -> frozenset[str]:
    """The components among the rules' steps that predict, but do not transform."""
    paths = {path for each in rules.values() for p in each for path in _steps(p.template)}
    return frozenset(path for path in paths if not transforms(path))


def _steps(template: Value) -> list[str]:
    match template:
        case Call(path=path):
            return [path]
        case Sequence(steps=parts) | Union(branches=parts):
            return [path for part in parts for path in _steps(part)]
    return []
