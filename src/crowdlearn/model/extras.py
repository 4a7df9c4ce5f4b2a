"""What reasons and intervals need from training. It rides in `model.pkl`, as plain data."""

from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.model.effects import background
from crowdlearn.model.intervals import calibrate
from crowdlearn.model.preparing import Prepared
from crowdlearn.model.saved import Model
from crowdlearn.model.steps import tidy_step

MOST_ERRORS = 10_000


def add_extras(model: Model, prepared: Prepared, out_of_fold: np.ndarray) -> None:
    """`out_of_fold` is for the problem's validated rows, and in the target's own units."""
    problem = prepared.problem
    y = problem.target_of(np.arange(len(problem.y)))
    tidy = problem.X if prepared.head and not problem.head else None
    keep_extras(model, prepared.X, y, problem.validated, out_of_fold, tidy)


def keep_extras(
    model: Model,
    X: Any,
    y: np.ndarray,
    validated: np.ndarray,
    out_of_fold: np.ndarray,
    tidy: pd.DataFrame | None = None,
) -> None:
    """`X` holds the raw rows, and `tidy` what the tidy step makes of them, if that is at hand."""
    if model.run["profile"]:
        model.extras["background"] = background(X, model.run["needed"] or list(X), y)
    if model.run["task"] == "regression":
        some = slice(None, None, (len(validated) - 1) // MOST_ERRORS + 1)
        rows, step = validated[some], tidy_step(model.pipeline)
        columns = tidy.iloc[rows] if tidy is not None else step and step.transform(X.iloc[rows])
        model.extras["intervals"] = calibrate(columns, y[rows], out_of_fold[some])
