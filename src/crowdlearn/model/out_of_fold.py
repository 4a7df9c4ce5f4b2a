"""`out_of_fold.csv`: a line for each row of the training table, in its order."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from crowdlearn.model.steps import steps_of
from crowdlearn.table.target import Target
from crowdlearn.table.writing import as_inert_text

OUT_OF_FOLD = "out_of_fold.csv"
MOST_CLASSES = 100
"""Beyond this the file would take seconds to write, so the chances are left out."""
_STATUSES = ["no target", "not validated", "validated"]


def out_of_fold(
    table: pd.DataFrame,
    target: Target,
    roles: Mapping[str, str],
    validated: np.ndarray,
    predictions: np.ndarray,
    decisions: np.ndarray,
    classes: Any,
) -> str:
    """`validated` counts among the rows that have a target. Amounts are in the target's units."""
    places = np.full(len(table), -1)
    places[np.flatnonzero(target.rows)[validated]] = np.arange(len(validated))
    statuses = pa.array(_STATUSES).take(target.rows.astype(int) + (places >= 0))
    columns = [("row", pa.array(np.arange(1, len(table) + 1))), ("status", statuses)]
    lookup = pa.array(places, mask=places < 0)
    results = _results(target, validated, predictions, decisions, classes)
    columns += [(name, cells.take(lookup)) for name, cells in results]
    free = set(table) - set(dict(columns))
    keys = [name for name, role in roles.items() if role == "id" and name in free]
    columns[1:1] = [(name, _cells(table[name])) for name in keys[:1]]
    names, arrays = zip(*columns, strict=True)
    buffer = pa.BufferOutputStream()  # pandas would take seconds to write a large table.
    csv.write_csv(pa.table(list(arrays), as_inert_text(pd.Series(names)).tolist()), buffer)
    return str(buffer.getvalue(), "utf-8")


def amounts(pipeline: Any, predictions: np.ndarray) -> np.ndarray:
    """The members' average as the fitted blend would give it: in the target's own units."""
    options = steps_of(pipeline)[-1].get_params(deep=False)  # Only those in use are printed.
    values = np.expm1(predictions) if options.get("in_logs") else predictions
    return values.clip(min=0) if options.get("non_negative") else values


def _results(
    target: Target, rows: np.ndarray, predictions: np.ndarray, decisions: np.ndarray, classes: Any
) -> Iterator[tuple[str, Any]]:
    """Columns with a cell for each validated row."""
    actual = np.asarray(target.values).reshape(-1, len(target.names))[rows]
    if target.task == "regression":
        predicted = predictions.reshape(actual.shape)
    else:
        labels = np.reshape(classes, (len(target.names), -1))
        predicted = labels[np.arange(len(labels)), decisions.argmax(axis=-1).reshape(actual.shape)]
    for place, name in enumerate(target.names):
        yield f"{name}_actual", _cells(pd.Series(actual[:, place]))
        yield f"{name}_predicted", _cells(pd.Series(predicted[:, place]))
    if target.task == "multilabel":
        classes, predictions = target.names, predictions[:, :, 1]
    elif target.task == "regression" or len(classes) > MOST_CLASSES:
        return
    for label, chances in zip(classes, predictions.T, strict=True):
        yield f"p_{label}", pa.array(chances)


def _cells(values: pd.Series) -> Any:
    return pa.array(values if values.dtype.kind in "iuf" else as_inert_text(values))
