"""Fit a booster or a network for its rounds or until a deadline, whichever comes first.

What was cut short equals the same learner with fewer rounds, so the printed program repeats it.
"""

import time
from typing import Any

import numpy as np


def fit_until(model: Any, X: Any, y: np.ndarray, deadline: float, **params: Any) -> int | None:
    """The rounds that it got, or None for a learner that cannot be stopped."""
    fit = _FITS.get(type(model).__module__.partition(".")[0])
    fit = _network if hasattr(model, "epochs") else fit
    if fit is None:
        model.fit(X, y, **params)
        return None
    timer = _Timer(deadline)
    fit(model, X, y, timer, **params)
    return timer.rounds


class _Timer:
    def __init__(self, deadline: float) -> None:
        self.deadline, self.rounds, self._last = deadline, 0, 0.0

    def is_last_round(self) -> bool:
        """Call after each round: whether another as long would end too late."""
        now = time.time()
        seconds = now - self._last if self.rounds else 0.0
        self.rounds, self._last = self.rounds + 1, now
        return now + seconds > self.deadline


def _lightgbm(model: Any, X: Any, y: np.ndarray, timer: _Timer, **params: Any) -> None:
    from lightgbm.callback import EarlyStopException

    def callback(state: Any) -> None:
        if timer.is_last_round():
            raise EarlyStopException(state.iteration, [])

    model.fit(X, y, callbacks=[callback], **params).set_params(n_estimators=timer.rounds)


def _xgboost(model: Any, X: Any, y: np.ndarray, timer: _Timer, **params: Any) -> None:
    from xgboost.callback import TrainingCallback

    class Callback(TrainingCallback):
        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            return timer.is_last_round()

    model.set_params(callbacks=[Callback()]).fit(X, y, **params)
    model.callbacks, model.n_estimators = None, timer.rounds


def _catboost(model: Any, X: Any, y: np.ndarray, timer: _Timer, **params: Any) -> None:
    # This default changes below 200 trees, and would then differ in the program.
    fewest = 0 if "leaf_estimation_iterations" in model.get_params() else 200

    class Callback:
        def after_iteration(self, info: Any) -> bool:
            return not (timer.is_last_round() and timer.rounds >= fewest)

    model.fit(X, y, callbacks=[Callback()], **params)


def _network(model: Any, X: Any, y: np.ndarray, timer: _Timer, **params: Any) -> None:
    for _ in model.epochs(X, y, **params):
        if timer.is_last_round():
            break
    model.set_params(max_iter=timer.rounds)


_FITS = {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}
