"""Run functions and transformers in a row, giving each the shape that it expects."""

from abc import ABC, abstractmethod
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags

from crowdlearn.errors import InputError

Values: TypeAlias = pd.Series | pd.DataFrame
Names: TypeAlias = str | list[str] | None
MOST_COLUMNS = 1000


class Fault(InputError):
    """Something wrong with a feature. The message says what, and what to try.

    `quote` is another library's message. It may hold cells of the table, so it is never committed.
    """

    def __init__(self, reason: str, quote: str = "") -> None:
        super().__init__(f"{reason} {quote}".strip())
        self.reason, self.quote = reason, quote


def as_list(items: Any) -> list[Any]:
    if items is None:
        return []
    return list(items) if isinstance(items, list | tuple) else [items]


def seeded_folds(count: int = 5) -> KFold:
    return KFold(count, shuffle=True, random_state=0)


def has_classes(y: Any) -> bool:
    """Features get amounts as floats, and classes as integer codes."""
    return np.asarray(y).dtype.kind != "f"


class RowStep(BaseEstimator, ABC):
    """A step that also consults other columns of the raw `rows`, such as a group or a date."""

    @property
    @abstractmethod
    def reads(self) -> list[str]:
        """The columns that it needs in `rows`."""

    @abstractmethod
    def fit_transform(self, values: Values, y: Any, rows: pd.DataFrame) -> Values: ...

    @abstractmethod
    def transform(self, values: Values, rows: pd.DataFrame) -> Values: ...

    def fit(self, values: Values, y: Any, rows: pd.DataFrame) -> Self:
        self.fit_transform(values, y, rows)
        return self


class Chain(RowStep):
    """Steps that feed one another. One column stays a Series until a step widens it."""

    def __init__(self, steps: Any = None) -> None:
        self.steps = steps

    @property
    def reads(self) -> list[str]:
        steps = [step for step in as_list(self.steps) if isinstance(step, RowStep)]
        return [column for step in steps for column in step.reads]

    def fit_transform(self, values: Values, y: Any, rows: pd.DataFrame) -> Values:
        self.steps_ = [_fresh(step, y) for step in as_list(self.steps)]
        for step in self.steps_:
            if isinstance(step, RowStep):
                values = step.fit_transform(values, y, rows)
            elif hasattr(step, "fit_transform"):
                result = step.fit_transform(_shaped(values, step), y)
                values = _labelled(result, values, step, rows.index)
            else:
                if hasattr(step, "fit"):
                    step.fit(_shaped(values, step), y)
                values = _apply(step, values, rows)
        if values.ndim == 2 and values.shape[1] > MOST_COLUMNS:
            raise Fault(
                f"It gives {values.shape[1]} columns, and the limit is {MOST_COLUMNS}. "
                "Narrow it with TruncatedSVD, or use TargetEncoder for a many-valued category."
            )
        return values

    def transform(self, values: Values, rows: pd.DataFrame) -> Values:
        for step in self.steps_:
            values = _apply(step, values, rows)
        return values


def seeded(estimator: Any) -> Any:
    """An unfitted copy, in which every seed that was left open is fixed."""
    estimator = clone(estimator, safe=False)
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    seeds = {name: 0 for name in params if name.endswith("random_state") and params[name] is None}
    return estimator.set_params(**seeds) if seeds else estimator


def _fresh(step: Any, y: Any) -> Any:
    if isinstance(step, type):
        raise Fault(f"{step.__name__} is a class. Write {step.__name__}() to make a step of it.")
    if not hasattr(step, "transform"):
        if callable(step):
            return step
        advice = "Wrap a model in OutOfFold(...)." if hasattr(step, "predict") else "Remove it."
        raise Fault(f"The step {step!r} is neither a function nor a transformer. {advice}")
    step = seeded(step)
    if isinstance(step, TargetEncoder):
        # Left alone, it shuffles without a seed and takes whole prices for classes.
        if isinstance(step.cv, int):
            step.set_params(cv=seeded_folds(step.cv))
        if not has_classes(y):
            step.set_params(target_type="continuous")
    return step


def _apply(step: Any, values: Values, rows: pd.DataFrame) -> Values:
    if isinstance(step, RowStep):
        return step.transform(values, rows)
    result = step.transform(_shaped(values, step)) if hasattr(step, "transform") else step(values)
    return _labelled(result, values, step, rows.index)


def _shaped(values: Values, transformer: Any) -> Values:
    """Text vectorizers take one dimension, and all other transformers two."""
    if isinstance(transformer, BaseEstimator) and not get_tags(transformer).input_tags.two_d_array:
        return (values if values.ndim == 1 else values.iloc[:, 0]).fillna("")
    return values.to_frame(str(values.name)) if values.ndim == 1 else values


def _labelled(result: Any, given: Values, step: Any, index: pd.Index) -> Values:
    """Whatever a step returned, as pandas data on the rows that it was given."""
    if np.shape(result)[:1] != (len(index),):
        raise Fault(
            f"A step turned {len(index)} rows into a {type(result).__name__} of shape "
            f"{np.shape(result)}. Return one value, or one row of values, for each row."
        )
    if sparse.issparse(result):
        if result.shape[1] > MOST_COLUMNS:
            return result  # Too wide to hold densely; the next step has to narrow it.
        result = result.toarray()
    if not isinstance(result, Values):
        if np.ndim(result) == 1:
            return pd.Series(result, index, name=getattr(given, "name", None))
        result = pd.DataFrame(result, index, _output_names(step))
    elif not result.index.equals(index):
        reordered = result.index.is_unique and result.index.isin(index).all()
        result = result.loc[index] if reordered else result.set_axis(index)
    if result.ndim == 1:
        return result
    return result.iloc[:, 0] if result.shape[1] == given.ndim == 1 else result.rename(columns=str)


def _output_names(step: Any) -> Any:
    try:
        return step.get_feature_names_out()
    except AttributeError:  # A pipeline has the method even when one of its steps lacks it.
        return None
