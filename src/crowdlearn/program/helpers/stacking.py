"""A learner's predictions as features for another."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin, clone, is_classifier
from sklearn.model_selection import cross_val_predict
from sklearn.utils.validation import has_fit_parameter


@dataclass(eq=False, repr=False)
class Stacked(TransformerMixin, BaseEstimator):
    """A learner's predictions as features, made out of fold for the training rows."""

    estimator: Any
    steered: bool = False
    weighted: bool = False

    def fit(self, X: Any, y: np.ndarray) -> Self:
        has_odds = hasattr(self.estimator, "predict_proba")
        self.method_ = "predict_proba" if has_odds else "predict"
        self.params_: dict[str, Any] = {}
        if self.weighted:  # A pipeline that gets the table's own columns can have them.
            steps = getattr(self.estimator, "steps", []) if hasattr(X, "iloc") else []
            for name, last in steps[-1:]:
                if has_fit_parameter(getattr(last, "regressor", last), "sample_weight"):
                    weights = X.index.get_level_values("weight").to_numpy()
                    self.params_[f"{name}__sample_weight"] = weights
        fits = (clone(self.estimator).fit(X, t, **self.params_) for t in np.c_[y].T)
        self.fitted_ = list(fits)
        return self

    def transform(self, X: Any) -> np.ndarray:
        return np.column_stack([getattr(one, self.method_)(X) for one in self.fitted_])

    def fit_transform(self, X: Any, y: np.ndarray) -> np.ndarray:
        self.fit(X, y)
        folds = np.random.default_rng(0).permutation(len(y)) % 3
        if self.steered:  # Hold out whole groups, or stretches of time.
            names = X.index.names if hasattr(X, "iloc") else []
            for level in (name for name in ("order", "group") if name in names):
                steps, values = X.index.get_level_values(level).factorize(sort=True)
                folds = 3 * steps // len(values) if len(values) > 1 else folds
        return np.column_stack([self.held_out(X, t, folds) for t in np.c_[y].T])

    def held_out(self, X: Any, y: np.ndarray, folds: np.ndarray) -> np.ndarray:
        cv = []
        for out in folds == np.unique(folds)[:, None]:
            # A class that would be missing stays in, as many learners need them all.
            missing = ~np.isin(y, y[~out]) & is_classifier(self.estimator)
            cv.append((np.flatnonzero(~out | missing), np.flatnonzero(out)))
        options = {"cv": cv, "method": self.method_, "params": self.params_}
        return cross_val_predict(self.estimator, X, y, **options)
