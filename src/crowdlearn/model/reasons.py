"""The columns that moved each row's prediction most, in words."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError
from crowdlearn.model.effects import column_effects
from crowdlearn.model.saved import Model
from crowdlearn.table.drift import with_trained_names

MOST_EFFECTS = 5_000_000
"""How many are held at a time: one for each row, column and class."""
LONGEST_VALUE = 40


def reasons(model: Model, rows: Any, count: int, typed: pd.DataFrame | None = None) -> pd.DataFrame:
    """The columns `reason_1` and so on. They quote the cells of `typed`, if that is given."""
    if count < 1:
        raise InputError(f"The number of reasons is {count}, and must be 1 or more.")
    if not model.run["profile"]:
        raise InputError(
            "The model was fitted on a sparse matrix, which has no named columns to give as "
            "reasons. Fit it on a table."
        )
    width = len(model.extra("background")["names"])
    count, step = min(count, width), max(1, MOST_EFFECTS // (width * len(_subjects(model))))
    typed, texts = rows if typed is None else typed, list[list[str]]()
    for part in (slice(start, start + step) for start in range(0, len(rows), step)):
        texts += _told(model, rows.iloc[part], typed.iloc[part], count)
    return pd.DataFrame(texts, columns=[f"reason_{n + 1}" for n in range(count)], dtype="str")


def _subjects(model: Model) -> list[Any]:
    """What each of the pipeline's outputs is about."""
    is_by_class = model.run["task"] in ("binary", "multiclass")
    return model.pipeline.classes_.tolist() if is_by_class else model.run["targets"]


def _told(model: Model, rows: pd.DataFrame, typed: pd.DataFrame, count: int) -> Iterator[list[str]]:
    task, subjects = model.run["task"], _subjects(model)
    names, effects = column_effects(model, rows)
    cells = with_trained_names(typed, names)[names].to_numpy(object)
    if task in ("binary", "multiclass"):
        told = [model.run["positive"]] if task == "binary" else model.predict(rows)
        effects *= np.asarray(told)[:, None, None] == model.pipeline.classes_
    sizes = np.abs(effects) / (model.extra("background")["spread"] if task == "regression" else 1)
    sizes[sizes < 1e-6] = 0  # Learners in single precision differ that much between batches.
    for row, order in enumerate(np.argsort(-sizes.max(axis=2), axis=1, kind="stable")[:, :count]):
        texts = [
            f"{names[column]} {_quoted(cells[row, column])}: "
            + _movement(effects[row, column, output], subjects[output], task)
            for column, output in zip(order, sizes[row, order].argmax(axis=1), strict=True)
            if sizes[row, column, output]
        ]
        yield texts + [""] * (count - len(texts))


def _quoted(cell: object) -> str:
    text = " ".join(str(cell).split())
    if not text or pd.isna(cell) is True:
        return "is empty"
    return f"= {text if len(text) <= LONGEST_VALUE else text[: LONGEST_VALUE - 3] + '...'}"


def _movement(effect: float, about: object, task: str) -> str:
    verb = "raises" if effect > 0 else "lowers"
    size = abs(effect) if task == "regression" else np.exp(abs(effect))
    figure = f"{size:,.0f}" if 100 <= size < 1e12 else f"{size:.3g}"
    if task == "regression":
        return f"{verb} {about} by {figure}"
    return f"{verb} the odds of {about} {figure}-fold"
