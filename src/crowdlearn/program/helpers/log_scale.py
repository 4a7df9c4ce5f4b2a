"""A transformer of skewed targets."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin


class LogScale(TransformerMixin, BaseEstimator):
    """Standardised logarithms. The way back is capped, or an odd row would explode."""

    def fit(self, y: np.ndarray) -> Self:
        logs = np.log1p(y)
        self.mean_, self.scale_, self.top_ = logs.mean(0), logs.std(0), logs.max(0)
        return self

    def transform(self, y: np.ndarray) -> np.ndarray:
        return (np.log1p(y) - self.mean_) / self.scale_

    def inverse_transform(self, scaled: np.ndarray) -> np.ndarray:
        return np.expm1(np.minimum(scaled * self.scale_ + self.mean_, self.top_))
