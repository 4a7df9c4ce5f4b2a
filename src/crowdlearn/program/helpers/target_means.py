"""Target encoding that takes several targets, weights, groups and time order."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin


@dataclass(eq=False, repr=False)
class TargetMeans(TransformerMixin, BaseEstimator):
    """Each category's count and mean target. No training row sees its own target."""

    crosses: int = 0
    in_logs: bool = False
    weighted: bool = False
    grouped: bool = False
    ordered: bool = False

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        if self.in_logs:
            y = np.log1p(y)
        if y.ndim == 1 and y.dtype.kind == "i":
            y = y[:, None] == np.argsort(-np.bincount(y), kind="stable")[1:9]
        rows = pd.DataFrame(y - y.mean(axis=0)).assign(count=1.0)
        folds = np.random.default_rng(0).integers(10, size=len(X))
        if self.weighted:
            weights = X.index.get_level_values("weight").to_numpy()
            rows = rows.mul(weights / weights.mean(), axis=0)
        if self.grouped:
            folds = pd.factorize(X.index.get_level_values("group"))[0] % 10
        if self.ordered:
            folds = X.index.get_level_values("order").to_numpy()
        self.totals_, columns = [], []
        for key in self.keys(X):
            self.totals_.append(rows.groupby(key).sum())
            totals = self.totals_[-1].loc[key].to_numpy()
            others = totals - rows.groupby([key, folds]).transform("sum").to_numpy()
            if self.ordered:
                steps = rows.groupby([key, folds], dropna=False).sum()
                earlier = steps.groupby(level=0).cumsum() - steps
                others = earlier.loc[pd.MultiIndex.from_arrays([key, folds])].to_numpy()
            columns += [self.means(others), totals[:, -1:] - 1]
        return np.hstack(columns)

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        columns = []
        for key, known in zip(self.keys(X), self.totals_, strict=True):
            totals = known.reindex(key, fill_value=0).to_numpy()
            columns += [self.means(totals), totals[:, -1:]]
        return np.hstack(columns)

    def keys(self, X: pd.DataFrame) -> list[Any]:
        keys = [pd.util.hash_array(X[name].to_numpy()) for name in X]
        if self.crosses:
            sizes = range(1, self.crosses + 1)
            salted = [key * (2 * place + 1) for place, key in enumerate(keys)]
            keys = [sum(cross) for n in sizes for cross in combinations(salted, n)]
        return keys

    def means(self, totals: np.ndarray) -> np.ndarray:
        return totals[:, :-1] / (totals[:, -1:] + 3)  # Shrinks rare categories.
