"""How far each column moved each row's prediction.

A column's effect is the row's prediction less its mean prediction when that one cell is swapped
for typical training cells. This treats the pipeline as a whole, so it holds for any blend and
speaks of the user's own columns. Where effects add up, it is the column's Shapley value.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from crowdlearn.model.saved import Model
from crowdlearn.table.respelling import respell_numbers

BACKGROUND_ROWS = 200
BACKGROUND_CELLS = 10_000
MOST_SWAPS = 6
SWAPS_PER_ROW = 120
"""A wide table gets fewer swaps for each column, but never fewer than two."""
BATCH_ROWS = 20_000
BATCH_CELLS = 1_000_000

Swaps = dict[str, tuple[pd.Series, np.ndarray]]
"""For each column, its typical cells and their shares."""


def background(X: pd.DataFrame, names: list[str], y: np.ndarray) -> dict[str, Any]:
    """A sample of each column, shuffled apart so that no training row is kept."""
    generator = np.random.default_rng(0)
    count = min(len(X), int(np.clip(BACKGROUND_CELLS // len(names), 30, BACKGROUND_ROWS)))
    sample = X.iloc[generator.choice(len(X), count, replace=False)][names]
    objects = sample.select_dtypes(["object", "category"], exclude="str").columns
    cells = sample.astype(dict.fromkeys(objects, "str")) if len(objects) else sample
    shuffled = generator.permuted(cells.to_numpy(object), axis=0)
    return {"names": names, "cells": shuffled, "spread": np.atleast_1d(y.std(axis=0))}


def column_effects(model: Model, rows: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """The columns, and effects by row, column and output: in the target's units, or log odds."""
    kept = model.extra("background")
    sample = pd.DataFrame(kept["cells"], columns=kept["names"]).infer_objects()
    # An edited pipeline need not use every column that it was given.
    swaps = {name: _typical(model, sample, rows[name]) for name in sample if name in rows}
    # A few swaps miss rare cells and long tails. Over the whole sample a column's effect should
    # average to nothing, so what it does average to is their error. That is found only once.
    errors = kept.setdefault("errors", {})
    if (names := tuple(swaps)) not in errors:
        with warnings.catch_warnings(action="ignore"):  # These rows are not the user's.
            errors[names] = _effects(model, sample, swaps).mean(axis=0)
    return list(names), _effects(model, rows, swaps) - errors[names]


def _typical(model: Model, sample: pd.DataFrame, given: pd.Series) -> tuple[pd.Series, np.ndarray]:
    """Cells at even steps through a column's sample, lined up by size or else by frequency."""
    cells, facts = sample[given.name], model.run["profile"]["columns"].get(given.name, {})
    count = int(np.clip(SWAPS_PER_ROW // sample.shape[1], 2, MOST_SWAPS))
    codes = cells.astype("str").factorize(use_na_sentinel=False)[0]
    keys = -np.bincount(codes)[codes]
    if "quantiles" in facts:
        keys = respell_numbers(cells, facts | {"unread": 1}, lambda: None).values
        cells = pd.Series(keys) if given.dtype.kind in "iuf" else cells
    chosen = np.lexsort((codes, keys))[((np.arange(count) + 0.5) / count * len(cells)).astype(int)]
    _, firsts, counts = np.unique(codes[chosen], return_index=True, return_counts=True)
    return cells.iloc[chosen[firsts]], counts / count


def _effects(model: Model, rows: pd.DataFrame, swaps: Swaps) -> np.ndarray:
    most = min(BATCH_ROWS, BATCH_CELLS // rows.shape[1])
    step = max(1, most // sum(len(cells) for cells, _ in swaps.values()))
    own = _outputs(model, rows)
    effects = np.zeros((len(rows), len(swaps), own.shape[1]))
    for start in range(0, len(rows), step):
        variants, row, column, share = _variants(rows.iloc[start : start + step], swaps)
        for part in (slice(first, first + most) for first in range(0, len(row), most)):
            with warnings.catch_warnings(action="ignore"):  # These rows are not the user's.
                moved = own[start + row[part]] - _outputs(model, variants.iloc[part])
            np.add.at(effects, (start + row[part], column[part]), share[part, None] * moved)
    return effects


def _variants(rows: pd.DataFrame, swaps: Swaps) -> tuple[pd.DataFrame, Any, Any, Any]:
    """Copies of the rows with one cell swapped; and each one's row, column and share."""
    pools, changes = {}, []
    for place, (name, (cells, shares)) in enumerate(swaps.items()):
        pools[name] = pd.concat([rows[name], cells], ignore_index=True)
        codes = pools[name].astype("str").factorize(use_na_sentinel=False)[0]
        # Swapping a cell for its like changes nothing, so that is never predicted.
        row, swap = np.nonzero(codes[: len(rows), None] != codes[len(rows) :])
        changes.append((row, np.full(len(row), place), len(rows) + swap, shares[swap]))
    row, column, swap, share = map(np.concatenate, zip(*changes, strict=True))
    variants = {name: rows[name].array.take(row) for name in rows if name not in pools}
    for place, (name, pool) in enumerate(pools.items()):
        variants[name] = pool.array.take(np.where(column == place, swap, row))
    return pd.DataFrame(variants)[rows.columns], row, column, share


def _outputs(model: Model, rows: pd.DataFrame) -> np.ndarray:
    if model.run["task"] == "regression":
        return np.reshape(model.predictor.predict(rows), (len(rows), -1))
    return logit(np.clip(model.predictor.predict_proba(rows), 1e-6, 1 - 1e-6))
