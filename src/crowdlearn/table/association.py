"""Quick measures of how a column and the target go together."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from crowdlearn.table.roles import Column
from crowdlearn.table.target import Target

SAMPLE_ROWS = 4000
ROWS_OF_EACH_CLASS = 30


@dataclass(frozen=True, eq=False)
class Outcome:
    """One target on a sample of the rows: numbers, or classes coded from 0."""

    rows: np.ndarray
    values: np.ndarray
    is_number: bool

    @cached_property
    def classes(self) -> np.ndarray:
        return binned(self.values, 5) if self.is_number else self.values.astype(int)

    @cached_property
    def events(self) -> np.ndarray:
        """For an amount, such as a claim, the event that fills other columns in is "not zero"."""
        return (self.values != 0).astype(int) if self.is_number else self.classes

    def of(self, column: Column) -> np.ndarray:
        return column.values[self.rows]

    def sample(self) -> "Outcome":
        """A few thousand rows, in which a rare outcome is sure to be found."""
        rows = np.random.default_rng(0).permutation(len(self.rows))
        chosen = np.arange(len(rows)) < SAMPLE_ROWS
        chosen |= (
            pd.Series(rows).groupby(self.events[rows]).cumcount().to_numpy() < ROWS_OF_EACH_CLASS
        )
        rows = np.sort(rows[chosen])
        return Outcome(self.rows[rows], self.values[rows], self.is_number)


def outcomes(target: Target) -> Iterator[Outcome]:
    """Each target on all rows."""
    is_number = target.task == "regression"
    for _, y in pd.DataFrame(target.values).items():
        values = y.to_numpy(float) if is_number else y.factorize(sort=True)[0]
        yield Outcome(np.arange(len(y)), values, is_number)


def level_codes(values: np.ndarray) -> np.ndarray:
    return pd.factorize(values, use_na_sentinel=False)[0]


def binned(values: np.ndarray, bins: int) -> np.ndarray:
    edges = np.sort(values)[np.arange(1, bins) * len(values) // bins]
    return level_codes(np.searchsorted(edges, values) + np.searchsorted(edges, values, "right"))


def crosstab(levels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    height, width = levels.max() + 1, classes.max() + 1
    return np.bincount(levels * width + classes, minlength=height * width).reshape(height, width)


def tells_something(column: Column, outcome: Outcome) -> bool:
    """Whether the column and the target are related beyond chance (chi-squared, as a z-score)."""
    if column.role == "text":
        return True
    values = outcome.of(column)
    table = crosstab(
        binned(values, 6) if column.is_ordered else level_codes(values), outcome.classes
    )
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    freedom = max((table.shape[0] - 1) * (table.shape[1] - 1), 1)
    spread = 2 / (9 * freedom)
    ratio = ((table - expected) ** 2 / expected).sum() / freedom
    return bool((np.cbrt(ratio) - 1 + spread) / np.sqrt(spread) > 3.7)


def correlation(a: np.ndarray, b: np.ndarray) -> float:
    a, b = a - a.mean(), b - b.mean()
    scale = np.sqrt(a @ a) * np.sqrt(b @ b)
    return float(a @ b / scale) if scale else 0.0
