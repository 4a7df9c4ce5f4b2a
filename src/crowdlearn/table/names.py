"""Column names as people type them."""

import re
from collections.abc import Iterable

from crowdlearn.errors import InputError, listed, unknown


def folded(name: str) -> str:
    """A name without its letter case, spaces and underscores."""
    return "".join(name.casefold().replace("_", " ").split())


def words_of(name: str) -> list[str]:
    """The words of snake_case, camelCase and spaced names, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def matches(name: str, columns: Iterable[str]) -> list[str]:
    """The column of that exact name, or else those that differ only in case and spacing."""
    columns = list(columns)
    if name in columns:
        return [name]
    return [column for column in columns if folded(column) == folded(name)]


def resolve(name: str, columns: Iterable[str]) -> str:
    """The one column that the user means by `name`."""
    columns = list(columns)
    found = matches(str(name), columns)
    if not found:
        raise unknown("column", str(name), columns)
    if len(found) > 1:
        raise InputError(f"The name {name!r} fits columns {listed(found)}. Type one exactly.")
    return found[0]


def unique_names(names: Iterable[object]) -> list[str]:
    """Names as strings, with repeats numbered as pandas numbers them in a CSV file."""
    typed = [str(name) for name in names]
    taken, unique = set(typed), dict[str, None]()
    for name in typed:
        candidate, repeat = name, 0
        while candidate in unique or (repeat and candidate in taken):
            repeat += 1
            candidate = f"{name}.{repeat}"
        unique[candidate] = None
    return list(unique)
