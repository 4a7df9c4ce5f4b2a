"""Calls of the boosters' own `train` and `cv`, as the estimators that they amount to."""

from __future__ import annotations

from typing import Any, Callable

from crowdlearn.crowd.tracer.cheapen import ROUNDS, capped

PREFIXES = {"xgboost": "XGB", "lightgbm": "LGBM"}
ALIASES = {
    "eta": "learning_rate",
    "alpha": "reg_alpha",
    "lambda": "reg_lambda",
    "lambda_l1": "reg_alpha",
    "lambda_l2": "reg_lambda",
    "feature_fraction": "colsample_bytree",
    "bagging_fraction": "subsample",
    "bagging_freq": "subsample_freq",
    "min_data_in_leaf": "min_child_samples",
    **dict.fromkeys(ROUNDS, "n_estimators"),
}


def train_briefly(train: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Call `train(params, rows, num_boost_round, ...)` with few rounds."""
    params = {name: capped(name, value) for name, value in dict(args[0]).items()}
    rounds = capped("num_boost_round", None)
    if len(args) > 2:
        return train(params, args[1], rounds, *args[3:], **kwargs)
    return train(params, *args[1:], **{**kwargs, "num_boost_round": rounds})


def as_estimator(
    library: str, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[str, dict[str, Any]]:
    """The class name and parameters for the arguments of `train`."""
    rounds = args[2] if len(args) > 2 else kwargs.get("num_boost_round")
    given = {"num_boost_round": rounds, **dict(args[0])}
    params = {ALIASES.get(name, name): value for name, value in given.items()}
    has_classes = str(params.get("objective")).startswith(("binary", "multi"))
    return PREFIXES[library] + ("Classifier" if has_classes else "Regressor"), params
