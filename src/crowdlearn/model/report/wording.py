"""Numbers and names as the page writes them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

LONGEST_NAME = 60
_LEARNERS = {
    "lightgbm": "LightGBM",
    "catboost": "CatBoost",
    "xgboost": "XGBoost",
    "svm": "SVM",
    "kernel ridge": "kernel ridge",
    "logistic": "logistic regression",
    "ridge": "ridge regression",
    "network": "neural network",
    "naive bayes": "naive Bayes",
}
_METRICS = {
    "roc_auc": "ROC AUC",
    "f1": "F1",
    "f1_macro": "macro F1",
    "rmse": "RMSE",
    "mae": "MAE",
    "rmsle": "RMSLE",
    "r2": "R²",
    "scorer": "score",
}


def figure(number: float | None, digits: int = 4) -> str:
    """To so many significant digits, and without an exponent where that is practical."""
    if number is None or not np.isfinite(number):
        return "n/a"
    if number and not 1e-6 <= abs(number) < 1e13:
        return f"{number:.{digits}g}"
    rounded = float(f"{number:.{digits}g}") + 0.0
    if 1000 <= abs(rounded) < 10_000 and digits < 5:
        return f"{number:.0f}"  # It may be a year.
    if abs(rounded) >= 10_000 and rounded % 1 == 0:
        return f"{rounded:,.0f}"
    return np.format_float_positional(rounded, trim="-")


def figures(numbers: Sequence[float]) -> list[str]:
    """With the fewest digits, from three, that keep different numbers apart."""
    for digits in range(3, 13):
        texts = [figure(number, digits) for number in numbers]
        if len(set(texts)) == len(set(numbers)):
            break
    return texts


def percent(share: float) -> str:
    """With a decimal near the ends, and never 0% or 100% unless it is."""
    if not np.isfinite(share):
        return "n/a"
    if 0 < min(share, 1 - share) < 0.001:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.{int(0 < min(share, 1 - share) < 0.05)}%}"


def shortened(name: object) -> str:
    text = str(name)
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…"


def quoted(name: object) -> str:
    return f"“{shortened(name)}”"


def in_words(names: Iterable[object], most: int = 3) -> str:
    """As in: “a”, “b” and 4 more."""
    texts = [quoted(name) for name in names]
    *others, last = texts if len(texts) <= most else [*texts[:most], f"{len(texts) - most:,} more"]
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def metric_name(name: str) -> str:
    return _METRICS.get(name, name.replace("_", " "))


def program_name(title: str) -> str:
    pattern = rf"\b({'|'.join(_LEARNERS)})(?= on |$)"
    return re.sub(pattern, lambda match: _LEARNERS[match[0]], title)


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]
