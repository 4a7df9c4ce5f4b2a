"""Target encoding that takes several targets, weights, groups and time order."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin


@dataclass(eq=False, repr=False)
class TargetMeans(TransformerMixin, BaseEstimator):
    """Each category's mean target and count. A training row sees only earlier rows."""

    crosses: int = 0
    in_logs: bool = False
    weighted: bool = False
    steered: bool = False

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
        if self.in_logs:
            y = np.log1p(y)
        if y.ndim == 1 and y.dtype.kind == "i":  # One column for each common class.
            y = y[:, None] == np.argsort(-np.bincount(y), kind="stable")[1:9]
        rows = pd.DataFrame(y - y.mean(axis=0)).assign(count=1.0)
        if self.weighted:
            weights = X.index.get_level_values("weight").to_numpy()
            rows = rows.mul(weights / weights.mean(), axis=0)
        order = np.random.default_rng(0).permutation(len(X))
        if self.steered:  # The rows of one time, or of one group, are a single step.
            level = "order" if "order" in X.index.names else "group"
            steps = X.index.get_level_values(level).to_numpy()
            order = np.argsort(steps, kind="stable")
        rows, self.totals_, columns = rows.iloc[order], [], []
        for key in self.keys(X.iloc[order]):
            groups = rows.set_axis(key).groupby(level=0)
            earlier = groups.cumsum() - rows.to_numpy()
            if self.steered:
                earlier = earlier.groupby([key, steps[order]]).transform("first")
            self.totals_.append(totals := groups.sum())
            columns += [self.means(earlier), totals[["count"]].loc[key].clip(lower=1)]
        return np.hstack(columns)[np.argsort(order)]

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        columns = []
        for key, known in zip(self.keys(X), self.totals_, strict=True):
            places = known.index.get_indexer(key)
            totals = known.to_numpy()[places] * (places[:, None] >= 0)
            columns += [self.means(totals), totals[:, -1:].clip(min=1)]
        return np.hstack(columns)

    def keys(self, X: pd.DataFrame) -> list[Any]:
        keys = [pd.util.hash_array(X[name].to_numpy(), categorize=False) for name in X]
        if self.crosses:
            sizes = range(1, self.crosses + 1)
            salted = [key * (2 * place + 1) for place, key in enumerate(keys)]
            keys = [sum(cross) for n in sizes for cross in combinations(salted, n)]
        return keys

    def means(self, totals: Any) -> np.ndarray:
        sums = np.asarray(totals)
        return sums[:, :-1] / (sums[:, -1:] + 3)  # Rare categories stay near zero.
