"""Raw cells into numbers, categories and text.

The printer copies this into `pipeline.py`, so lines keep within 88 columns.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

GAP = r"(?i)\?|#?n/?a|<na>|-?nan|null|none"
NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
THOUSANDS = "[,'\u2019 \xa0\u202f](\\d{3})|,(\\d\\d)"


def as_number(cells: pd.Series) -> pd.Series:
    text = cells.astype("str").mask(cells.isin(["", "?", "NA", "NULL"]))
    with suppress(ValueError):  # Plain numbers are read at once.
        return text.astype("float64[pyarrow]").astype(float)
    text = text.str.strip().str.lower().replace({"true": "1", "false": "0"})
    return as_number(text.where(text.str.fullmatch(NUMBER)))


def as_category(cells: pd.Series) -> pd.Series:
    """Spell 3, 3.0 and "03" alike, as files and JSON records disagree on them."""
    codes, distinct = cells.astype("str").fillna("").factorize()
    text = pd.Series(distinct).str.strip().str.normalize("NFC")
    text = text.str.replace(r"^(-?)0*(\d+)(?:\.0*|(\.\d*?)0*)?$", r"\1\2\3", regex=True)
    text = text.mask(text.str.fullmatch("(?i)true|false"), text.str.lower())
    return text.mask(text.str.fullmatch(GAP), "").take(codes).set_axis(cells.index)


def read_cells(raw: pd.DataFrame, names: Sequence[str], read: Any) -> dict[str, Any]:
    """Read many columns as one, which is far quicker."""
    cells = read(pd.concat([raw[n].astype("str") for n in names], ignore_index=True))
    return {n: cells.array[i * len(raw) :][: len(raw)] for i, n in enumerate(names)}


def with_decimal_point(cells: pd.Series) -> pd.Series:
    """Respell 1.234,5 as 1234.5. What is a number already stays as it is."""
    text = cells.astype("str")
    spelled = text.str.contains(r",|^\D*[1-9]\d{0,2}(?:\.\d{3})+\D*$")
    spelled &= cells.map(lambda cell: isinstance(cell, str)).astype(bool)
    return text.mask(spelled, text.str.replace(".", "").str.replace(",", "."))


def without_units(cells: pd.Series) -> pd.Series:
    """The first number in each cell: "23.4 km" is 23.4 and "($1,200)" is -1200."""
    text = cells.astype("str").str.strip().str.replace("\u2212", "-")
    text = text.str.replace(THOUSANDS, r"\1\2", regex=True)
    text = text.str.replace(r"^[-(][^\d.]*|^([\d.]+)-$", r"-\1", regex=True)
    first = text.str.replace(f"(?s)^.*?({NUMBER}).*", r"\1", regex=True)
    return first.where(first.str.fullmatch(NUMBER))


def as_date(cells: pd.Series, spelling: str) -> pd.Series:
    """Dates as the training file spelled them, or else in ISO 8601."""
    text = cells.astype("str").str.strip().str.removesuffix(".0")
    text = text.mask(text.isin(["now", "today"]))  # pandas would ask the clock.
    dates = pd.to_datetime(text, format=spelling, errors="coerce", utc=True)
    iso = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    return dates.dt.as_unit("us").fillna(iso.dt.as_unit("us"))


def in_days(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp("1970", tz="UTC")).dt.total_seconds() / 86400


@dataclass(eq=False, repr=False)
class Tidy(TransformerMixin, BaseEstimator):
    """Read each raw column by its role. It learns nothing, so rows stand alone."""

    numbers: Sequence[str] = ()
    categories: Sequence[str] = ()
    texts: Sequence[str] = ()
    dates: Sequence[tuple[str, str]] = ()
    times: Sequence[tuple[str, str]] = ()
    lengths: Sequence[str] = ()
    measures: Sequence[str] = ()
    units: Sequence[str] = ()
    decimal_commas: Sequence[str] = ()
    missing: Sequence[tuple[str, str]] = ()
    index: Sequence[tuple[str, str]] = ()
    order_spelling: str = ""

    def fit(self, X: Any, y: Any = None) -> Self:
        if self.index:
            names = set(map(str, getattr(X, "columns", [])))
            if names and (absent := {name for _, name in self.index} - names):
                raise ValueError(f"Fitting needs the columns {sorted(absent)} too.")
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        raw = pd.DataFrame(X.to_pandas() if hasattr(X, "to_pandas") else X)
        raw, tidy = raw.rename(columns=str).reset_index(drop=True), {}
        if self.decimal_commas:
            for name in raw.columns.intersection(self.decimal_commas):
                raw[name] = with_decimal_point(raw[name])
        if self.missing:
            for column, value in self.missing:  # "" stands for every column
                for name in raw.columns.intersection([column]) if column else raw:
                    raw[name] = raw[name].mask(as_category(raw[name]) == value)
        if self.units:
            for name in raw.columns.intersection(self.units):
                raw[name] = without_units(raw[name])
        if self.numbers:
            tidy = {name: raw[name] for name in self.numbers}
            if spelled := [name for name in tidy if tidy[name].dtype.kind not in "iuf"]:
                tidy |= read_cells(raw, spelled, as_number)
            numbers = np.array(list(tidy.values()), dtype=float)
            numbers[np.isinf(numbers)] = np.nan
            tidy = dict(zip(tidy, numbers.clip(-1e19, 1e19), strict=True))
        if self.categories:
            tidy |= read_cells(raw, self.categories, as_category)
        if self.texts:
            tidy |= read_cells(raw, self.texts, as_category)
        if self.lengths:
            for name in self.lengths:
                length = pd.Series(tidy[name]).str.len()
                tidy.setdefault(f"{name} (length)", length.astype(float))
        if self.measures:
            for name in self.measures:
                text = pd.Series(tidy[name]).str.replace(THOUSANDS, r"\1\2", regex=True)
                last = text.str.extract(r"([\d.]+)\D*$")[0]
                for part, cells in [("first", without_units(text)), ("last", last)]:
                    number = as_number(cells).clip(-1e19, 1e19)
                    tidy.setdefault(f"{name} ({part} number)", number)
        if self.dates:
            for name, spelling in self.dates:
                date = as_date(raw[name], spelling)
                tidy.setdefault(f"{name} (days)", in_days(date))
                for part in ["day_of_year", "day", "day_of_week"]:
                    number = getattr(date.dt, part).astype(float)
                    tidy.setdefault(f"{name} ({part})", number)
        if self.times:
            for name, spelling in self.times:
                time = as_date(raw[name], spelling).dt
                tidy.setdefault(f"{name} (hour)", time.hour + time.minute / 60)
        if self.index:
            # These steer the fit. In the index, no learner takes them for features.
            raw = raw.reindex(columns=list({name for _, name in self.index}))
            levels = {level: raw[name] for level, name in self.index}
        if self.order_spelling:
            levels["order"] = in_days(as_date(levels["order"], self.order_spelling))
        if self.index:
            for level, cells in levels.items():
                levels[level] = (as_category if level == "group" else as_number)(cells)
            index = pd.MultiIndex.from_frame(pd.DataFrame(levels))
            return pd.DataFrame(tidy).set_axis(index)
        return pd.DataFrame(tidy)
