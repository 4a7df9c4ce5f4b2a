"""Conformal intervals for numbers, wider where the out-of-fold errors were larger.

A row's scale is a product of factors: one for the bin that its prediction is in, and one for its
bin in each column that tells. The errors, each divided by a scale that was learned without it,
then give the quantiles. All of it is plain data, so `model.pkl` needs no code of ours.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError, listed
from crowdlearn.model.saved import Model
from crowdlearn.model.steps import tidy_step

MOST_COLUMNS = 40
SCREENED_CELLS = 400_000
MOST_BINS = 12
ROWS_PER_BIN = 150
ROUNDS = 8
PRIOR_ROWS = 15
"""A bin's factor is shrunk as if it also held this many ordinary rows."""
LARGEST_RATIO = 6
"""One wild error must not widen its whole bin."""

Calibration = dict[str, Any]


def calibrate(tidy: pd.DataFrame | None, y: np.ndarray, predicted: np.ndarray) -> list[Calibration]:
    """One for each target, from out-of-fold predictions and the tidy columns of their rows."""
    y, predicted = y.reshape(len(y), -1), predicted.reshape(len(y), -1)
    most = MOST_COLUMNS // y.shape[1]
    return [_calibrated(tidy, *pair, most) for pair in zip(y.T, predicted.T, strict=True)]


def bounds(model: Model, rows: Any, predicted: np.ndarray, coverage: float) -> np.ndarray:
    """The shape of `predicted`, with one more axis for the low and the high end."""
    calibrations = _checked(model, coverage)
    if not len(predicted):
        return np.empty((*predicted.shape, 2))
    needs_columns = any(name is not None for c in calibrations for name, _, _ in c["factors"])
    tidy = tidy_step(model.pipeline).transform(rows) if needs_columns else {}
    ends = []
    for calibration, centre in zip(
        calibrations, predicted.reshape(len(predicted), -1).T, strict=True
    ):
        scale = np.ones(len(centre))
        for name, cuts, factors in calibration["factors"]:
            scale *= factors[_bins(centre if name is None else tidy[name], cuts)]
        errors = calibration["errors"]
        outside = _in_each_tail(len(errors), coverage) - 1
        low = centre + scale * min(errors[outside], 0)
        high = centre + scale * max(errors[-1 - outside], 0)
        if calibration["non_negative"]:
            low = np.maximum(low, np.minimum(centre, 0))
        ends.append(np.column_stack([low, high]))
    return np.stack(ends, axis=1).reshape(*predicted.shape, 2)


def _checked(model: Model, coverage: float) -> list[Calibration]:
    if model.run["task"] != "regression":
        raise InputError(
            f"Intervals are for numbers, and {listed(model.run['targets'])} holds classes. "
            "Ask for probabilities with --proba instead."
        )
    if not 0 < coverage < 1:
        raise InputError(
            f"The interval's coverage is {coverage:g}, and must lie between 0 and 1, as 0.9 does."
        )
    calibrations = model.extra("intervals")
    rows = len(calibrations[0]["errors"])
    if _in_each_tail(rows, coverage) < 1:
        raise InputError(
            f"The model was validated on {rows:,} rows, too few for a coverage of {coverage:g}. "
            f"Ask for at most {math.floor(1e4 * (rows - 1) / (rows + 1)) / 1e4:g}."
        )
    return calibrations


def _in_each_tail(rows: int, coverage: float) -> int:
    return math.floor((rows + 1) * (1 - coverage) / 2 + 1e-9)


def _calibrated(
    tidy: pd.DataFrame | None, y: np.ndarray, predicted: np.ndarray, most: int
) -> Calibration:
    errors = y - predicted
    columns = {None: predicted} | ({} if tidy is None else _promising(tidy, np.abs(errors), most))
    count = int(np.clip(len(y) // ROWS_PER_BIN, 3, MOST_BINS))
    cuts = [_cuts(values, count) for values in columns.values()]
    bins = np.stack([_bins(*pair) for pair in zip(columns.values(), cuts, strict=True)])
    half = np.random.default_rng(0).permutation(len(y)) % 2 == 0
    first, second = (_factors(bins[:, part], np.abs(errors[part])) for part in (half, ~half))
    scales = [np.take_along_axis(factors, bins, axis=1).prod(axis=0) for factors in (first, second)]
    both = zip(columns, cuts, np.sqrt(first * second), strict=True)
    return {
        "factors": [(name, cut, factors) for name, cut, factors in both if np.ptp(factors)],
        "errors": np.sort(errors / np.where(half, scales[1], scales[0])),
        "non_negative": bool(y.min() >= 0),
    }


def _promising(tidy: pd.DataFrame, sizes: np.ndarray, most: int) -> dict[Any, Any]:
    """The columns worth binning. Of many numbers, those that go most with the error's size."""
    numbers = tidy.select_dtypes("number")
    words = list(tidy.columns.difference(numbers.columns, sort=False)[: most // 2])
    names = numbers.columns
    if len(names) > most - len(words):
        some = slice(None, None, min(numbers.size // SCREENED_CELLS, len(sizes) // 300) + 1)
        values = np.nan_to_num(numbers.iloc[some].to_numpy())
        ranks = sizes[some].argsort().argsort() - (len(values) - 1) / 2
        strength = np.abs(ranks @ values) / (values.std(axis=0) + 1e-12)
        names = names[np.argsort(-strength, kind="stable")[: most - len(words)]]
    return {name: tidy[name] for name in [*names, *words]}


def _cuts(values: Any, count: int) -> Any:
    """The edges of the bins for numbers, or a list of the commonest categories."""
    if values.dtype.kind != "f":
        counts = values.value_counts().iloc[:count]
        return counts.index[counts >= PRIOR_ROWS].tolist()
    ordered = np.sort(np.asarray(values))
    ordered = ordered[~np.isnan(ordered)]
    shares = np.arange(1, count) / count
    return np.unique(ordered[(shares * len(ordered)).astype(int)]) if len(ordered) else ordered


def _bins(values: Any, cuts: Any) -> np.ndarray:
    """Bin 0 is for gaps among numbers, and for the rarer categories."""
    if isinstance(cuts, list):
        return pd.Index(cuts, dtype="str").get_indexer(values) + 1
    values = np.asarray(values)
    return np.where(np.isnan(values), 0, cuts.searchsorted(values) + 1)


def _factors(bins: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Greedily, the factors under which errors of these sizes are likeliest as Laplace noise."""
    factors = np.ones((len(bins), MOST_BINS + 1))
    if not sizes.any():
        return factors
    cells = (bins + factors.shape[1] * np.arange(len(bins))[:, None]).ravel()
    counts = np.bincount(cells, minlength=factors.size).reshape(factors.shape) + PRIOR_ROWS
    chance = 1.5 * ((counts > PRIOR_ROWS).sum(axis=1) - 1) + math.log(len(bins))
    scale = np.ones(len(sizes))
    for _ in range(ROUNDS):
        ratios = sizes / scale
        ratios = np.minimum(ratios / ratios.mean(), LARGEST_RATIO)
        sums = np.bincount(cells, np.tile(ratios / ratios.mean(), len(bins)), factors.size)
        means = (sums.reshape(factors.shape) + PRIOR_ROWS) / counts
        gains = (counts * (means - 1 - np.log(means))).sum(axis=1) - chance
        if gains[best := gains.argmax()] <= 0:
            break
        factors[best] *= means[best]
        scale *= means[best][bins[best]]
    return factors
