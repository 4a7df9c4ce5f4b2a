"""Make fits quick. Which components a program uses matters here, not how well they score."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from crowdlearn.crowd.tracer.lineage import library_of

ROUNDS = ["n_estimators", "iterations", "num_boost_round", "num_iterations", "num_trees"]
CAPS = {**dict.fromkeys(ROUNDS, 4), "max_iter": 20, "n_iter": 20, "n_alphas": 3, "n_jobs": 1}
FOLDS = 2


class Capped(int):
    """A lowered setting that remembers the program's own, even in a clone of its estimator."""

    original: Any = None


def capped(name: str, value: Any) -> Any:
    """The value for a parameter, lowered if it sets how long a fit takes."""
    name = name.rpartition("__")[2]
    if name not in CAPS or isinstance(value, Capped) or (value is None and name not in ROUNDS):
        return value
    return _replace(value, CAPS[name])


def is_estimator(value: Any) -> bool:
    return hasattr(type(value), "get_params") and hasattr(type(value), "fit")


def cheapen(estimator: Any) -> None:
    """Cap an estimator and all that it holds, in place."""
    for part in [estimator, *estimator.get_params().values()]:
        if is_estimator(part):
            with suppress(Exception):  # A fitted CatBoost model refuses any change.
                part.set_params(**_cheaper(part))


def _cheaper(estimator: Any) -> dict[str, Any]:
    params = estimator.get_params(deep=False)
    if library_of(estimator) == "catboost" and not params.keys() & ROUNDS:
        params["iterations"] = None
    changes = {name: capped(name, params[name]) for name in params.keys() & CAPS.keys()}
    for grid in params.keys() & {"param_grid", "param_distributions"}:
        changes.update({grid: _one_candidate(params[grid]), "cv": FOLDS, "refit": True})
        if not isinstance(params["scoring"], str):
            changes["scoring"] = None
    if params.get("cv") is not None and params["cv"] != "prefit":
        changes["cv"] = _replace(params["cv"], FOLDS)
    if "step" in params:
        changes["step"] = _replace(params["step"], 1000)  # Eliminate features all at once.
    return changes


def _replace(value: Any, cap: int) -> Capped:
    replacement = Capped(cap)
    replacement.original = getattr(value, "original", value)
    return replacement


def _one_candidate(grid: Any) -> dict[str, list[Any]]:
    from sklearn.model_selection import ParameterSampler

    (candidate,) = ParameterSampler(grid, n_iter=1, random_state=0)
    for value in filter(is_estimator, candidate.values()):
        cheapen(value)
    return {name: [capped(name, value)] for name, value in candidate.items()}
