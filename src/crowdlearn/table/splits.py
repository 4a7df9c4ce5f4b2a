"""Validation folds that keep copies, groups and the future away from the training side."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crowdlearn.errors import InputError

FOLDS = 5
TIME_BLOCKS = 10
"""Ordered rows are cut into this many blocks, of which the last `FOLDS` are validated."""


@dataclass(frozen=True)
class Fold:
    """Positions of rows."""

    train: np.ndarray
    valid: np.ndarray
    unsampled: np.ndarray | None = None
    """If `train` is a sample, all the rows of that side."""


def rows_of(table: Any, positions: np.ndarray | slice) -> Any:
    """Of a frame, an array or a sparse matrix."""
    return getattr(table, "iloc", table)[positions]


def make_folds(
    y: np.ndarray,
    groups: np.ndarray | None = None,
    order: np.ndarray | None = None,
    seed: int = 0,
    horizon: int = 0,
    repeats: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> list[Fold]:
    """Stratified folds or, given an `order`, folds that train on the past, the latest first.

    Integers in `y` are class codes, and every class is on the training side of every fold.
    `horizon` leaves that many steps of time unused before the validated rows. Rows that share
    a number in `repeats` are never on both sides, and rows of weight 0 are on neither.
    """
    used = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
    groups = next(labels for labels in (groups, repeats, np.arange(len(y))) if labels is not None)
    codes = pd.factorize(groups[used], use_na_sentinel=False)[0]
    folds = _dealt(y[used], codes, seed) if order is None else _forward(order[used], codes, horizon)
    folds = [Fold(used[fold.train], used[fold.valid]) for fold in folds]
    if repeats is not None:
        folds = [
            Fold(f.train[~np.isin(repeats[f.train], repeats[f.valid])], f.valid) for f in folds
        ]
    if y.dtype.kind == "i":
        folds = [_with_every_class(fold, y, groups, order) for fold in folds]
    folds = [fold for fold in folds if len(fold.valid) and len(fold.train) > 1]
    if not folds:
        raise InputError(
            f"The {len(y)} samples cannot be split into training and validation rows. "
            "Give more rows, or more distinct values in the --group or --order-by column."
        )
    return folds


def copies(table: Any) -> np.ndarray | None:
    """A number that equal rows share, or None where rows repeat by chance alone.

    A few yes-or-no columns must repeat, and new rows will repeat them just as often.
    """
    if sparse.issparse(table):  # Random sums over a few bands of columns stand for the columns.
        columns, numbers = (
            np.arange(table.shape[1]),
            np.random.default_rng(0).random(table.shape[1]),
        )
        table = pd.DataFrame(
            (table @ sparse.csr_array((numbers, (columns, columns % 32)))).toarray()
        )
    hashes = [pd.util.hash_array(_as_numbers(column)) for _, column in table.items()]
    salted = [column * np.uint64(2 * place + 1) for place, column in enumerate(hashes)]
    rows, distinct = pd.factorize(sum(salted))
    if len(distinct) == len(table):
        return None
    generator = np.random.default_rng(0)
    by_chance = len(table) - len(pd.unique(sum(map(generator.permutation, salted))))
    return None if by_chance > 0.75 * (len(table) - len(distinct)) else rows


def _as_numbers(column: pd.Series) -> np.ndarray:
    return column.to_numpy() if column.dtype.kind == "f" else column.factorize()[0]


def _dealt(y: np.ndarray, groups: np.ndarray, seed: int) -> list[Fold]:
    """Line the groups up by their target, and deal them out like cards."""
    generator = np.random.default_rng(seed)
    firsts = np.unique(groups, return_index=True)[1]
    line = np.lexsort((generator.random(len(firsts)), y.reshape(len(y), -1)[firsts, 0]))
    rounds = np.tile(np.arange(FOLDS), (len(line) // FOLDS + 1, 1))
    hands = np.empty(len(line), dtype=int)
    hands[line] = generator.permuted(rounds, axis=1).ravel()[: len(line)]
    hand = hands[groups]
    return [Fold(np.flatnonzero(hand != k), np.flatnonzero(hand == k)) for k in range(FOLDS)]


def _forward(order: np.ndarray, groups: np.ndarray, horizon: int) -> list[Fold]:
    steps = np.unique(np.nan_to_num(order, nan=-np.inf), return_inverse=True)[1]
    shares = np.arange(TIME_BLOCKS - FOLDS, TIME_BLOCKS) / TIME_BLOCKS
    starts = np.unique(np.quantile(steps, shares, method="higher").clip(min=1))
    folds = []
    for start, end in zip(starts, [*starts[1:], np.inf], strict=True):
        valid = np.flatnonzero((steps >= start) & (steps < end))
        past = np.flatnonzero(steps < start - horizon)
        apart = past[~np.isin(groups[past], groups[valid])]
        # Where most groups go on through time, their own past is what will be known of them.
        folds.append(Fold(apart if 2 * len(apart) >= len(past) else past, valid))
    return folds[::-1]


def _with_every_class(
    fold: Fold, y: np.ndarray, groups: np.ndarray, order: np.ndarray | None
) -> Fold:
    """A class that the training side lacks lends it one row, the earliest."""
    absent = []
    for codes in y.reshape(len(y), -1).T:
        counts = np.bincount(codes[fold.train], minlength=codes.max() + 1)
        for rows in (np.flatnonzero(codes == code) for code in np.flatnonzero(counts == 0)):
            absent.append(rows[0 if order is None else order[rows].argmin()])
    if not absent:
        return fold
    valid = fold.valid[~pd.Index(groups[fold.valid]).isin(groups[absent])]
    return Fold(np.union1d(fold.train, absent), valid)
