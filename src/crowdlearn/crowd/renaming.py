"""Today's class and parameters for those that a traced program used."""

import warnings
from contextlib import suppress
from functools import cache, lru_cache
from inspect import signature
from typing import Any

from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import all_estimators

from crowdlearn.crowd.components import (
    LOGARITHM,
    Kind,
    estimator_class,
    is_plain,
    parameters_of,
)

RENAMED = {
    "Imputer": "SimpleImputer",
    "RandomizedPCA": "PCA",
    "LDA": "LinearDiscriminantAnalysis",
    "QDA": "QuadraticDiscriminantAnalysis",
    # People use these on features too, one column at a time.
    "LabelEncoder": "OrdinalEncoder",
    "LabelBinarizer": "OneHotEncoder",
}
BOOSTERS = {"XGB": "xgboost", "LGBM": "lightgbm", "CatBoost": "catboost"}
TIED_TO_A_TASK = {
    *["objective", "loss_function", "classes_count", "scale_pos_weight", "base_score"],
    *["fill_value", "constant"],
}


def current_path(name: str, params: dict[str, Any]) -> str | None:
    """The public import path of a class, or None if it has no successor."""
    for prefix, library in BOOSTERS.items():
        if name.startswith(prefix):
            return f"{library}.{name}" if estimator_class(f"{library}.{name}") else None
    path = _sklearn_paths().get(RENAMED.get(name, name))
    return None if path == LOGARITHM and params.get("func") != "log1p" else path


@cache
def kind_of(path: str) -> Kind | None:
    estimator = estimator_class(path)
    if issubclass(estimator, ClassifierMixin) or path.endswith("Classifier"):
        return "classifier"
    if issubclass(estimator, RegressorMixin) or path.endswith("Regressor"):
        return "regressor"
    return "transform" if hasattr(estimator, "transform") else None


def current_params(path: str, params: dict[str, Any]) -> dict[str, Any]:
    """Those that are plain, hold for any table, and still mean something."""
    plain = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in sorted(params.items())
        if is_plain(name, value) and name not in TIED_TO_A_TASK
    }
    return {name: value for name, value in plain.items() if _is_accepted(path, name, value)}


@lru_cache(maxsize=None, typed=True)
def _is_accepted(path: str, name: str, value: Any) -> bool:
    estimator = estimator_class(path)
    if name not in parameters_of(estimator):
        return False
    if not path.startswith("sklearn."):
        return True
    with suppress(ValueError, TypeError, Warning), warnings.catch_warnings(action="error"):
        estimator(**{name: value})._validate_params()
        return signature(estimator).parameters[name].default not in ("deprecated", value)
    return False


@cache
def _sklearn_paths() -> dict[str, str]:
    paths = {name: f"{found.__module__.split('._')[0]}.{name}" for name, found in all_estimators()}
    return {name: path for name, path in paths.items() if estimator_class(path)}
