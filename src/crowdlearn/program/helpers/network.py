"""Neural networks that are steadier than scikit-learn's own."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.neural_network import MLPClassifier, MLPRegressor


class Averaging(BaseEstimator):
    """Keeps a running mean of the weights, which predicts better than the last ones."""

    def fit(self, X: Any, y: np.ndarray, sample_weight: Any = None) -> Self:
        list(self.epochs(X, y, sample_weight=sample_weight))
        return self

    def epochs(self, X: Any, y: np.ndarray, **params: Any) -> Iterator[int]:
        runner = clone(self)
        if is_classifier(self):
            params["classes"] = np.unique(y)
        else:
            y = y.astype(np.float32)
        for epoch in range(self.max_iter):
            runner.partial_fit(X, y, **params)
            if epoch == 0:
                self.__dict__.update(deepcopy(vars(runner)))
            means, lasts = (net.coefs_ + net.intercepts_ for net in (self, runner))
            for mean, last in zip(means, lasts, strict=True):
                mean += (last - mean) * 4 / (epoch + 4)
            yield epoch


class NetworkClassifier(Averaging, MLPClassifier):
    pass


class NetworkRegressor(Averaging, MLPRegressor):
    pass
