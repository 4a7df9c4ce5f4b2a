"""Which recorded events each table, column and array derives from."""

from __future__ import annotations

import weakref
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import pandas as pd


class Origin(NamedTuple):
    marks: frozenset[tuple[int, Any]] = frozenset()
    """Pairs of an event and the one column that it touched, or None for all."""
    frame: Any = None
    """For a lone column, the frame that it was taken from."""

    @property
    def events(self) -> set[int]:
        return {event for event, _ in self.marks}

    def after(self, event: int) -> Origin:
        return Origin(self.marks | {(event, None)}, self.frame)


def library_of(value: Any) -> str:
    return str(type(value).__module__).partition(".")[0]


@lru_cache(maxsize=None)
def _holds_data(kind: Any) -> bool:
    is_container = kind.__name__ in {"ndarray", "matrix", "Bunch", "DMatrix", "Dataset", "Pool"}
    return is_container or str(kind.__module__).startswith(("pandas", "scipy.sparse"))


def is_data(value: Any) -> bool:
    kind: Any = type(value)
    return _holds_data(kind)


def columns_of(value: Any) -> set[Any]:
    if isinstance(value, pd.DataFrame):
        return set(value.columns)
    return {value.name} if isinstance(value, pd.Series) else set()


class Lineage:
    """Origins by the identity of objects, which it does not keep alive."""

    def __init__(self) -> None:
        self._origins: dict[int, tuple[Any, Origin]] = {}

    def of(self, *values: Any) -> Origin:
        """The joint origin of values, and of those in short lists and dictionaries."""
        origins = [self._get(value) for value in _flatten(values)]
        frames = [origin.frame for origin in origins if origin.frame is not None]
        marks = frozenset().union(*(origin.marks for origin in origins))
        return Origin(marks, frames[0] if frames else None)

    def set(self, value: Any, origin: Origin) -> None:
        if isinstance(value, pd.DataFrame) and value.shape[1] > 1:
            origin = Origin(origin.marks)
        try:
            if is_data(value):
                self._origins[id(value)] = (weakref.ref(value), origin)
            elif isinstance(value, list) and origin.marks:
                self._origins[id(value)] = (lambda: value, origin)
        except TypeError:
            pass  # It cannot be weakly referenced, as timestamps cannot.

    def select(self, part: Any, source: Any, columns: Iterable[Any]) -> None:
        """`part` is cut from `source`, so what touched only its other `columns` is forgotten."""
        origin = self._get(source)
        if isinstance(source, pd.DataFrame) and isinstance(part, (pd.DataFrame, pd.Series)):
            gone = set(columns) - columns_of(part)
            origin = Origin(frozenset(m for m in origin.marks if m[1] not in gone), source)
        self.set(part, origin)

    def store(self, target: Any, key: Any, origin: Origin) -> None:
        """Something of that origin was written to `target[key]`."""
        key = key[-1] if isinstance(key, tuple) and key else key
        column = key if isinstance(key, str) else None
        old = self._get(target)
        self.set(target, Origin(old.marks | {(e, column) for e in origin.events}, old.frame))

    def _get(self, value: Any) -> Origin:
        reference, origin = self._origins.get(id(value), (None, Origin()))
        return origin if reference is not None and reference() is value else Origin()


def _flatten(values: Iterable[Any]) -> list[Any]:
    flat = []
    for value in values:
        flat.append(value)
        if isinstance(value, (list, tuple, dict)) and len(value) <= 100:
            flat.extend(value.values() if isinstance(value, dict) else value)
    return flat
