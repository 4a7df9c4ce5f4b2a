"""The columns that moved each row's prediction most.

A column's effect is the row's prediction less its mean prediction when that one cell is swapped
for typical training cells. It treats the pipeline as a whole, so it holds for any blend and
speaks of the user's own columns. Where effects add up, it is the column's Shapley value.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from crowdlearn.errors import InputError
from crowdlearn.model.saved import Model
from crowdlearn.table.drift import with_trained_names
from crowdlearn.table.respelling import respell_numbers

BACKGROUND_ROWS = 200
BACKGROUND_CELLS = 20_000
MOST_SWAPS = 8
SWAPS_PER_ROW = 240
"""A wide table gets fewer swaps for each column, but never fewer than two."""
BATCH_ROWS = 20_000
BATCH_CELLS = 1_000_000
LONGEST_VALUE = 40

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


def reasons(model: Model, rows: Any, count: int, typed: pd.DataFrame | None = None) -> pd.DataFrame:
    """The columns `reason_1` and so on. They quote the cells of `typed`, if that is given."""
    if count < 1:
        raise InputError(f"The number of reasons is {count}, and must be 1 or more.")
    if not model.run["profile"]:
        raise InputError(
            "The model was fitted on a sparse matrix, which has no named columns to give as "
            "reasons. Fit it on a table."
        )
    swaps = _swaps(model, rows)
    count = min(count, len(swaps))
    shown = (rows if typed is None else with_trained_names(typed, list(swaps)))[list(swaps)]
    variants = sum(len(cells) for cells, _ in swaps.values())
    step = max(1, _batch_rows(rows) // variants)
    texts: list[list[str]] = []
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        texts += _told(model, rows.iloc[part], shown.iloc[part], swaps, count)
    return pd.DataFrame(texts, columns=[f"reason_{n + 1}" for n in range(count)], dtype="str")


def _batch_rows(rows: pd.DataFrame) -> int:
    return min(BATCH_ROWS, BATCH_CELLS // rows.shape[1])


def _swaps(model: Model, rows: pd.DataFrame) -> Swaps:
    """Cells at even steps through each column's sample, lined up by size or else by frequency."""
    kept, swaps = model.extra("background"), {}
    count = int(np.clip(SWAPS_PER_ROW // len(kept["names"]), 2, MOST_SWAPS))
    steps = ((np.arange(count) + 0.5) / count * len(kept["cells"])).astype(int)
    for name, sample in zip(kept["names"], kept["cells"].T, strict=True):
        if name not in rows:  # An edited pipeline need not use every column that it was given.
            continue
        cells, facts = pd.Series(sample).infer_objects(), model.run["profile"]["columns"].get(name)
        codes = cells.astype("str").factorize(use_na_sentinel=False)[0]
        keys = -np.bincount(codes)[codes]
        if facts and "quantiles" in facts:
            keys = respell_numbers(cells, facts | {"unread": 1}, lambda: None).values
            cells = pd.Series(keys) if rows[name].dtype.kind in "iuf" else cells
        chosen = np.lexsort((codes, keys))[steps]
        _, firsts, counts = np.unique(codes[chosen], return_index=True, return_counts=True)
        swaps[name] = cells.iloc[chosen[firsts]], counts / count
    return swaps


def _told(
    model: Model, rows: pd.DataFrame, shown: pd.DataFrame, swaps: Swaps, count: int
) -> Iterator[list[str]]:
    effects = _effects(model, rows, swaps)
    task, names, cells = model.run["task"], list(swaps), shown.to_numpy(object)
    about = model.run["targets"]
    if task in ("binary", "multiclass"):
        about = model.pipeline.classes_.tolist()
        told = (
            np.full(len(rows), about.index(model.run["positive"]))
            if task == "binary"
            else pd.Index(about).get_indexer(pd.Index(model.pipeline.predict(rows)))
        )
        effects *= np.arange(len(about)) == told[:, None, None]
    spread = model.extra("background")["spread"] if task == "regression" else 1
    sizes = np.abs(effects) / spread
    sizes[sizes < 1e-6] = 0  # Learners in single precision differ that much between batches.
    for row, order in enumerate(np.argsort(-sizes.max(axis=2), axis=1, kind="stable")[:, :count]):
        outputs = sizes[row, order].argmax(axis=1)
        yield [
            f"{names[column]} {_quoted(cells[row, column])}: "
            + _movement(effects[row, column, output], about[output], task)
            if sizes[row, column, output]
            else ""
            for column, output in zip(order, outputs, strict=True)
        ]


def _effects(model: Model, rows: pd.DataFrame, swaps: Swaps) -> np.ndarray:
    """By row, column and output: in the target's units, or in log odds."""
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
    own = _outputs(model, rows)
    effects = np.zeros((len(rows), len(swaps), own.shape[1]))
    table, step = pd.DataFrame(variants)[rows.columns], _batch_rows(rows)
    for part in (slice(start, start + step) for start in range(0, len(row), step)):
        with warnings.catch_warnings(action="ignore"):  # These rows are not the user's.
            moved = own[row[part]] - _outputs(model, table.iloc[part])
        np.add.at(effects, (row[part], column[part]), share[part, None] * moved)
    return effects


def _outputs(model: Model, rows: pd.DataFrame) -> np.ndarray:
    if model.run["task"] == "regression":
        return np.reshape(model.pipeline.predict(rows), (len(rows), -1))
    return logit(np.clip(model.pipeline.predict_proba(rows), 1e-6, 1 - 1e-6))


def _quoted(cell: object) -> str:
    text = " ".join(str(cell).split())
    if not text or pd.isna(cell) is True:
        return "is empty"
    return f"= {text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 3] + '...'}"


def _movement(effect: float, about: object, task: str) -> str:
    verb = "raises" if effect > 0 else "lowers"
    size = abs(effect) if task == "regression" else np.exp(abs(effect))
    figure = f"{size:,.0f}" if 100 <= size < 1e12 else f"{size:.3g}"
    if task == "regression":
        return f"{verb} {about} by {figure}"
    return f"{verb} the odds of {about} {figure}-fold"
