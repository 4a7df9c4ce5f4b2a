"""The outcomes in a table that is scored. Unlike a training target, they need not vary."""

from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError, listed
from crowdlearn.table.names import resolve
from crowdlearn.table.spelling import (
    filled_counts,
    number_spelling,
    plain_numbers,
    table_has_decimal_commas,
)
from crowdlearn.table.tidy import as_category

GAP = -1


def truth_of(cells: pd.DataFrame, run: dict[str, Any], classes: Any) -> tuple[np.ndarray, ...]:
    """Numbers or class codes, and which rows have them."""
    columns = [cells[resolve(name, cells)] for name in run["targets"]]
    if run["task"] == "regression":
        commas = bool(table_has_decimal_commas(cells))
        y = np.column_stack([_numbers(column, commas) for column in columns])
        known = ~np.isnan(y)
    else:
        each = classes if run["task"] == "multilabel" else [classes]
        is_open = run["task"] == "multiclass"
        y = np.column_stack([_codes(*pair, is_open) for pair in zip(columns, each, strict=True)])
        known = y != GAP
    return y if len(columns) > 1 else y[:, 0], known.all(axis=1)


def codes_of(cells: pd.Series, classes: np.ndarray) -> np.ndarray:
    """Each cell's place among the classes, `GAP`, or `len(classes)` for any other label."""
    places, distinct = cells.astype("str").factorize(use_na_sentinel=False)
    typed, labels = pd.Series(distinct), pd.Series([str(label) for label in classes])
    codes = np.where(as_category(typed) == "", GAP, len(classes))
    # From the loosest match to the exact one, which has the last word.
    for spell in (lambda text: as_category(text).str.lower(), as_category, lambda text: text):
        keys = spell(labels).drop_duplicates(keep=False)
        found = spell(typed).map({key: code for code, key in keys.items() if key})
        codes = np.where(found.notna(), found.fillna(0), codes)
    return codes.astype(np.int16)[places]


def _codes(cells: pd.Series, classes: np.ndarray, is_open: bool) -> np.ndarray:
    """An open set of classes may gain a few. Otherwise a strange label is a misspelling."""
    codes = codes_of(cells, classes)
    strange = codes == len(classes)
    if strange.sum() > 0.5 * is_open * np.sum(codes != GAP):
        raise InputError(
            f"The target {cells.name!r} holds {str(cells[strange].iloc[0])!r}, but the model's "
            f"classes are {listed(classes.tolist())}. Respell it, or declare it with --missing."
        )
    return codes


def _numbers(cells: pd.Series, commas: bool) -> np.ndarray:
    numbers = plain_numbers(cells)
    if numbers is None or (commas and cells.dtype == "str"):
        numbers = number_spelling(filled_counts(cells), commas).read(cells).to_numpy()
    unread = cells[~np.isfinite(numbers)]
    if len(unread := unread[as_category(unread) != ""]):
        raise InputError(
            f"The target {cells.name!r} holds {str(unread.iloc[0])!r}, which is not a finite "
            "number. Mend it, or declare it with --missing."
        )
    return numbers
