"""Raw cells as features see them: numbers as floats, dates as dates, the rest as text."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import unknown
from crowdlearn.features.config import Config
from crowdlearn.table import tidy
from crowdlearn.table.missing import missing_pairs, without_missing
from crowdlearn.table.roles import Column


def type_of(column: Column) -> str:
    """One of "text", "date" with its spelling, or "number" with any "units" and "commas"."""
    if {"dates", "times"}.intersection(column.fields):
        return f"date {column.date_spelling}"
    if "numbers" not in column.fields:
        return "text"
    details = {"units": " units", "decimal_commas": " commas"}
    return "number" + "".join(details[name] for name in details if name in column.fields)


def typed(raw: pd.DataFrame, names: Iterable[str], config: Config) -> pd.DataFrame:
    """The named columns in their configured types, whatever types they arrive in."""
    names = list(names)
    for name in names:
        if name not in raw:
            raise unknown("column", name, raw.columns)
    pairs = missing_pairs(config.missing, [*config.columns, *config.barred])
    raw = without_missing(raw[names], [pair for pair in pairs if pair[0] in ("", *names)])
    raw = raw.reset_index(drop=True)
    return pd.DataFrame({name: _read(raw[name], config.columns[name]) for name in names}, raw.index)


def _read(cells: pd.Series, column_type: str) -> pd.Series:
    kind, _, details = column_type.partition(" ")
    if kind == "date":
        return tidy.as_date(cells, details or "ISO8601").dt.tz_localize(None)
    if kind == "text":
        text = tidy.as_category(cells)
        return text.where(text != "")
    if kind != "number":
        raise unknown("column type", kind, ["number", "date", "text"])
    if cells.dtype.kind not in "iuf":
        cells = tidy.with_decimal_point(cells) if "commas" in details else cells
        cells = tidy.as_number(tidy.without_units(cells) if "units" in details else cells)
    numbers = cells.astype(float)
    return numbers.where(np.isfinite(numbers))


class TargetCoder:
    """Spell a target as features get it: floats, or codes for the classes seen here."""

    def __init__(self, y: Any, task: str) -> None:
        self.classes = None if task == "regression" else pd.Index(np.unique(self._labels(y)))

    def encode(self, y: Any) -> np.ndarray:
        """Codes are integers, unless some labels are unknown and become NaN."""
        if self.classes is None:
            return np.asarray(y, dtype=float).ravel()
        codes = self.classes.get_indexer(self._labels(y))
        return codes if (codes >= 0).all() else np.where(codes < 0, np.nan, codes)

    @staticmethod
    def _labels(y: Any) -> pd.Series:
        return tidy.as_category(pd.Series(np.ravel(y)))
