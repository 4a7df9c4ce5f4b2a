"""Columns that give the target away, and would not be there for a new row."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from crowdlearn.table.association import (
    Outcome,
    correlation,
    crosstab,
    level_codes,
    outcomes,
    tells_something,
)
from crowdlearn.table.names import words_of
from crowdlearn.table.roles import Column
from crowdlearn.table.target import Target

FEWEST_ROWS = 30
COPY = "it is a copy of the target"
RESTATES = "it restates the target"
FILLED_LATER = "it is filled in only once the outcome is known"


def find_leaks(
    columns: Sequence[Column], target: Target, kept: set[str]
) -> tuple[dict[str, str], list[str]]:
    """The leaking columns with their reasons, and notes on suspects that stay."""
    leaks: dict[str, str] = {}
    notes = []
    if len(target.values) < FEWEST_ROWS:
        return {}, []
    # The cap keeps hundreds of labels times thousands of columns quick.
    for whole in islice(outcomes(target), max(3000 // max(len(columns), 1), 1)):
        outcome = whole.sample()
        suspects = [column for column in columns if leak_reason(column, outcome)]
        found = {column.name: why for column in suspects if (why := leak_reason(column, whole))}
        found = found or summands(columns, outcome)
        found = {name: why for name, why in found.items() if name not in kept}
        others = [column for column in columns if column.name not in found]
        if found and not any(tells_something(column, outcome) for column in others):
            # With nothing else to learn from, a formula such as y = 2x is the likelier story.
            sure = {
                name: why for name, why in found.items() if others and why in {COPY, FILLED_LATER}
            }
            notes += [
                f"Column {name!r} gives the target away, but stays, as no other column tells "
                "anything. If new rows will not have it, leave it out with --drop."
                for name in found
                if name not in sure
            ]
            found = sure
        leaks |= found
    leaks |= dates_of(leaks, [column for column in columns if column.name not in kept])
    return (leaks if len(leaks) < len(columns) else {}), notes


def dates_of(leaks: dict[str, str], columns: Sequence[Column]) -> dict[str, str]:
    """If `status` is a leak, then `status_date` is one too."""
    subjects = {tuple(words_of(name)): name for name in leaks if words_of(name)}
    return {
        column.name: f"it is the date of {leak!r}"
        for column in columns
        if column.role == "datetime" and (leak := subjects.get(tuple(words_of(column.name)[:-1])))
    }


def leak_reason(column: Column, outcome: Outcome) -> str | None:
    values, y, events = outcome.of(column), outcome.values, outcome.events
    filled = ~np.isnan(values)
    if not filled.all() and marks_one_class(filled, events):
        return FILLED_LATER
    if outcome.is_number:
        return restates_number(values[filled], y[filled], column) if filled.mean() > 0.5 else None
    if reason := restates_classes(values, events):
        return reason
    if column.is_ordered and events.max() == 1 and filled.all():
        nonzero = values != 0
        if min(np.mean(nonzero != events), np.mean(nonzero == events)) < 0.005 * rarer_share(
            events
        ):
            return FILLED_LATER
    if column.is_ordered and filled.all() and abs(correlation(values, y)) > 0.995:
        return RESTATES
    return None


def rarer_share(classes: np.ndarray) -> float:
    """The error of always guessing the commonest class; 0 if too few rows back it."""
    wrong = len(classes) - np.bincount(classes).max()
    return float(wrong / len(classes)) if wrong >= 10 else 0.0


def marks_one_class(filled: np.ndarray, classes: np.ndarray) -> bool:
    """Whether filled cells are found in one class alone, and in much of it."""
    if filled.sum() < 10:
        return False
    within = np.bincount(classes[filled])
    marked = within.argmax()
    size = (classes == marked).sum()
    prior, strays = size / len(classes), 1 - within[marked] / filled.sum()
    surprise, covered = -within[marked] * np.log10(prior), within[marked] / size
    if strays == 0 and surprise > 20 and covered > 0.1:
        return True
    return bool(strays <= 0.04 * (1 - prior) and surprise > 6 and covered > 0.5)


def restates_classes(values: np.ndarray, classes: np.ndarray) -> str | None:
    """A few levels, each of which all but settles the class."""
    levels, count = level_codes(values), classes.max() + 1
    if levels.max() >= min(3 * count + 4, len(values) / 5):
        return None
    table = crosstab(levels, classes)
    error = 1 - table.max(axis=1).sum() / len(values)
    if error >= 0.02 * rarer_share(classes):
        return None
    return COPY if len(table) == count and error == 0 else RESTATES


def scales(values: np.ndarray) -> list[np.ndarray]:
    logs = [np.log(values + shift) for shift in [0, 1] if values.min() + shift > 0]
    return [values, *logs]


def restates_number(values: np.ndarray, y: np.ndarray, column: Column) -> str | None:
    """The target in other units, in logs, or cut into bands."""
    if len(y) < FEWEST_ROWS or column.role == "datetime":
        return None
    if column.is_ordered and abs(correlation(values, y)) > 0.2:
        if np.array_equal(values, y):
            return COPY
        if np.array_equal(pd.factorize(values, sort=True)[0], pd.factorize(y, sort=True)[0]):
            return RESTATES
        distance = 1 - max(abs(correlation(a, b)) for a in scales(values) for b in scales(y))
        # In a slow series yesterday's value is as close, and is an honest predictor.
        if distance < 1e-9 or distance < min(2e-4, 0.05 * (1 - correlation(y[1:], y[:-1]))):
            return RESTATES
    elif column.is_ordered:
        return None
    levels = level_codes(values)
    if not 2 <= levels.max() < min(20, len(y) / 10):
        return None
    bands = pd.Series(y).groupby(levels).agg(["min", "max"]).sort_values(["min", "max"]).to_numpy()
    apart = (bands[1:, 0] >= bands[:-1, 1]).all() and len(np.unique(y)) > 3 * len(bands)
    # Bands touch. Groups with room between them are a strong effect, not a cut.
    touching = (bands[1:, 0] - bands[:-1, 1]).sum() < 0.1 * np.ptp(y)
    return RESTATES if apart and touching and (bands[:, 0] < bands[:, 1]).mean() > 0.5 else None


def summands(columns: Sequence[Column], outcome: Outcome) -> dict[str, str]:
    """A few columns whose plain sum or difference is exactly the target."""
    numbers = [c for c in columns if "numbers" in c.fields and not np.isnan(outcome.of(c)).any()]
    if not outcome.is_number or not 2 <= len(numbers) <= min(100, len(outcome.rows) / 3):
        return {}
    matrix, y = np.column_stack([outcome.of(c)[:500] for c in numbers]), outcome.values
    signs = np.linalg.lstsq(matrix, y[:500])[0].round()
    parts = [(column, sign) for column, sign in zip(numbers, signs, strict=True) if sign]
    if not 2 <= len(parts) <= 5 or np.abs(signs).max() > 1:
        return {}
    if not np.allclose(sum(sign * outcome.of(c) for c, sign in parts), y, atol=1e-6 * y.std()):
        return {}
    return {column.name: "with other columns it adds up to the target" for column, _ in parts}
