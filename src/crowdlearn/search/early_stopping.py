"""Find the count of a booster's trees, or a network's epochs, without flattering its score.

The validation rows are cut in two halves. Each is predicted with the count that suits the
other, over all folds together, so no row has a say in the count that it is scored with.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crowdlearn.search.rounds import callback_for, library_of
from crowdlearn.table.metrics import METRICS

WORTHWHILE = 0.001
"""The share by which the loss must fall for more rounds to count as better."""

# Each library's name for the smooth loss, and the parameter that takes it.
_LOSSES = {
    "lightgbm": ("metric", "binary_logloss", "multi_logloss", "l2", "l1"),
    "xgboost": ("eval_metric", "logloss", "mlogloss", "rmse", "mae"),
    "catboost": ("eval_metric", "Logloss", "MultiClass", "RMSE", "MAE"),
}
_KINDS = ("binary", "multiclass", "squared", "absolute")

Rows = tuple[Any, np.ndarray, np.ndarray | None]
"""Features, target and weights."""
Predictor = Callable[[int, int], np.ndarray]
"""Numbers or class probabilities for the first or second half, after so many rounds."""


@dataclass
class Watch:
    """Follows the loss on both halves, and says when to stop."""

    deadline: float
    patience: int
    curve: list[list[float]] = field(default_factory=list)
    best: int = 0

    def stop_after(self, losses: list[float]) -> bool:
        self.curve.append(losses)
        if sum(losses) < (1 - WORTHWHILE) * sum(self.curve[self.best]):
            self.best = len(self.curve) - 1
        return len(self.curve) > 1.2 * self.best + self.patience or self.ran_out

    @property
    def ran_out(self) -> bool:
        return len(self.curve) >= 5 and time.time() > self.deadline


@dataclass
class Grown:
    """A learner that was fitted on one fold, with its loss on each half after each round."""

    predictor: Predictor
    curve: np.ndarray
    ran_out: bool

    def predict(self, half: int, rounds: int) -> np.ndarray:
        return self.predictor(half, min(rounds, len(self.curve)))


def grow(model: Any, kind: str, train: Rows, halves: list[Rows], deadline: float) -> Grown:
    """Fit until the loss of that `kind` stops falling, or until the deadline."""
    library = library_of(model)
    if library not in _LOSSES:
        watch = Watch(deadline, patience=5)
        predictor = _network(model, kind, train, halves, watch)
        return Grown(predictor, np.array(watch.curve), watch.ran_out)
    param, *names = _LOSSES[library]
    model.set_params(**{param: names[_KINDS.index(kind)]})
    watch = Watch(deadline, round(10 + 1.5 / (model.get_params().get("learning_rate") or 0.1)))
    fit = {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}[library]
    predictor = fit(model, train, halves, watch)
    is_root = kind == "squared" and library != "lightgbm"
    return Grown(predictor, np.array(watch.curve) ** (1 + is_root), watch.ran_out)


def best_counts(grown: list[Grown]) -> tuple[int, int, int]:
    """The counts to predict the first and second halves with, and the best count overall."""
    longest = max(len(one.curve) for one in grown)
    curves = sum(np.pad(g.curve, ((0, longest - len(g.curve)), (0, 0)), "edge") for g in grown)
    first, second = np.transpose(curves)
    return _fewest(second), _fewest(first), _fewest(first + second)


def _fewest(curve: np.ndarray) -> int:
    """The first count that is as good as any. Each further tree slows every prediction."""
    return int(np.argmax(curve <= (1 + WORTHWHILE / 2) * np.nanmin(curve))) + 1


class _Enough(Exception):
    pass


def _lightgbm(model: Any, train: Rows, halves: list[Rows], watch: Watch) -> Predictor:
    """Leave `fit` by an exception: its last step, a trip through text, is a quarter of its time."""
    booster: Any = None

    def callback(state: Any) -> None:
        nonlocal booster
        booster = state.model
        is_last = state.iteration + 1 == state.end_iteration
        if watch.stop_after([result[2] for result in state.evaluation_result_list]) or is_last:
            raise _Enough

    def predict(half: int, trees: int) -> np.ndarray:
        result = booster.predict(halves[half][0], num_iteration=trees, num_threads=1)
        is_binary = hasattr(model, "predict_proba") and result.ndim == 1
        return np.column_stack([1 - result, result]) if is_binary else result

    X, y, weights = zip(*halves, strict=True)
    with suppress(_Enough):
        model.fit(
            *train[:2],
            sample_weight=train[2],
            eval_X=X,
            eval_y=y,
            eval_sample_weight=list(weights),
            callbacks=[callback],
        )
    return predict


def _xgboost(model: Any, train: Rows, halves: list[Rows], watch: Watch) -> Predictor:
    model.set_params(callbacks=[callback_for(model, watch.stop_after)]).fit(
        *train[:2],
        sample_weight=train[2],
        eval_set=[half[:2] for half in halves],
        sample_weight_eval_set=[half[2] for half in halves],
        verbose=False,
    )
    predict = getattr(model, "predict_proba", model.predict)
    return lambda half, trees: predict(halves[half][0], iteration_range=(0, trees))


def _catboost(model: Any, train: Rows, halves: list[Rows], watch: Watch) -> Predictor:
    from catboost import Pool

    pools = [Pool(X, y, weight=weights, thread_count=1) for X, y, weights in [train, *halves]]
    callbacks = [callback_for(model, watch.stop_after)]
    model.fit(pools[0], eval_set=pools[1:], use_best_model=False, callbacks=callbacks)
    predict = getattr(model, "predict_proba", model.predict)
    return lambda half, trees: predict(halves[half][0], ntree_end=trees, thread_count=1)


def _network(model: Any, kind: str, train: Rows, halves: list[Rows], watch: Watch) -> Predictor:
    (X, y, weights), network = train, getattr(model, "regressor", model)
    scaler = getattr(model, "transformer", None)
    y = scaler.fit(y[:, None]).transform(y[:, None])[:, 0] if scaler else y

    def predict(X: Any) -> np.ndarray:
        result = getattr(network, "predict_proba", network.predict)(X)
        return scaler.inverse_transform(result[:, None])[:, 0] if scaler else result

    def loss(predictions: np.ndarray, half: Rows) -> float:
        if predictions.ndim == 2:
            return METRICS["log_loss"].score(half[1], predictions, half[2])
        errors = np.abs(predictions - half[1]) ** (2 if kind == "squared" else 1)
        return float(np.average(errors, weights=half[2]))

    history = []
    for _ in network.epochs(X, y, sample_weight=weights):
        history.append([predict(half[0]) for half in halves])
        if watch.stop_after(list(map(loss, history[-1], halves))):
            break
    return lambda half, epochs: history[epochs - 1][half]
