"""Metrics, computed from predictions that are already at hand.

For classes, `y` holds codes and the predictions have one more axis, of probabilities.
For numbers they have the shape of `y`. Several targets are the second axis of both.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

from crowdlearn.errors import InputError, unknown

Weights = np.ndarray | None
Formula = Callable[[np.ndarray, np.ndarray, Weights, int | None], float]


@dataclass(frozen=True)
class Metric:
    name: str
    formula: Formula
    for_classes: bool | None
    higher_is_better: bool = True
    needs_threshold: bool = False
    positive: int | None = None
    """The code of the positive class, where there is one."""

    def score(self, y: np.ndarray, predictions: np.ndarray, weights: Weights = None) -> float:
        return float(self.formula(y, predictions, weights, self.positive))

    def dummy_score(self, y: np.ndarray, classes: int, weights: Weights = None) -> float:
        """The score of the best answer that is the same for every row. Numbers have 0 classes."""
        if classes:
            shares = np.average(y[..., None] == np.arange(classes), axis=0, weights=weights)
            sure = np.eye(classes)[np.argsort(-shares.reshape(-1, classes).sum(axis=0))[:10]]
            guesses = [shares, *(sure if self.needs_threshold else ())]
        else:
            guesses = [np.average(y, axis=0, weights=weights)]
            guesses.append(np.quantile(y, 0.5, axis=0, weights=weights, method="inverted_cdf"))
            if self.name == "rmsle":
                guesses.append(np.expm1(np.average(np.log1p(y), axis=0, weights=weights)))
        shape = (*y.shape, classes) if classes else y.shape
        scores = [self.score(y, np.broadcast_to(guess, shape), weights) for guess in guesses]
        return min(scores, key=self.loss)

    def loss(self, score: float) -> float:
        """Turn a score into an error, or back."""
        return 1 - score if self.higher_is_better else score

    def for_task(self, task: str, positive: int | None) -> Self:
        if self.for_classes is not None and self.for_classes == (task == "regression"):
            fitting = [name for name, m in METRICS.items() if m.for_classes != self.for_classes]
            raise InputError(
                f"The metric {self.name} does not suit the task {task}. "
                f"Change --task, or choose from {', '.join(fitting)}."
            )
        return replace(self, positive=1 if task == "multilabel" else positive)


def true_class_probability(y: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return np.take_along_axis(probabilities, y[..., None], axis=-1)[..., 0]


def _log_loss(y: np.ndarray, p: np.ndarray, weights: Weights, _: int | None) -> float:
    losses = -np.log(true_class_probability(y, p).clip(min=1e-15))
    return np.average(losses, axis=0, weights=weights).mean()


def _ranking(formula: Callable[..., float]) -> Formula:
    """The mean over labels, or over classes each against the rest, of those that vary."""

    def score(y: np.ndarray, p: np.ndarray, weights: Weights, positive: int | None) -> float:
        if y.ndim == 2:
            pairs = list(zip(y.T == 1, p[:, :, 1].T, strict=True))
        else:
            codes = range(p.shape[1]) if positive is None else [positive]
            pairs = [(y == code, p[:, code]) for code in codes]
        scores = [
            formula(truth, ranks, sample_weight=weights)
            for truth, ranks in pairs
            if 0 < truth.sum() < len(truth)
        ]
        return float(np.mean(scores)) if scores else np.nan

    return score


def _area_under_roc(truth: np.ndarray, ranks: np.ndarray, sample_weight: Weights) -> float:
    """Every trial needs it twice, and scikit-learn's takes ten times as long."""
    weights = 1.0 if sample_weight is None else sample_weight
    places = np.unique(ranks, return_inverse=True)[1]
    positives, negatives = (np.bincount(places, weights * side) for side in (truth, ~truth))
    return positives @ (negatives.cumsum() - negatives / 2) / (positives.sum() * negatives.sum())


def _confusion(y: np.ndarray, p: np.ndarray, weights: Weights) -> np.ndarray:
    """One matrix for each target. Tuning a threshold needs hundreds, so scikit-learn's is slow."""
    classes = p.shape[-1]
    cells = (y * classes + p.argmax(axis=-1)).reshape(len(y), -1)
    counts = [np.bincount(target, weights, classes**2) for target in cells.T]
    return np.reshape(counts, (-1, classes, classes))


def _mean_ratio(hits: np.ndarray, totals: np.ndarray) -> float:
    return float(np.mean(hits[totals > 0] / totals[totals > 0])) if totals.any() else 0.0


