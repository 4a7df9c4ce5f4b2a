"""Fit a booster or a network for its rounds or until a deadline, whichever comes first.

What was cut short equals the same learner with fewer rounds, so the printed program repeats it.
"""

import time
from typing import Any

import numpy as np

from crowdlearn.search.rounds import callback_for, library_of

STEADY_CATBOOST = 200
"""Below so many trees its default `leaf_estimation_iterations` changes."""


def fit_until(model: Any, X: Any, y: np.ndarray, deadline: float, **params: Any) -> int | None:
    """The rounds that it got, or None for a learner that cannot be stopped."""
    timer = _Timer(deadline)
    match library_of(model):
        case "lightgbm":
            model.fit(X, y, callbacks=[callback_for(model, timer.is_last_round)], **params)
            model.set_params(n_estimators=timer.rounds)
        case "xgboost":
            model.set_params(callbacks=[callback_for(model, timer.is_last_round)])
            model.fit(X, y, **params)
            model.callbacks, model.n_estimators = None, timer.rounds
        case "catboost":
            if "leaf_estimation_iterations" not in model.get_params():
                timer.fewest = STEADY_CATBOOST
            model.fit(X, y, callbacks=[callback_for(model, timer.is_last_round)], **params)
        case _ if hasattr(model, "epochs"):
            any(map(timer.is_last_round, model.epochs(X, y, **params)))
            model.set_params(max_iter=timer.rounds)
        case _:
            model.fit(X, y, **params)
            return None
    return timer.rounds


class _Timer:
    def __init__(self, deadline: float) -> None:
        self.deadline, self.rounds, self.fewest, self._last = deadline, 0, 0, 0.0

    def is_last_round(self, _: object) -> bool:
        """Call after each round: whether another as long would end too late."""
        now = time.time()
        seconds = now - self._last if self.rounds else 0.0
        self.rounds, self._last = self.rounds + 1, now
        return now + seconds > self.deadline and self.rounds >= self.fewest
