"""A learner's predictions as features for another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone, is_classifier
from sklearn.model_selection import KFold, cross_val_predict


@dataclass(eq=False, repr=False)
class Stacked(TransformerMixin, BaseEstimator):
    """A learner's predictions as features. Those for the training rows are made out of fold."""

    estimator: Any
    random_state: int = 0

    def fit(self, X: Any, y: Any) -> Self:
        self.fitted_ = [clone(self.estimator).fit(X, t) for t in np.column_stack([y]).T]
        self.method_ = "predict_proba" if hasattr(self.estimator, "predict_proba") else "predict"
        return self

    def transform(self, X: Any) -> Any:
        return np.column_stack([getattr(model, self.method_)(X) for model in self.fitted_])

    def fit_transform(self, X: Any, y: Any) -> Any:
        self.fit(X, y)
        outputs = [
            cross_val_predict(self.estimator, X, t, cv=self._folds(t), method=self.method_)
            for t in np.column_stack([y]).T
        ]
        return np.column_stack(outputs)

    def _folds(self, target: Any) -> Iterator[tuple[Any, Any]]:
        for train, test in KFold(3, shuffle=True, random_state=self.random_state).split(target):
            # A class that would be missing stays in, as many learners need them all.
            missing = ~np.isin(target, target[train]) & is_classifier(self.estimator)
            yield np.union1d(train, np.flatnonzero(missing)), test
