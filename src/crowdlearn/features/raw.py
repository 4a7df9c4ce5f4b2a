"""The raw columns, plainly encoded, for a baseline that features have to improve on."""

import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from crowdlearn.features.feature import Feature

MOST_LEVELS = 30
BUNDLE = 30
"""Columns are encoded many at a time, which is quicker, but within a feature's greatest width."""


def raw_features(rows: pd.DataFrame) -> list[Feature]:
    text = rows.select_dtypes("str").nunique()
    fill = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    one_hot = OneHotEncoder(handle_unknown="ignore", min_frequency=5)
    plans = [
        (list(rows.select_dtypes("number")), fill, BUNDLE),
        (list(rows.select_dtypes("datetime")), [_date_parts, fill], 1),
        (list(text.index[text <= MOST_LEVELS]), one_hot, BUNDLE),
        (list(text.index[text > MOST_LEVELS]), TargetEncoder(), 1),
    ]
    return [
        Feature(names[start : start + size], steps, name="a raw column")
        for names, steps, size in plans
        for start in range(0, len(names), size)
    ]


def _date_parts(column: pd.DataFrame) -> pd.DataFrame:
    dates = column.iloc[:, 0]
    parts = {part: getattr(dates.dt, part) for part in ["day_of_year", "day_of_week", "hour"]}
    return pd.DataFrame(parts | {"days": (dates - pd.Timestamp(0)).dt.days})
