"""Ratios, differences and group statistics, chosen by what they explain."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import ExtraTreesRegressor

# arctan2 is a ratio that bears zeros.
ARITHMETIC = {"/": np.arctan2, "*": np.multiply, "-": np.subtract, "+": np.add}


@dataclass(eq=False, repr=False)
class Interactions(TransformerMixin, BaseEstimator):
    """Adds the pairs of columns that best explain what single columns leave over."""

    count: int = 7

    def fit(self, X: Any, y: np.ndarray) -> Self:
        X, rows = np.asarray(X), np.random.default_rng(0).permutation(len(y))[:8000]
        if y.ndim == 1 and y.dtype.kind == "i":  # One column for each common class.
            y = y[:, None] == np.argsort(-np.bincount(y), kind="stable")[:8]
        sample, rest = X[rows], y.reshape(len(y), -1)[rows] - y.mean(axis=0)
        rest = np.clip(rest / (rest.std() or 1), -4, 4)
        forest = ExtraTreesRegressor(12, min_samples_leaf=5, max_features=0.6)
        forest.set_params(random_state=0).fit(sample[:1500], rest[:1500].squeeze())
        best = np.argsort(-forest.feature_importances_, kind="stable")[:20]
        for bins in [binned(sample[:, column]) for column in best] * 4:
            rest -= explained(bins, rest)[bins]
        levels = {column: len(pd.unique(sample[:, column])) for column in best}
        numbers = [column for column in best if levels[column] > 5][:10]
        keys = [column for column in best if 4 < levels[column] < len(rows) / 5][:6]
        table = pd.DataFrame(X[:, numbers[:6]], columns=numbers[:6])
        self.means_ = {key: table.groupby(X[:, key]).mean() for key in keys}
        sums = [(a, op, b) for a, b in combinations(numbers, 2) for op in ARITHMETIC]
        groups = [(a, "within", key) for a in table for key in keys if a != key]
        self.pairs_ = []
        for pairs in sums, groups:
            options = {pair: binned(self.column(sample, *pair)) for pair in pairs}
            for _ in range(min(self.count, len(options))):
                ranked = sorted(options, key=lambda p: -gain(options[p], rest))
                bins = options[ranked[0]]
                rest -= explained(bins, rest)[bins]
                self.pairs_.append(ranked[0])
                options = {pair: options[pair] for pair in ranked[1 : 4 * self.count]}
        return self

    def transform(self, X: Any) -> np.ndarray:
        X = np.asarray(X)
        return np.column_stack([X, *(self.column(X, *pair) for pair in self.pairs_)])

    def column(self, X: np.ndarray, a: int, op: str, b: int) -> np.ndarray:
        if op == "within":  # How far a is from its mean among the rows with that b.
            return X[:, a] - self.means_[b][a].reindex(X[:, b]).to_numpy()
        return ARITHMETIC[op](X[:, a], X[:, b])


def binned(values: np.ndarray) -> np.ndarray:
    return np.sort(values[:400])[12::25].searchsorted(values)


def explained(bins: np.ndarray, rest: np.ndarray) -> np.ndarray:
    """Each bin's mean, nearer to zero the fewer rows it has."""
    sums = np.column_stack([np.bincount(bins, column) for column in rest.T])
    return sums / (np.bincount(bins)[:, None] + 10)


def gain(bins: np.ndarray, rest: np.ndarray) -> float:
    return float(np.bincount(bins) @ (explained(bins, rest) ** 2).sum(axis=1))
