"""What a grammar file may name: estimator classes, their parameters and score functions."""

from collections.abc import Collection
from importlib import import_module
from inspect import signature

from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils._param_validation import validate_parameter_constraints

from crowdlearn.crowd.components import OPERATIONAL, Kind, estimator_class, parameters_of
from crowdlearn.errors import InputError, unknown
from crowdlearn.program.catalogue import BY_PATH

SCORES = ("chi2", "f_classif", "f_regression", "r_regression")
_SKLEARN = """
    preprocessing linear_model tree ensemble neighbors svm feature_selection decomposition impute
    naive_bayes neural_network discriminant_analysis kernel_approximation kernel_ridge cluster
    gaussian_process random_projection calibration dummy compose
"""
# In this order, so that a booster is imported only for a name that scikit-learn lacks.
MODULES = (*(f"sklearn.{name}" for name in _SKLEARN.split()), "lightgbm", "xgboost", "catboost")


def find_component(name: str) -> str:
    """The import path of the estimator class that has this name, or this path."""
    for path in (name, *(f"{module}.{name}" for module in MODULES)):
        if estimator_class(path) and (transforms(path) or kind_of(path) != "transform"):
            return path
    paths = (f"{module}.{each}" for module in MODULES for each in dir(import_module(module)))
    known = [path.rpartition(".")[2] for path in paths if estimator_class(path)]
    raise unknown("component", name, [each for each in known if each != name])


def check_parameters(path: str, names: Collection[str]) -> None:
    estimator = estimator_class(path)
    arguments = signature(estimator).parameters.values()
    needed = [a.name for a in arguments if a.default is a.empty and a.kind != a.VAR_KEYWORD]
    known = {
        *needed,
        *parameters_of(estimator),
        *(BY_PATH[path].choices if path in BY_PATH else ()),
    }
    for name in names:
        if name not in known:
            raise unknown(f"{estimator.__name__} parameter", name, sorted(known))
        if OPERATIONAL.fullmatch(name) and name != "early_stopping":
            raise InputError(f"A grammar cannot set {name!r}, which is about the run. Remove it.")
    for name in needed:
        if name not in names:
            raise InputError(f"{estimator.__name__} needs the parameter {name!r}. Add it.")


def check_value(path: str, name: str, value: object) -> None:
    """Refuse what scikit-learn would refuse in every trial. The boosters declare no limits."""
    estimator = estimator_class(path)
    try:
        limits = getattr(estimator, "_parameter_constraints", {})
        validate_parameter_constraints(limits, {name: value}, estimator.__name__)
    except ValueError as error:
        raise InputError(str(error)) from None


def kind_of(path: str) -> Kind:
    # CatBoost's classes have none of scikit-learn's bases.
    if path.endswith("Classifier") or issubclass(estimator_class(path), ClassifierMixin):
        return "classifier"
    if path.endswith("Regressor") or issubclass(estimator_class(path), RegressorMixin):
        return "regressor"
    return "transform"


def transforms(path: str) -> bool:
    return hasattr(estimator_class(path), "fit_transform")
