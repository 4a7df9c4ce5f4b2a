"""Find a booster's tree count without flattering its score.

The validation rows are cut in two halves. Each is predicted with the count that suits the
other, over all folds together, so no row has a say in the count that it is scored with.
"""

import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from crowdlearn.program.tree import Program, calls

BOOSTERS = ("lightgbm.LGBM", "xgboost.XGB", "catboost.CatBoost")
MOST_TREES = 2000
"""For a program that names no count."""

# Each library's name for the smooth loss, and the parameter that takes it.
_LOSSES = {
    "lightgbm": ("metric", "binary_logloss", "multi_logloss", "l2", "l1"),
    "xgboost": ("eval_metric", "logloss", "mlogloss", "rmse", "mae"),
    "catboost": ("eval_metric", "Logloss", "MultiClass", "RMSE", "MAE"),
}
_KINDS = ("binary", "multiclass", "squared", "absolute")

Rows = tuple[Any, np.ndarray, np.ndarray | None]
"""Features, target and weights."""


def is_booster(program: Program) -> bool:
    return calls(program)[0].path.startswith(BOOSTERS)


@dataclass
class Watch:
    """Follows the loss on both halves, and says when to stop."""

    deadline: float
    patience: int
    curve: list[tuple[float, float]] = field(default_factory=list)
    best: int = 0

    def stop_after(self, first: float, second: float) -> bool:
        self.curve.append((first, second))
        if first + second < sum(self.curve[self.best]):
            self.best = len(self.curve) - 1
        return len(self.curve) > 1.2 * self.best + self.patience or self.ran_out

    @property
    def ran_out(self) -> bool:
        return len(self.curve) >= 20 and time.time() > self.deadline


@dataclass
class Grown:
    """A booster that was fitted on one fold, with its loss on each half after each tree."""

    model: Any
    curve: np.ndarray
    ran_out: bool

    def predict(self, X: Any, trees: int, method: str) -> np.ndarray:
        trees = min(trees, len(self.curve))
        limit = {
            "lightgbm": {"num_iteration": trees},
            "xgboost": {"iteration_range": (0, trees)},
            "catboost": {"ntree_end": trees, "thread_count": 1},
        }
        return np.asarray(getattr(self.model, method)(X, **limit[_library(self.model)]))


def grow(model: Any, kind: str, train: Rows, halves: list[Rows], deadline: float) -> Grown:
    """Fit until the loss of that `kind` stops falling, or until the deadline."""
    library = _library(model)
    param, *names = _LOSSES[library]
    model.set_params(**{param: names[_KINDS.index(kind)]})
    rate = model.get_params().get("learning_rate") or 0.1
    watch = Watch(deadline, patience=round(10 + 1.5 / rate))
    {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}[library](
        model, train, halves, watch
    )
    curve = np.array(watch.curve)
    is_root = kind == "squared" and library != "lightgbm"
    return Grown(model, curve**2 if is_root else curve, watch.ran_out)


def best_counts(grown: list[Grown]) -> tuple[int, int, int]:
    """The counts to predict the first and second halves with, and the best count overall."""
    longest = max(len(one.curve) for one in grown)
    curves = sum(np.pad(g.curve, ((0, longest - len(g.curve)), (0, 0)), "edge") for g in grown)
    first, second = np.argmin(curves, axis=0) + 1
    return int(second), int(first), int(np.argmin(np.sum(curves, axis=1))) + 1


def _library(model: Any) -> str:
    return type(model).__module__.partition(".")[0]


def _lightgbm(model: Any, train: Rows, halves: list[Rows], watch: Watch) -> None:
    from lightgbm import EarlyStopException

    def callback(state: Any) -> None:
        if watch.stop_after(*(result[2] for result in state.evaluation_result_list)):
            raise EarlyStopException(state.iteration, state.evaluation_result_list)

    X, y, weights = zip(*halves, strict=True)
    model.fit(
        *train[:2],
        sample_weight=train[2],
        eval_X=X,
        eval_y=y,
        eval_sample_weight=list(weights),
        callbacks=[callback],
    )


def _xgboost(model: Any, train: Rows, halves: list[Rows], watch: Watch) -> None:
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


def _catboost(model: Any, train: Rows, halves: list[Rows], watch: Watch) -> None:
    from catboost import Pool

    class Callback:
        def after_iteration(self, info: Any) -> bool:
            logs = (info.metrics[f"validation_{half}"] for half in (0, 1))
            return not watch.stop_after(*(next(iter(log.values()))[-1] for log in logs))

    pools = [Pool(X, y, weight=weights, thread_count=1) for X, y, weights in [train, *halves]]
    model.fit(pools[0], eval_set=pools[1:], use_best_model=False, callbacks=[Callback()])
