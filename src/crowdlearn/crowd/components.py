"""What knowledge may name: estimator classes of four libraries, with plain parameters."""

import re
from dataclasses import dataclass
from importlib import import_module
from inspect import signature
from typing import Any, Literal

from crowdlearn.program.tree import Call, Ref, Value

Kind = Literal["transform", "classifier", "regressor"]

LOGARITHM = "sklearn.preprocessing.FunctionTransformer"
"""Stands for `numpy.log1p`, because knowledge may name no function."""

PUBLIC_CLASS = re.compile(
    r"(sklearn\.[a-z][a-z_]*(\.text)?|xgboost|lightgbm|catboost)\.[A-Z][A-Za-z0-9]*"
)
WORD = re.compile(r"[A-Za-z][\w-]{0,29}", re.ASCII)
# These say where and how a component runs, not what it learns.
OPERATIONAL = re.compile(
    r"input|memory|n_jobs|nthread|thread_count|silent|copy.*|warm_start|cache_size|task_type"
    r"|.*(verbos|seed|random_state|file|_dir|snapshot|device|gpu|logging|early_stop|eval_).*"
    r"|od_.*|use_best_model|metric_period|custom_.*|cat_features|missing|missing_values"
)


@dataclass(frozen=True)
class Component:
    """An estimator class that people used."""

    path: str
    kind: Kind
    programs: int
    """How many programs used it."""
    params: tuple[tuple[str, Value], ...] = ()
    """The arguments that most programs give it, which for most classes are none."""
    own: bool = False
    """Whether the user's own knowledge has it."""

    @property
    def call(self) -> Call:
        return as_call(self.path, dict(self.params))


def as_call(path: str, params: dict[str, Any]) -> Call:
    if path == LOGARITHM:
        params = {"func": Ref("numpy.log1p")}
    return Call(path, tuple(params.items()))


def estimator_class(path: str) -> Any:
    """Import the class at `path`, or give None if that is anything but an estimator."""
    if not PUBLIC_CLASS.fullmatch(path):
        return None
    module, _, name = path.rpartition(".")
    try:
        found = getattr(import_module(module), name)
    except (ImportError, AttributeError):
        return None
    is_estimator = isinstance(found, type) and all(hasattr(found, m) for m in ["fit", "get_params"])
    return found if is_estimator else None


def parameters_of(estimator: Any) -> set[str]:
    """The named arguments of a class. XGBoost and LightGBM declare most of theirs on a base."""
    bases = estimator.__mro__[: 1 if estimator.__module__.startswith("sklearn") else -1]
    return {
        name
        for base in bases
        for name, parameter in signature(base.__init__).parameters.items()
        if parameter.default is not parameter.empty
    }


def is_plain(name: str, value: object) -> bool:
    """Whether an argument is a number, a word or a few numbers, and steers only the learning."""
    if not WORD.fullmatch(name) or OPERATIONAL.fullmatch(name):
        return False
    if isinstance(value, tuple | list):
        return all(isinstance(item, int | float) and is_plain(name, item) for item in value)
    if isinstance(value, str):
        return bool(WORD.fullmatch(value))
    return value is None or (isinstance(value, int | float) and abs(value) < float("inf"))
