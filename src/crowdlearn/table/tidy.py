"""Raw cells into numbers, categories and text. The printer copies this into `pipeline.py`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

GAPS = ["", "?", "na", "n/a", "#n/a", "nan", "null", "none"]


def as_text(column: pd.Series) -> pd.Series:
    text = column.astype("str").str.strip()
    return text.mask(text.str.lower().isin(GAPS)).fillna("")


def as_category(column: pd.Series) -> pd.Series:
    """Spell 3, 3.0 and "03" alike, as files and JSON records disagree on them."""
    return as_text(column).str.lower().str.replace(r"^0*(\d+)(\.0*)?$", r"\1", regex=True)


def as_number(column: pd.Series) -> pd.Series:
    """The first number in each cell, so that "23.4 km" is 23.4."""
    if not pd.api.types.is_numeric_dtype(column):
        column = as_text(column).str.extract(r"(-?\d*\.?\d+(?:[eE][-+]?\d+)?)")[0]
    return column.astype(float).replace([np.inf, -np.inf], np.nan).clip(-1e15, 1e15)


def date_parts(column: pd.Series, spelling: str) -> dict[str, pd.Series]:
    dates = pd.to_datetime(as_text(column), format=spelling, errors="coerce", utc=True)
    parts = {part: getattr(dates.dt, part) for part in ["month", "day", "weekday", "hour"]}
    return parts | {"days": (dates - pd.Timestamp(0, tz="UTC")) / pd.Timedelta(days=1)}


@dataclass(eq=False, repr=False)
class Tidy(TransformerMixin, BaseEstimator):
    """Read each raw column by its role. It learns nothing, so every row stands alone."""

    numbers: Sequence[str] = ()
    categories: Sequence[str] = ()
    texts: Sequence[str] = ()
    dates: Sequence[tuple[str, str]] = ()
    index: Sequence[tuple[str, str]] = ()

    def fit(self, X: Any, y: Any = None) -> Self:
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        raw = pd.DataFrame(X).rename(columns=str).reset_index(drop=True)
        tidy = {}
        if self.numbers:
            tidy |= {name: as_number(raw[name]) for name in self.numbers}
        if self.categories:
            tidy |= {name: as_category(raw[name]) for name in self.categories}
        if self.texts:
            tidy |= {name: as_text(raw[name]) for name in self.texts}
        if self.dates:
            for name, spelling in self.dates:
                parts = date_parts(raw[name], spelling)
                tidy |= {f"{name} ({part})": parts[part].astype(float) for part in parts}
        if self.index:
            # These steer the fit, and in the index no learner can take them for features.
            levels = {level: raw.get(name, np.nan) for level, name in self.index}
            return pd.DataFrame(tidy).set_index(pd.MultiIndex.from_frame(pd.DataFrame(levels)))
        return pd.DataFrame(tidy)
