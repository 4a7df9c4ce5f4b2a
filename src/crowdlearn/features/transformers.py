"""Steps that scikit-learn lacks: by group, conditional and out of fold."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, is_classifier
from sklearn.model_selection import cross_val_predict

from crowdlearn.features.chain import Chain, Names, RowStep, Values, as_list, seeded, seeded_folds

# Statistics that are zero, not unknown, for a group without rows.
COUNTS = ("count", "size", "sum", "nunique")


def group_keys(rows: pd.DataFrame, by: Names) -> pd.Series:
    """One text per row that stands for its group. Gaps form a group like any other."""
    keys = pd.Series("", rows.index)
    for column in as_list(by):
        keys += rows[column].astype("str").fillna("") + "\x1f"
    return keys


def seconds(dates: pd.Series) -> pd.Series:
    return (dates - pd.Timestamp(0, tz=dates.dt.tz)).dt.total_seconds()


class GroupStatistic(RowStep):
    """A statistic of the input over the training rows of the same group.

    `statistic` is anything that pandas' `agg` takes, such as "mean", "median" or "size". With
    `relative`, the result is the input minus that statistic. A new group gets the statistic of
    all rows, or zero if it is a count or a sum.
    """

    def __init__(self, by: Names, statistic: Any = "mean", relative: bool = False) -> None:
        self.by = by
        self.statistic = statistic
        self.relative = relative

    @property
    def reads(self) -> list[str]:
        return as_list(self.by)

    def fit_transform(self, values: Values, y: Any, rows: pd.DataFrame) -> Values:
        self.table_ = values.groupby(group_keys(rows, self.by)).agg(self.statistic)
        self.fallback_ = 0 if self.statistic in COUNTS else values.agg(self.statistic)
        return self.transform(values, rows)

    def transform(self, values: Values, rows: pd.DataFrame) -> Values:
        found = self.table_.reindex(group_keys(rows, self.by)).set_axis(values.index)
        found = found.fillna(self.fallback_)
        return values - found if self.relative else found


class ByGroup(RowStep):
    """Fit `transformer` to each group apart, say to fill gaps with the group's own median.

    Groups that are new, or have under `min_rows` rows, use a fit to all rows. So do groups whose
    own fit gives other columns, as an imputer does when it sees nothing but gaps.
    """

    def __init__(self, by: Names, transformer: Any, min_rows: int = 5) -> None:
        self.by = by
        self.transformer = transformer
        self.min_rows = min_rows

    @property
    def reads(self) -> list[str]:
        return [*as_list(self.by), *Chain(self.transformer).reads]

    def fit_transform(self, values: Values, y: Any, rows: pd.DataFrame) -> Values:
        self.overall_ = Chain(self.transformer)
        output = self.overall_.fit_transform(values, y, rows).astype(float)
        self.chains_ = {}
        for key, at in rows.groupby(group_keys(rows, self.by)).indices.items():
            if len(at) >= self.min_rows and np.any(values.iloc[at].notna()):
                chain = Chain(self.transformer)
                own = chain.fit_transform(values.iloc[at], _take(y, at), rows.iloc[at])
                if own.ndim == output.ndim and (own.ndim == 1 or list(own) == list(output)):
                    self.chains_[key] = chain
                    output.iloc[at] = own.to_numpy(float)
        return output

    def transform(self, values: Values, rows: pd.DataFrame) -> Values:
        output = self.overall_.transform(values, rows).astype(float)
        for key, at in rows.groupby(group_keys(rows, self.by)).indices.items():
            if key in self.chains_:
                own = self.chains_[key].transform(values.iloc[at], rows.iloc[at])
                output.iloc[at] = own.to_numpy(float)
        return output


class When(RowStep):
    """Apply `then` to the rows where `condition(column)` holds; the rest get `otherwise`.

    `then` is fitted to those rows alone. `otherwise` is a number, or None to keep the input.
    """

    def __init__(
        self,
        column: str,
        condition: Callable[[pd.Series], Any],
        then: Any = None,
        otherwise: float | None = 0.0,
    ) -> None:
        self.column = column
        self.condition = condition
        self.then = then
        self.otherwise = otherwise

    @property
    def reads(self) -> list[str]:
        return [self.column, *Chain(self.then).reads]

    def fit_transform(self, values: Values, y: Any, rows: pd.DataFrame) -> Values:
        at = self._chosen(rows)
        self.chain_ = Chain(self.then)
        chosen = self.chain_.fit_transform(values.iloc[at], _take(y, at), rows.iloc[at])
        self.no_rows_ = chosen.iloc[:0]
        return self._fill(chosen, at, values)

    def transform(self, values: Values, rows: pd.DataFrame) -> Values:
        at = self._chosen(rows)
        chosen = self.chain_.transform(values.iloc[at], rows.iloc[at]) if len(at) else self.no_rows_
        return self._fill(chosen, at, values)

    def _chosen(self, rows: pd.DataFrame) -> np.ndarray:
        return np.flatnonzero(self.condition(rows[self.column]))

    def _fill(self, chosen: Values, at: np.ndarray, values: Values) -> Values:
        if self.otherwise is not None:
            return chosen.astype(float).reindex(values.index, fill_value=self.otherwise)
        output = values.astype(float)
        output.iloc[at] = chosen.to_numpy(float)
        return output


class OutOfFold(TransformerMixin, BaseEstimator):
    """The predictions of a model, or the output of a transformer that learns from the target.

    Each training row gets its value from a fit that did not see it, so the target cannot leak.
    """

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any) -> Self:
        self.estimator_ = seeded(self.estimator).fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any) -> np.ndarray:
        fitted = self.fit(X, y).estimator_
        if self._method != "transform":
            return cross_val_predict(fitted, X, y, cv=seeded_folds(), method=self._method)
        output = np.array(self.transform(X), dtype=float)
        for train, rest in seeded_folds().split(X):
            output[rest] = seeded(fitted).fit(X.iloc[train], y[train]).transform(X.iloc[rest])
        return output

    def transform(self, X: Any) -> np.ndarray:
        return getattr(self.estimator_, self._method)(X)

    @property
    def _method(self) -> str:
        if hasattr(self.estimator_, "transform"):
            return "transform"
        return "predict_proba" if is_classifier(self.estimator_) else "predict"


def _take(y: Any, at: np.ndarray) -> Any:
    return None if y is None else y[at]
