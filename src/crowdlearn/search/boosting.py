"""Find a booster's tree count without flattering its score.

The validation rows are cut in two halves. Each is predicted with the count that suits the
other, over all folds together, so no row has a say in the count that it is scored with.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crowdlearn.program.tree import Call, Program

BOOSTERS = ("lightgbm.LGBM", "xgboost.XGB", "catboost.CatBoost")
MOST_TREES = 2000
"""For a program that names no count."""
WORTHWHILE = 0.0005
"""The share by which the loss must fall for more trees to count as better."""

# Each library's name for the smooth loss, and the parameter that takes it.
_LOSSES = {
    "lightgbm": ("metric", "binary_logloss", "multi_logloss", "l2", "l1"),
    "xgboost": ("eval_metric", "logloss", "mlogloss", "rmse", "mae"),
    "catboost": ("eval_metric", "Logloss", "MultiClass", "RMSE", "MAE"),
}
_KINDS = ("binary", "multiclass", "squared", "absolute")

Rows = tuple[Any, np.ndarray, np.ndarray | None]
"""Features, target and weights."""
Predictor = Callable[[Any, int], np.ndarray]
"""Numbers or class probabilities for some rows, from the first so many trees."""


def is_booster(program: Program) -> bool:
    return isinstance(program, Call) and program.path.startswith(BOOSTERS)


@dataclass
class Watch:
    """Follows the loss on both halves, and says when to stop."""

    deadline: float
    patience: int
    curve: list[tuple[float, float]] = field(default_factory=list)
    best: int = 0

    def stop_after(self, first: float, second: float) -> bool:
        self.curve.append((first, second))
        if first + second < (1 - WORTHWHILE) * sum(self.curve[self.best]):
            self.best = len(self.curve) - 1
        return len(self.curve) > 1.2 * self.best + self.patience or self.ran_out

    @property
    def ran_out(self) -> bool:
        return len(self.curve) >= 20 and time.time() > self.deadline


@dataclass
class Grown:
    """A booster that was fitted on one fold, with its loss on each half after each tree."""

    predict_with: Predictor
    curve: np.ndarray
    ran_out: bool

    def predict(self, X: Any, trees: int) -> np.ndarray:
        return self.predict_with(X, min(trees, len(self.curve)))


def grow(model: Any, kind: str, train: Rows, halves: list[Rows], deadline: float) -> Grown:
    """Fit until the loss of that `kind` stops falling, or until the deadline."""
    library = type(model).__module__.partition(".")[0]
    param, *names = _LOSSES[library]
    model.set_params(**{param: names[_KINDS.index(kind)]})
    rate = model.get_params().get("learning_rate") or 0.1
    watch = Watch(deadline, patience=round(10 + 1.5 / rate))
    fit = {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}[library]
    predictor = fit(model, train, halves, watch)
    curve = np.array(watch.curve)
    is_root = kind == "squared" and library != "lightgbm"
    return Grown(predictor, curve**2 if is_root else curve, watch.ran_out)


def best_counts(grown: list[Grown]) -> tuple[int, int, int]:
    """The counts to predict the first and second halves with, and the best count overall."""
    longest = max(len(one.curve) for one in grown)
    curves = sum(np.pad(g.curve, ((0, longest - len(g.curve)), (0, 0)), "edge") for g in grown)
    first, second = np.argmin(curves, axis=0) + 1
    return int(second), int(first), int(np.argmin(np.sum(curves, axis=1))) + 1


class _Enough(Exception):
    pass


def _lightgbm(model: Any, train: Rows, halves: list[Rows], watch: Watch) -> Predictor:
    """Leave `fit` by an exception: its last step, a trip through text, is a quarter of its time."""
    booster: Any = None

    def callback(state: Any) -> None:
        nonlocal booster
        booster = state.model
        is_last = state.iteration + 1 == state.end_iteration
        if watch.stop_after(*(result[2] for result in state.evaluation_result_list)) or is_last:
            raise _Enough

    def predict(X: Any, trees: int) -> np.ndarray:
        result = booster.predict(X, num_iteration=trees, num_threads=1)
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
    from xgboost.callback import TrainingCallback

    class Callback(TrainingCallback):
        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            return watch.stop_after(*(h[-1] for log in evals_log.values() for h in log.values()))

    model.set_params(callbacks=[Callback()]).fit(
        *train[:2],
        sample_weight=train[2],
        eval_set=[half[:2] for half in halves],
        sample_weight_eval_set=[half[2] for half in halves],
        verbose=False,
    )
    predict = getattr(model, "predict_proba", model.predict)
    return lambda X, trees: predict(X, iteration_range=(0, trees))


def _catboost(model: Any, train: Rows, halves: list[Rows], watch: Watch) -> Predictor:
    from catboost import Pool

    class Callback:
        def after_iteration(self, info: Any) -> bool:
            logs = (info.metrics[f"validation_{half}"] for half in (0, 1))
            return not watch.stop_after(*(next(iter(log.values()))[-1] for log in logs))

    pools = [Pool(X, y, weight=weights, thread_count=1) for X, y, weights in [train, *halves]]
    model.fit(pools[0], eval_set=pools[1:], use_best_model=False, callbacks=[Callback()])
    predict = getattr(model, "predict_proba", model.predict)
    return lambda X, trees: predict(X, ntree_end=trees, thread_count=1)
