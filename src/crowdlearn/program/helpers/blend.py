"""The last step of every printed program. It owns labels, member weights and thresholds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import cpu_count
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils import gen_even_slices
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import threadpool_limits


def sample_rows(y: np.ndarray, count: int) -> np.ndarray:
    """A seeded sample in which no class is missing."""
    rows = np.random.default_rng(0).permutation(len(y))[:count]
    if y.dtype.kind == "i":
        for codes in y.reshape(len(y), -1).T:
            rows = np.append(rows, pd.Series(codes).drop_duplicates().index)
    return np.flatnonzero(np.bincount(rows))


def sharpen(probabilities: np.ndarray, power: float) -> np.ndarray:
    """Calibrate: a power above 1 makes the blend surer, and one below 1 less sure."""
    raised = probabilities**power
    return raised / raised.sum(axis=-1, keepdims=True)


@dataclass(eq=False, repr=False)
class Blend(BaseEstimator):
    """A weighted average of members, each `(weight, name of its features, learner)`."""

    features: dict[str, Any]
    members: list[tuple[float, str, Any]]
    weighted: bool = False
    max_rows: int = 0

    def fit(self, X: Any, y: Any, **params: Any) -> Self:
        y = self.encode(y)
        if self.weighted:
            params["sample_weight"] = X.index.get_level_values("weight").to_numpy()
        if self.max_rows:
            rows = sample_rows(y, self.max_rows)
            X, y = getattr(X, "iloc", X)[rows], y[rows]
            params = {name: np.asarray(param)[rows] for name, param in params.items()}
        self.features_ = clone(self.features)
        # One thread for each member, so that fits repeat.
        with threadpool_limits(1), config_context(transform_output="default"):
            views = {name: f.fit_transform(X, y) for name, f in self.features_.items()}
            self.learners_ = Parallel(n_jobs=-1, prefer="threads")(
                delayed(clone(learner).fit)(views[name], y, **params)
                for _, name, learner in self.members
            )
        return self

    def average(self, X: Any, method: str) -> np.ndarray:
        with config_context(transform_output="default"):  # Frames cannot be sparse.
            views = {name: f.transform(X) for name, f in self.features_.items()}
        weights, names, _ = zip(*self.members, strict=True)

        def of(rows: slice) -> np.ndarray:
            pairs = zip(self.learners_, names, strict=True)
            outputs = [getattr(one, method)(views[name][rows]) for one, name in pairs]
            return np.average(np.array(outputs, dtype=float), axis=0, weights=weights)

        jobs = min(cpu_count(), X.shape[0] // 500 + 1)
        parts = map(delayed(of), gen_even_slices(X.shape[0], jobs))
        axis = -2 if method == "predict_proba" else 0  # Several labels come first.
        return np.concatenate(Parallel(jobs, prefer="threads")(parts), axis)


@dataclass(eq=False, repr=False)
class BlendClassifier(ClassifierMixin, Blend):
    sharpness: float = 0.0
    thresholds: Sequence[float] = ()

    def encode(self, y: Any) -> np.ndarray:
        codes, labels = pd.Series(y).factorize()  # Far quicker than sorting every row.
        self.classes_, places = np.unique(labels, return_inverse=True)
        return places[codes]

    def predict_proba(self, X: Any) -> np.ndarray:
        probabilities = self.average(X, "predict_proba")
        if self.sharpness:
            probabilities = sharpen(probabilities, self.sharpness)
        return probabilities

    def predict(self, X: Any) -> np.ndarray:
        scores = self.predict_proba(X)
        if self.thresholds:
            # The class that is furthest above its threshold wins.
            scores = scores / self.thresholds
        return self.classes_[scores.argmax(axis=1)]


@dataclass(eq=False, repr=False)
class BlendMultilabel(ClassifierMixin, Blend):
    threshold: float = 0.5

    def encode(self, y: Any) -> np.ndarray:
        pairs = [np.unique(label, return_inverse=True) for label in np.asarray(y).T]
        self.classes_ = [classes for classes, _ in pairs]
        return np.column_stack([codes for _, codes in pairs])

    def predict_proba(self, X: Any) -> np.ndarray:
        return self.average(X, "predict_proba")[:, :, 1].T

    def predict(self, X: Any) -> np.ndarray:
        codes = (self.predict_proba(X) > self.threshold).astype(int)
        return np.array(self.classes_)[np.arange(len(self.classes_)), codes]


@dataclass(eq=False, repr=False)
class BlendRegressor(RegressorMixin, Blend):
    in_logs: bool = False
    non_negative: bool = False

    def encode(self, y: Any) -> np.ndarray:
        if self.in_logs:
            y = np.log1p(y)
        return np.ascontiguousarray(y, dtype=float)

    def predict(self, X: Any) -> np.ndarray:
        predictions = self.average(X, "predict")
        if self.in_logs:
            predictions = np.expm1(predictions)
        if self.non_negative:
            predictions = predictions.clip(min=0)
        return predictions
