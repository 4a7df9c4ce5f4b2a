"""Whether a table looks grouped or ordered in time, so that a random split would flatter."""

from typing import Literal

import numpy as np
import pandas as pd

from crowdlearn.table.association import correlation
from crowdlearn.table.names import words_of
from crowdlearn.table.roles import Column, is_named_as_time
from crowdlearn.table.schema import Schema
from crowdlearn.table.target import Target

FEWEST_ROWS = 100
FEWEST_STEPS = 20
FEWEST_GROUPS = 10
ENTITY_WORDS = {"id", "uuid", "guid", "customer", "client", "user", "patient", "subject"}
ENTITY_WORDS |= {"participant", "person", "household", "session", "account", "device", "group"}
CLOCK_WORDS = {"year", "date", "timestamp", "day", "week", "period"}


def suspected_split(
    X: pd.DataFrame, target: Target, schema: Schema
) -> tuple[Literal["group", "order"], str] | None:
    """The flag and the column that the user may have meant to give."""
    if len(X) < FEWEST_ROWS or {"group", "order"} & dict(schema.tidy.get("index", ())).keys():
        return None
    y = pd.DataFrame(target.values).iloc[:, 0]
    y = y.rank().to_numpy() if target.task == "regression" else y.factorize()[0]
    columns = [schema.columns[name] for name in schema.needed]
    strengths = {column.name: grouping(column, y) for column in columns}
    if any(strengths.values()):
        return "group", max(strengths, key=strengths.__getitem__)
    return next((("order", column.name) for column in columns if is_time_axis(column, y)), None)


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    """How alike the targets of paired rows are: 0 by chance, 1 if always the same."""
    if first.dtype.kind == "f":
        return correlation(first, second)
    chance = ((np.bincount(first) / len(first)) ** 2).sum()
    return float((np.mean(first == second) - chance) / (1 - chance)) if chance < 1 else 0.0


def sorted_rows(values: np.ndarray) -> np.ndarray:
    """Ties are shuffled, as the file may be sorted by its target."""
    return np.lexsort((np.random.default_rng(0).random(len(values)), values))


def grouping(column: Column, y: np.ndarray) -> float:
    """How alike the rows of one entity are, or 0 if the column does not name entities."""
    values, words = column.values, words_of(column.name)
    named = bool(words) and words[-1] in ENTITY_WORDS
    in_runs = np.mean(values[1:] == values[:-1]) > 0.5
    if column.role not in {"number", "category"} or not (named or in_runs):
        return 0.0
    if np.isnan(values).any() or (values[:100] % 1).any() or is_named_as_time(column.name):
        return 0.0
    sizes = np.bincount(pd.factorize(values)[0])
    if not FEWEST_GROUPS <= len(sizes) <= len(values) / 1.5 or sizes.max() > 0.2 * len(values):
        return 0.0
    # Without a telling name, each entity's rows must stand together, and be much alike.
    together = (values[1:] != values[:-1]).sum() <= 1.1 * len(sizes)
    if not named and not together:
        return 0.0
    rows = sorted_rows(values)
    same = values[rows[1:]] == values[rows[:-1]]
    alike = likeness(y[rows[1:][same]], y[rows[:-1][same]])
    needed = 0.9 if not named else 0.1 if together else 0.3
    return alike if alike > max(needed, 4 / np.sqrt(same.sum())) else 0.0


def is_time_axis(column: Column, y: np.ndarray) -> bool:
    """Dates that the file is sorted by, or along which the target moves smoothly."""
    is_date, values = "dates" in column.fields, column.values
    counts_time = "numbers" in column.fields and CLOCK_WORDS.intersection(words_of(column.name))
    if not (is_date or counts_time) or np.isnan(values).any():
        return False
    if len(pd.unique(values)) < FEWEST_STEPS:
        return False
    steps = np.sign(np.diff(values))
    against = min((steps < 0).sum(), (steps > 0).sum())
    if against <= (0.02 * np.count_nonzero(steps) if is_date else 0):
        return True
    rows = sorted_rows(values)
    return is_date and likeness(y[rows[1:]], y[rows[:-1]]) > 0.4
