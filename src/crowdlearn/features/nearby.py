"""What near rows say of a row, once their other differences are allowed for."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from crowdlearn.features.chain import (
    Fault,
    Names,
    RowStep,
    Values,
    as_list,
    has_classes,
    seeded_folds,
)
from crowdlearn.features.transformers import group_keys, seconds

SIZES = (2, 8, 32)
"""How many neighbours each of the means is over."""
OUTPUTS = (*(f"near_{size}" for size in SIZES), "estimate")
APART = 1e6
"""The distance between groups, in standard deviations."""
TREES = {"num_leaves": 24, "learning_rate": 0.15, "max_bin": 63, "min_data_per_group": 20}
TREE_COUNT = 40


class NearResiduals(RowStep):
    """How far the target of near rows lies above what their inputs suggest.

    This is how a house is valued: by what its neighbours fetched, for houses of their size.
    Small trees predict the target from the input. The output is the mean of their residuals over
    the 2, 8 and 32 training rows that are nearest in the columns `near` and in the same group
    `by`, and then their estimate, corrected by those means. Training rows get it out of fold.
    """

    def __init__(self, near: Names, by: Names = None, in_logs: bool = False) -> None:
        self.near = near
        self.by = by
        self.in_logs = in_logs

    @property
    def reads(self) -> list[str]:
        return [*as_list(self.near), *as_list(self.by)]

    def fit_transform(self, values: Values, y: Any, rows: pd.DataFrame) -> Values:
        if y is None or (has_classes(y) and y.max() > 1):
            raise Fault(
                "NearResiduals needs a target of amounts or of two classes. "
                "Use OutOfFold(KNeighborsClassifier()) for more."
            )
        y = np.log1p(y.clip(min=0)) if self.in_logs else y.astype(float)
        inputs, near = pd.DataFrame(values), _numbers(rows[as_list(self.near)])
        self.levels_ = {
            name: pd.Index(inputs[name].dropna().unique()) for name in inputs.select_dtypes("str")
        }
        self.centre_, self.spread_ = near.mean(), near.std().replace(0, 1)
        self.groups_ = pd.Index(group_keys(rows, self.by).unique())
        matrix, points = self._inputs(values), self._points(rows)
        categories = [inputs.columns.get_loc(name) for name in self.levels_]
        self.known_ = _Known(matrix, points, y, categories)
        output = np.empty((len(y), len(OUTPUTS)))
        for train, rest in seeded_folds().split(y):
            known = _Known(matrix[train], points[train], y[train], categories)
            output[rest] = known.around(matrix[rest], points[rest])
        return pd.DataFrame(output, rows.index, OUTPUTS)

    def transform(self, values: Values, rows: pd.DataFrame) -> Values:
        output = self.known_.around(self._inputs(values), self._points(rows))
        return pd.DataFrame(output, rows.index, OUTPUTS)

    def _inputs(self, values: Values) -> np.ndarray:
        inputs = pd.DataFrame(values).copy()
        for name, levels in self.levels_.items():
            inputs[name] = levels.get_indexer(inputs[name]) + 1  # Gaps and new values are 0.
        return _numbers(inputs).to_numpy()

    def _points(self, rows: pd.DataFrame) -> np.ndarray:
        scaled = (_numbers(rows[as_list(self.near)]) - self.centre_) / self.spread_
        groups = self.groups_.get_indexer(group_keys(rows, self.by))
        return np.column_stack([scaled.fillna(0).clip(-100, 100), APART * groups])


class _Known:
    """Rows whose target is known: where they lie, and by how much the trees miss each."""

    def __init__(
        self, inputs: np.ndarray, points: np.ndarray, y: np.ndarray, categories: list[int]
    ) -> None:
        self.points, self.mean = KDTree(points), y.mean()
        self.trees = _trees(inputs, y, categories) if inputs.size else None
        # The search marks a missing neighbour by the place after the last row.
        self.residuals = np.append(y - self._estimate(inputs), 0)

    def around(self, inputs: np.ndarray, points: np.ndarray) -> np.ndarray:
        distances, at = self.points.query(points, SIZES[-1], distance_upper_bound=APART / 2)
        sums, counts = self.residuals[at].cumsum(axis=1), np.isfinite(distances).cumsum(axis=1)
        means = (sums / (counts + 0.5))[:, np.subtract(SIZES, 1)]  # A lone neighbour says less.
        return np.column_stack([means, self._estimate(inputs) + means.mean(axis=1)])

    def _estimate(self, inputs: np.ndarray) -> Any:
        return self.mean if self.trees is None else self.trees.predict(inputs, num_threads=1)


def _numbers(frame: pd.DataFrame) -> pd.DataFrame:
    columns = {name: seconds(c) if c.dtype.kind == "M" else c for name, c in frame.items()}
    return pd.DataFrame(columns, frame.index, dtype=float)


def _trees(inputs: np.ndarray, y: np.ndarray, categories: list[int]) -> Any:
    import lightgbm  # Most features have no use for it, and it is slow to import.

    from crowdlearn.features.baseline import REPEATABLE

    rows = lightgbm.Dataset(inputs, y, categorical_feature=categories)
    return lightgbm.train(TREES | REPEATABLE, rows, TREE_COUNT)
