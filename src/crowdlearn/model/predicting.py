"""The table that `predict` writes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError, listed
from crowdlearn.model.intervals import bounds
from crowdlearn.model.new_table import Batch, NewTable
from crowdlearn.model.reasons import reasons
from crowdlearn.model.saved import Model
from crowdlearn.model.steps import answers, looks_back, running_program, steps_of
from crowdlearn.table.names import resolve

ADVICE = "Check that the table has the columns that the model was fitted on"


@dataclass(frozen=True)
class Wanted:
    """The options of `crowdlearn predict` that add columns."""

    id: str | None = None
    proba: bool = False
    interval: float | None = None
    explain: int | None = None


def predictions(model: Model, batch: Batch, wanted: Wanted) -> pd.DataFrame:
    """A row for each row of the batch."""
    targets, parts = model.run["targets"], []
    if wanted.id is not None:
        parts.append(batch.typed[[resolve(wanted.id, batch.typed)]])
    with running_program("predicting", ADVICE):
        predicted, probabilities = outputs(model, batch.rows, wanted.proba)
        parts.append(pd.DataFrame(predicted, columns=targets))
        if probabilities is not None:
            parts.append(pd.DataFrame(probabilities, columns=probability_names(model)))
        if wanted.interval is not None:
            ends = bounds(model, batch.rows, predicted, wanted.interval)
            names = [f"{target}_{end}" for target in targets for end in ("low", "high")]
            parts.append(pd.DataFrame(ends.reshape(len(ends), len(names)), columns=names))
        if wanted.explain is not None:
            parts.append(reasons(model, batch.rows, wanted.explain, batch.cells))
    result = pd.concat(parts, axis=1)
    if len(twice := result.columns[result.columns.duplicated()]):
        raise InputError(
            f"The predictions would have two columns named {listed(twice)}. "
            "Rename that column in the table, or leave out the option that adds it."
        )
    return result


def outputs(model: Model, rows: Any, proba: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """Predictions and probabilities, also for no rows, which most learners refuse."""
    if proba and model.run["task"] == "regression":
        raise InputError(
            f"The model predicts the numbers in {listed(model.run['targets'])}, so it has no "
            "probabilities. Leave out --proba, or ask for --interval 0.9."
        )
    if rows.shape[0]:
        return answers(model.predictor, rows, proba)
    return model.predict(rows), np.empty((0, len(model.pipeline.classes_))) if proba else None


def probability_names(model: Model) -> list[str]:
    is_multilabel = model.run["task"] == "multilabel"
    labels = model.run["targets"] if is_multilabel else model.pipeline.classes_
    return [f"p_{label}" for label in labels]


def remember(model: Model, history: NewTable) -> None:
    """Give lags and rolling windows the rows that have come since the model was fitted."""
    if not looks_back(model.pipeline):
        raise InputError(
            "--history is for a model fitted with --features that look back in time, and this "
            "one has none. Leave it out."
        )
    targets = model.run["targets"]
    # In one piece, as rows replace those that were remembered for the same time.
    known = [batch.rows.join(batch.cells.filter(targets)) for batch in history]
    with running_program("reading the history", ADVICE):
        steps_of(model.pipeline)[0].remember(pd.concat(known, ignore_index=True))
