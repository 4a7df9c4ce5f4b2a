"""A few dozen numbers that describe a table, whatever its size and kinds of columns.

The tracer runs this file under other interpreters, so it keeps to Python 3.7 and pandas 0.25.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, special

MOST_ROWS = 1000
MOST_COLUMNS = 100
TEXT_WORDS = 4
# Chi-squared (4 degrees of freedom) and the exponential are gamma distributions too.
GAMMA_SHAPES_AND_SCALES = {"chi2": (2, 2), "exponential": (1, 1), "gamma": (3, 1)}


def summarize(X: Any, y: Any = None) -> dict[str, float]:
    """Describe a frame, array or sparse matrix, and a target of class codes or floats.

    Statistics are averaged over columns, and those that do not apply are left out.
    """
    with np.errstate(all="ignore"):
        summary = _describe_table(X)
        if y is not None:
            summary.update(summarize_target(y))
    return {name: float(value) for name, value in summary.items() if np.isfinite(value)}


def summarize_target(y: Any) -> dict[str, float]:
    """Integers are class codes, and floats are amounts."""
    y = np.asarray(y).reshape(len(y), -1)
    first = y[:, 0]
    summary = {"target_columns": float(y.shape[1])}
    if y.dtype.kind == "f":
        spread = first.std() or 1.0
        summary["target_skew"] = float(np.mean(((first - first.mean()) / spread) ** 3))
        summary["target_distinct"] = len(np.unique(first)) / len(first)
    else:
        shares = np.unique(first, return_counts=True)[1] / len(first)
        summary["target_is_class"] = 1.0
        summary["target_classes"] = float(len(shares))
        summary["target_balance"] = float(shares.min() / shares.max())
    return summary


def _describe_table(X: Any) -> dict[str, Any]:
    is_frame = isinstance(X, (pd.DataFrame, pd.Series))
    table = X.tocsr() if sparse.issparse(X) else pd.DataFrame(X)
    rows, columns = table.shape
    summary = {"rows": rows, "columns": columns}
    summary.update(is_frame=is_frame, is_sparse=sparse.issparse(X))
    if not rows or not columns:
        return summary
    some_rows, some_columns = _spread(rows, MOST_ROWS), _spread(columns, MOST_COLUMNS)
    if sparse.issparse(X):
        return {**summary, **_describe_numbers(table[some_rows, some_columns].toarray())}
    sample = table.iloc[some_rows, some_columns].infer_objects()
    cells = [column for _, column in sample.items()]
    numbers = [column.astype(float).values for column in cells if column.dtype.kind in "biuf"]
    strings = [column for column in cells if column.dtype.kind == "O"]
    summary["string_share"] = len(strings) / len(cells)
    if numbers:
        summary.update(_describe_numbers(np.column_stack(numbers)))
    if strings:
        summary.update(_describe_strings(strings))
    return summary


def _spread(size: int, most: int) -> slice:
    return slice(None, None, -(-size // most))


def _describe_numbers(values: Any) -> dict[str, Any]:
    gaps = ~np.isfinite(values)
    summary = {"number_gaps": gaps.mean(), "has_number_gaps": gaps.any()}
    values = np.where(gaps, np.nan, values)[:, ~gaps.all(axis=0)]
    if not values.size:
        return summary
    whole = ((values == values.round()) | np.isnan(values)).all(axis=0)
    values = np.where(np.isnan(values), np.nanmean(values, axis=0), values)
    low, lower, median, upper, high = np.percentile(values, [0, 25, 50, 75, 100], axis=0)
    spread = values.std(axis=0)
    z = (values - values.mean(axis=0)) / np.where(spread > 0, spread, 1)
    by_column = {
        "integer_share": whole,
        "binary_share": whole & (low == 0) & (high == 1),
        "negative_share": low < 0,
        "zero_share": values == 0,
        "mean": values,
        "geometric_mean": np.expm1(np.log1p(np.abs(values)).mean(axis=0)),
        "median": median,
        "minimum": low,
        "maximum": high,
        "z_minimum": z.min(axis=0),
        "z_maximum": z.max(axis=0),
        "interquartile_range": upper - lower,
        "skew": z * z * z,
        "kurtosis": np.square(z * z),
        "scale_spread": np.log1p(spread).std(),
        **_describe_densities(np.stack([low, lower, median, upper, high])),
    }
    pairs = ~np.eye(z.shape[1], dtype=bool)
    if pairs.any():
        by_column["correlation"] = np.abs(z.T @ z / len(z))[pairs]
    return {**summary, **{name: np.mean(value) for name, value in by_column.items()}}


def _describe_densities(quartiles: Any) -> dict[str, Any]:
    """The extremes of four standard distributions' functions, over each column's quartiles."""
    curves = {
        "normal_pdf": np.exp(-(quartiles**2) / 2) / np.sqrt(2 * np.pi),
        "normal_cdf": special.ndtr(quartiles),
    }
    for name, (shape, scale) in GAMMA_SHAPES_AND_SCALES.items():
        x = np.maximum(quartiles, 0) / scale
        density = x ** (shape - 1) * np.exp(-x) / special.gamma(shape) / scale
        curves[f"{name}_pdf"] = np.where(quartiles < 0, 0, density)
        curves[f"{name}_cdf"] = special.gammainc(shape, x)
    return {
        f"{name}_{end}": pick(curve, axis=0)
        for name, curve in curves.items()
        for end, pick in [("minimum", np.min), ("maximum", np.max)]
    }


def _describe_strings(columns: list[pd.Series]) -> dict[str, Any]:
    gaps, domains, rarest, commonest, words = np.transpose(
        [_describe_string_column(column) for column in columns]
    )
    return {
        "has_strings": True,
        "has_text": words.max() >= TEXT_WORDS,
        "text_share": np.mean(words >= TEXT_WORDS),
        "string_gaps": gaps.mean(),
        "has_string_gaps": gaps.any(),
        "domain_size": domains.mean(),
        "frequency_minimum": rarest.mean(),
        "frequency_maximum": commonest.mean(),
        "frequency_mean": np.mean(1 / domains),
    }


def _describe_string_column(column: pd.Series) -> list[float]:
    # The tidy table spells a gap as the empty string.
    cells = [str(cell) for cell in column.values[column.notna().values].tolist()]
    cells = [cell for cell in cells if cell]
    if not cells:
        return [1, 1, 1, 1, 0]
    shares = np.bincount(pd.factorize(np.array(cells, dtype=object))[0]) / len(cells)
    words = sum(cell.count(" ") + 1 for cell in cells) / len(cells)
    return [1 - len(cells) / len(column), len(shares), shares.min(), shares.max(), words]
