"""The components that common pandas and NumPy calls amount to."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Number
from typing import Any

LOGARITHMS = {"log", "log1p", "log10", "boxcox1p"}
SAME_AS = {
    "get_dummies": "OneHotEncoder",
    "factorize": "OrdinalEncoder",
    "cut": "KBinsDiscretizer",
    "qcut": "KBinsDiscretizer",
    "scale": "StandardScaler",
    "zscore": "StandardScaler",
    "minmax_scale": "MinMaxScaler",
    "robust_scale": "RobustScaler",
}
FILLERS = {"mean": "mean", "median": "median", "mode": "most_frequent"}


def idiom(name: str, args: Sequence[Any], previous: str) -> tuple[str, dict[str, Any]] | None:
    """The class and parameters that stand for a call, given the name of the call before it."""
    if name in {"fillna", "nan_to_num"}:
        strategy = FILLERS.get(previous, "constant")
        return "SimpleImputer", {} if strategy == "mean" else {"strategy": strategy}
    applied = getattr(args[0], "__name__", "") if args and name in {"apply", "map"} else ""
    if name in LOGARITHMS or applied in LOGARITHMS:
        return "FunctionTransformer", {"func": "log1p"}
    if name in {"map", "replace"} and _numbers_words(args):
        return "OrdinalEncoder", {}
    return (SAME_AS[name], {}) if name in SAME_AS else None


def _numbers_words(args: Sequence[Any]) -> bool:
    """Whether the arguments of `map` or `replace` turn a word into a number."""
    pair = args[:2]
    if args and isinstance(args[0], dict) and args[0]:
        pair = next(iter(args[0].items()))
        if isinstance(pair[1], dict):
            return _numbers_words(pair[1:])
    firsts = [side[0] if isinstance(side, list) and side else side for side in pair]
    if len(firsts) < 2:
        return False
    word, number = firsts
    return isinstance(word, str) and isinstance(number, Number) and number == number
