"""What the training rows looked like, and how new rows differ from them."""

from functools import cache, partial
from hashlib import blake2s
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError, listed
from crowdlearn.table.missing import without_missing
from crowdlearn.table.names import matches, resolve
from crowdlearn.table.respelling import respell_dates, respell_numbers
from crowdlearn.table.roles import Column
from crowdlearn.table.schema import Schema
from crowdlearn.table.spelling import (
    filled_counts,
    spelled_categories,
    table_has_decimal_commas,
    units_of,
)

SAMPLE_ROWS = 5000
MOST_LEVELS = 50
FEWEST_ROWS = 10
MOST_NOTES = 8
Facts = dict[str, Any]


def profile(X: pd.DataFrame, schema: Schema) -> Facts:
    """A summary that can be committed: shares, rounded quantiles and hashes of common levels."""
    missing = schema.tidy.get("missing", ())
    X = without_missing(X, missing)
    columns = {name: column_facts(schema.columns[name], X) for name in schema.needed}
    return {"missing": [list(pair) for pair in missing], "columns": columns}


def column_facts(column: Column, X: pd.DataFrame) -> Facts:
    filled = ~np.isnan(column.values)
    facts: Facts = {"filled": round(float(filled.mean()), 3)}
    if column.unread:
        facts["unread"] = float(f"{column.unread / len(X):.3g}")
    if column.date_spelling:
        return facts | {"dates": column.date_spelling}
    if "numbers" in column.fields:
        facts["quantiles"] = quantiles(column.values[filled])
        if "decimal_commas" in column.fields:
            facts["decimal_commas"] = True
        if "units" in column.fields:
            cells = filled_counts(X[column.name]).index.to_series()
            facts["units"] = units_of(cells).value_counts().index[:5].tolist()
    elif "categories" in column.fields:
        _, firsts, counts = np.unique(column.values[filled], return_index=True, return_counts=True)
        common = [i for i in np.argsort(-counts, kind="stable")[:MOST_LEVELS] if counts[i] > 1]
        cells = X[column.name].iloc[np.flatnonzero(filled)[firsts[common]]]
        levels = spelled_categories(pd.Index(cells.astype("str")))
        facts["levels"] = " ".join(sorted(map(hashed, levels)))
        facts["covered"] = round(float(counts[common].sum() / max(counts.sum(), 1)), 3)
    return facts


def hashed(level: str) -> str:
    return blake2s(level.encode(), digest_size=3).hexdigest()


def quantiles(numbers: np.ndarray) -> list[float]:
    """The 5th, 50th and 95th percentiles, to four digits."""
    ordered = np.sort(numbers[:: len(numbers) // SAMPLE_ROWS + 1]) if len(numbers) else [0.0]
    return [float(f"{ordered[int(len(ordered) * q)]:.4g}") for q in [0.05, 0.5, 0.95]]


def conform(frame: pd.DataFrame, profile: Facts) -> tuple[pd.DataFrame, list[str]]:
    """Name and spell new rows as the training rows were, and say where they differ."""
    frame = with_trained_names(frame, list(profile["columns"]))
    frame = without_missing(frame, profile["missing"])
    # Judging the whole table takes a while, and columns of plain numbers seldom need it.
    commas = cache(partial(table_has_decimal_commas, frame.copy(deep=False)))
    notes: list[str | None] = []
    for name, facts in profile["columns"].items() if len(frame) else []:
        cells = frame[name]
        if "quantiles" in facts or "dates" in facts:
            is_date = "dates" in facts
            read = respell_dates(cells, facts) if is_date else respell_numbers(cells, facts, commas)
            if read.cells is not cells:
                frame[name] = read.cells
            filled = read.values[np.isfinite(read.values)]
            notes += [*read.notes, emptied(name, len(filled), len(cells), facts)]
            notes.append(None if is_date else moved(name, filled, facts))
        elif len(cells) >= FEWEST_ROWS:
            counts = cells.astype("str").value_counts()
            counts = counts.set_axis(spelled_categories(counts.index)).drop("", errors="ignore")
            notes += [emptied(name, counts.sum(), len(cells), facts), unseen(name, counts, facts)]
    said = [note for note in notes if note]
    more = [f"There are {len(said) - MOST_NOTES:,} more such differences."]
    return frame, said[:MOST_NOTES] + more * (len(said) > MOST_NOTES)


def with_trained_names(frame: pd.DataFrame, needed: list[str]) -> pd.DataFrame:
    spare = list(frame.columns.difference(needed, sort=False))
    renamed, absent = {}, []
    for name in needed:
        if name in frame:
            continue
        if matches(name, spare):
            renamed[found := resolve(name, spare)] = name
            spare.remove(found)
        else:
            absent.append(name)
    if absent:
        advice = f"Add or rename {'it' if len(absent) == 1 else 'them'}"
        others = f"; its other columns are {listed(spare)}" if spare else ""
        raise InputError(
            f"The model needs {listed(absent)}, which the table lacks. {advice}{others}."
        )
    return frame.rename(columns=renamed)


def emptied(name: str, filled: int, rows: int, facts: Facts) -> str | None:
    expected = facts["filled"] * rows
    if rows < FEWEST_ROWS or filled > 0.3 * expected or expected - filled < FEWEST_ROWS - 1:
        return None
    return (
        f"Column {name!r} is empty in {1 - filled / rows:.0%} of these rows, "
        f"against {1 - facts['filled']:.0%} in training."
    )


def moved(name: str, numbers: np.ndarray, facts: Facts) -> str | None:
    if len(numbers) < FEWEST_ROWS:
        return None
    low, usual, high = facts["quantiles"]
    margin = 0.02 * (high - low) + 1e-3 * max(abs(low), abs(high))
    outside = np.mean((numbers < low - margin) | (numbers > high + margin))
    if outside < 0.35 + 1.2 / np.sqrt(len(numbers)):
        return None
    median = quantiles(numbers)[1]
    scaled = usual and median and not 0.65 < median / usual < 1.55
    return (
        f"Column {name!r} has moved: {outside:.0%} of these rows lie outside its usual range in "
        f"training, {low:g} to {high:g}, and their median is {median:g}."
        + " Is it in other units?"
        * bool(scaled)
    )


def unseen(name: str, counts: pd.Series, facts: Facts) -> str | None:
    if facts.get("covered", 0) < 0.5 or counts.sum() < FEWEST_ROWS:
        return None
    known = set(facts["levels"].split())
    new = counts[[hashed(level) not in known for level in counts.index]]
    share = new.sum() / counts.sum()
    if 1 - share > 0.6 * facts["covered"] - 0.5 / np.sqrt(counts.sum()) * (facts["covered"] < 0.99):
        return None
    return (
        f"Column {name!r} has categories that were unseen or rare in training in {share:.0%} of "
        f"these rows, such as {listed(new.index.str[:40], most=3)}."
    )