def _accuracy(y: np.ndarray, p: np.ndarray, weights: Weights, _: int | None) -> float:
    right = (p.argmax(axis=-1) == y).reshape(len(y), -1).all(axis=1)
    return float(np.average(right, weights=weights))


def _balanced_accuracy(y: np.ndarray, p: np.ndarray, weights: Weights, _: int | None) -> float:
    counts = _confusion(y, p, weights)
    return _mean_ratio(counts.diagonal(axis1=1, axis2=2), counts.sum(axis=2))


def _f1_of(counts: np.ndarray, code: int | None) -> float:
    hits, totals = 2 * counts.diagonal(axis1=1, axis2=2), counts.sum(axis=1) + counts.sum(axis=2)
    classes = slice(None) if code is None else code
    return _mean_ratio(hits[:, classes], totals[:, classes])


def _f1(y: np.ndarray, p: np.ndarray, weights: Weights, positive: int | None) -> float:
    return _f1_of(_confusion(y, p, weights).sum(axis=0, keepdims=True), positive)


def _f1_macro(y: np.ndarray, p: np.ndarray, weights: Weights, _: int | None) -> float:
    return _f1_of(_confusion(y, p, weights), 1 if y.ndim == 2 else None)


def _of_numbers(formula: Callable[..., float]) -> Formula:
    return lambda y, predictions, weights, _: formula(y, predictions, sample_weight=weights)


def _rmsle(y: np.ndarray, predictions: np.ndarray, weights: Weights, _: int | None) -> float:
    return metrics.root_mean_squared_log_error(y, predictions.clip(min=0), sample_weight=weights)


METRICS = {
    metric.name: metric
    for metric in [
        Metric("log_loss", _log_loss, True, higher_is_better=False),
        Metric("roc_auc", _ranking(_area_under_roc), True),
        Metric("average_precision", _ranking(metrics.average_precision_score), True),
        Metric("accuracy", _accuracy, True, needs_threshold=True),
        Metric("balanced_accuracy", _balanced_accuracy, True, needs_threshold=True),
        Metric("f1", _f1, True, needs_threshold=True),
        Metric("f1_macro", _f1_macro, True, needs_threshold=True),
        Metric("rmse", _of_numbers(metrics.root_mean_squared_error), False, False),
        Metric("mae", _of_numbers(metrics.mean_absolute_error), False, False),
        Metric("rmsle", _rmsle, False, higher_is_better=False),
        Metric("r2", _of_numbers(metrics.r2_score), False),
    ]
}


def default_metric(task: str) -> Metric:
    return METRICS["rmse" if task == "regression" else "log_loss"]


class _KnownNumbers(RegressorMixin, BaseEstimator):
    """What a scorer takes for a fitted model. Its input is its own predictions."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        return X


class _KnownClasses(ClassifierMixin, BaseEstimator):
    def __init__(self, classes_: np.ndarray) -> None:
        self.classes_ = classes_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[X.argmax(axis=-1)]

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return (X / X.sum(axis=-1, keepdims=True))[..., 1 if X.ndim == 3 else slice(None)]


def scorer_metric(scorer: Any, classes: np.ndarray | None) -> Metric:
    """A scikit-learn scorer, which sees the user's own labels, or the name of one."""
    is_named = isinstance(scorer, str)
    name = scorer if is_named else "scorer"
    if is_named and scorer not in metrics.get_scorer_names():
        raise unknown("metric", scorer, [*METRICS, *metrics.get_scorer_names()])
    scorer = metrics.get_scorer(scorer)
    if is_named and classes is not None:  # Named scorers take 1 for the positive class.
        classes = np.arange(len(classes))

    def score(y: np.ndarray, p: np.ndarray, weights: Weights, positive: int | None) -> float:
        params = {} if weights is None else {"sample_weight": weights}
        if is_named and positive == 0:
            y, p = 1 - y, p[:, ::-1]
        try:
            with warnings.catch_warnings(action="ignore"):  # Such as no predicted positives.
                if classes is None:
                    return scorer(_KnownNumbers(), p, y, **params)
                return scorer(_KnownClasses(classes), p, classes[y], **params)
        except (ValueError, TypeError, AttributeError) as error:
            if classes is not None and len(np.unique(y)) < len(classes):
                return np.nan  # A resample may lack a rare class.
            message = f"The metric {name!r} cannot score this target ({error}). Choose another."
            raise InputError(message) from error

    uses_labels = getattr(scorer, "_response_method", None) == "predict"
    return Metric(name, score, None, needs_threshold=classes is not None and uses_labels)
