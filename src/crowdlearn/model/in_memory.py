"""Frames, arrays and sparse matrices from Python, as the tables that a run works on."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, is_classifier
from sklearn.utils.validation import check_array, column_or_1d

from crowdlearn.errors import InputError, listed
from crowdlearn.model.preparing import Examples
from crowdlearn.model.saved import Model
from crowdlearn.table.drift import FEWEST_ROWS, conform, with_trained_names
from crowdlearn.table.reading import as_frame
from crowdlearn.table.schema import ColumnChoices
from crowdlearn.table.spelling import parsed

WIDE_FRAME = 1000
"""Columns past which a frame of sparse columns is not made dense."""


def examples_of(
    estimator: BaseEstimator,
    X: Any,
    y: Any,
    choices: ColumnChoices,
    sample_weight: Any = None,
    groups: Any = None,
) -> tuple[Examples, ColumnChoices]:
    """Everything goes by position. The estimator is told its columns, as scikit-learn asks."""
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
    is_sparse = sparse.issparse(X) or (_is_wide_and_sparse(X) and choices == ColumnChoices())
    matrix = _as_matrix(X) if is_sparse else None
    table = _as_table(X) if matrix is None else pd.DataFrame(index=range(matrix.shape[0]))
    vars(estimator).pop("feature_names_in_", None)
    estimator.n_features_in_ = (table if matrix is None else matrix).shape[1]
    if _has_names(X):
        names = table.columns if matrix is None else X.columns.astype(str)
        estimator.feature_names_in_ = names.to_numpy(dtype=object)
    targets = _targets(y, is_classifier(estimator), taken=table.columns)
    extra = dict(targets.items())
    for option, name, values in (
        ("weight", "sample_weight", sample_weight),
        ("group", "groups", groups),
    ):
        if values is not None:
            if getattr(choices, option):
                raise InputError(f"Both `{option}` and `{name}` are given. Choose one.")
            name = _free(name, [*table, *extra])
            chosen: dict[str, Any] = {option: name}
            extra[name], choices = np.asarray(values), replace(choices, **chosen)
    for name, column in extra.items():
        if column.shape != (len(table),):
            raise InputError(f"{name!r} has the shape {column.shape}, but X has {len(table)} rows.")
    table = pd.concat([table, pd.DataFrame(extra)], axis=1)
    classify = is_classifier(estimator)
    return Examples(table, list(targets), matrix=matrix, classify=classify, verbatim=True), choices


def rows_for(estimator: BaseEstimator, model: Model, X: Any) -> Any:
    """New rows as the pipeline takes them. Columns go by name if they have one, else by place."""
    if not model.run["profile"] and _has_names(X) and hasattr(estimator, "feature_names_in_"):
        names = estimator.feature_names_in_.tolist()
        frame = X.rename(columns=str) if isinstance(X, pd.DataFrame) else as_frame(X)
        X = with_trained_names(frame, names)[names]
    rows = _as_matrix(X) if sparse.issparse(X) or not model.run["profile"] else _as_table(X)
    if not (_has_names(X) and hasattr(estimator, "feature_names_in_")):
        expected = getattr(estimator, "n_features_in_", rows.shape[1])
        if rows.shape[1] != expected:
            raise InputError(
                f"X has {rows.shape[1]} features, but {type(estimator).__name__} is expecting "
                f"{expected} features as input."
            )
        if model.run["profile"]:
            rows = pd.DataFrame(rows.toarray()) if sparse.issparse(rows) else rows
            rows = rows.set_axis(list(model.run["columns"])[:expected], axis=1)
    if model.run["profile"] and not _is_plain(rows, model.run):
        rows, notes = conform(with_trained_names(rows, model.run["needed"]), model.run["profile"])
        for note in notes:
            warnings.warn(note, stacklevel=4)
    return rows


def _is_plain(rows: pd.DataFrame, run: dict[str, Any]) -> bool:
    """Whether `conform` would find nothing. This spares a lone row its milliseconds."""
    if len(rows) >= FEWEST_ROWS or run["profile"]["missing"]:
        return False
    dtypes = dict(zip(rows.columns.tolist(), rows.dtypes, strict=True))
    return set(run["needed"]) <= set(dtypes) and all(
        parsed(rows[name].astype("str"), facts["dates"]).all()
        if "dates" in facts
        else "quantiles" not in facts or dtypes[name].kind in "iuf"
        for name, facts in run["profile"]["columns"].items()
    )


def _has_names(X: Any) -> bool:
    is_records = isinstance(X, list) and bool(X) and isinstance(X[0], dict)
    return is_records or (isinstance(X, dict) and not sparse.issparse(X)) or hasattr(X, "columns")


def _is_wide_and_sparse(X: Any) -> bool:
    """As `get_dummies(sparse=True)` gives it. Such a frame is fitted as the matrix that it is."""
    if not isinstance(X, pd.DataFrame) or X.shape[1] <= WIDE_FRAME:
        return False
    return all(isinstance(kind, pd.SparseDtype) and kind.fill_value == 0 for kind in X.dtypes)


def _as_matrix(X: Any) -> Any:
    return sparse.csr_matrix(check_array(X, accept_sparse="csr", dtype=float, ensure_min_samples=0))


def _as_table(X: Any) -> pd.DataFrame:
    if not _has_names(X):
        X = np.array(X, dtype=object) if isinstance(X, list) else X
        X = check_array(X, dtype=None, ensure_all_finite=False, ensure_min_samples=0)
    return as_frame(X)


def _targets(y: Any, classify: bool, taken: pd.Index) -> pd.DataFrame:
    y = y.to_pandas() if hasattr(y, "to_pandas") else y.toarray() if sparse.issparse(y) else y
    if not isinstance(y, pd.Series | pd.DataFrame):
        y = np.asarray(y)
        y = column_or_1d(y, warn=True) if classify and y.shape[1:] == (1,) else y
    targets = as_frame(y)
    if not isinstance(y, pd.DataFrame) and getattr(y, "name", None) is None:
        count = targets.shape[1]
        names = ["target"] if count == 1 else [f"target_{n}" for n in range(1, count + 1)]
        targets.columns = [_free(name, taken) for name in names]
    if shared := [name for name in targets if name in taken]:
        if all(name.isdecimal() for name in shared):  # Both were numbered by default.
            return targets.rename(columns=lambda name: _free(f"target_{name}", taken))
        raise InputError(f"X holds the target {listed(shared)}. Drop it from X.")
    return targets


def _free(name: str, taken: Any) -> str:
    while name in taken:
        name += "_"
    return name
