"""Validation folds that keep copies, groups and the future away from the training side."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from crowdlearn.errors import InputError

FOLDS = 5
TIME_BLOCKS = 10
"""Ordered rows are cut into this many blocks, of which the last `FOLDS` are validated."""


@dataclass(frozen=True)
class Fold:
    """Positions of rows."""

    train: np.ndarray
    valid: np.ndarray


def make_folds(
    y: np.ndarray,
    groups: np.ndarray | None = None,
    order: np.ndarray | None = None,
    seed: int = 0,
    horizon: int = 0,
) -> list[Fold]:
    """Stratified folds or, given an `order`, folds that train on the past, the latest first.

    Integers in `y` are class codes. Every class is on the training side of every fold.
    `horizon` leaves that many steps of time unused before the validated rows.
    """
    groups = np.arange(len(y)) if groups is None else pd.factorize(groups, use_na_sentinel=False)[0]
    folds = _dealt(y, groups, seed) if order is None else _forward(order, groups, horizon)
    if y.dtype.kind == "i":
        folds = [_with_every_class(fold, y, groups) for fold in folds]
    folds = [fold for fold in folds if len(fold.valid) and len(fold.train) > 1]
    if not folds:
        raise InputError(
            f"The {len(y)} samples cannot be split into training and validation rows. "
            "Give more rows, or more distinct values in the --group or --order-by column."
        )
    return folds


def copies(table: pd.DataFrame) -> np.ndarray | None:
    """A number that equal rows share, or None where rows repeat by chance alone.

    A few yes-or-no columns must repeat, and new rows will repeat them just as often.
    """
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


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The groups that result when rows that share either label stay together."""
    left, right = (pd.factorize(labels, use_na_sentinel=False)[0] for labels in (first, second))
    size = left.max() + right.max() + 2
    links = coo_array((np.ones(len(left)), (left, right + left.max() + 1)), shape=(size, size))
    return csgraph.connected_components(links, directed=False)[1][left]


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


def _with_every_class(fold: Fold, y: np.ndarray, groups: np.ndarray) -> Fold:
    absent = []
    for codes in y.reshape(len(y), -1).T:
        counts = np.bincount(codes[fold.train], minlength=codes.max() + 1)
        absent += [np.argmax(codes == code) for code in np.flatnonzero(counts == 0)]
    if not absent:
        return fold
    valid = fold.valid[~np.isin(groups[fold.valid], groups[absent])]
    return Fold(np.union1d(fold.train, absent), valid)
