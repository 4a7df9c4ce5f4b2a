"""Numbers and dates in new rows, which may be spelled otherwise than in training."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError
from crowdlearn.table.spelling import (
    AMOUNT,
    CURRENCY,
    NumberSpelling,
    date_spellings,
    filled_counts,
    has_decimal_commas,
    plain_numbers,
    units_of,
)
from crowdlearn.table.tidy import as_date, as_number, in_days

TOLERATED = 0.05
"""The share of cells that may be unreadable, with a note, before the column is refused."""


@dataclass(frozen=True)
class Respelled:
    """Cells that the model reads rightly, and their values."""

    cells: pd.Series
    values: np.ndarray
    notes: tuple[str, ...] = ()


def respell_numbers(
    cells: pd.Series, facts: dict[str, Any], commas: Callable[[], bool | None]
) -> Respelled:
    """`commas` says whether the new table as a whole has decimal commas, if that can be told."""
    trained = NumberSpelling(facts.get("decimal_commas", False), "units" in facts)
    numbers = plain_numbers(cells)
    if numbers is not None:
        # Beside decimal commas, a plain 1.234 may be a thousand and more.
        doubtful = cells.dtype == "str" and cells.str.contains(r"\.\d{3}$").any()
        if not (doubtful and (trained.decimal_comma or commas())):
            return Respelled(cells, numbers)
    counts, notes = filled_counts(cells), []
    distinct = counts.index.to_series()
    units, trained_units = units_of(distinct), [unit for unit in facts.get("units", []) if unit]
    fitting = units.isin(["", *trained_units])
    if not trained_units:
        fitting |= units.str.fullmatch(f"(?i){CURRENCY}|%")
    fitting &= distinct.str.fullmatch(AMOUNT) | as_number(distinct).notna()

    clues = [has_decimal_commas(counts), commas(), trained.decimal_comma if trained.units else None]
    comma = next((clue for clue in clues if clue is not None), trained.decimal_comma or None)
    readings = {"a thousands separator": False, "a decimal comma": True}
    options = {
        f"',' as {meaning}": NumberSpelling(way, units=True).read(distinct).where(fitting)
        for meaning, way in readings.items()
        if comma in {None, way}
    }
    reading, values = nearest(options, facts)
    if comma is None and distinct[fitting].str.contains(",").any():
        notes.append(f"Read {reading} in column {cells.name!r}, to fit its values in training.")
    elif comma is None:
        values = next(iter(options.values()))
    if "%" not in trained_units and (percent := units == "%").any():
        reading, values = nearest({"5": values, "0.05": values.mask(percent, values / 100)}, facts)
        notes.append(
            f"Read 5% as {reading} in column {cells.name!r}, to fit its values in training."
        )
    values = values.fillna(as_number(distinct))
    unread = counts[values.isna() & ~distinct.str.fullmatch("(?i)[-+]?inf(?:inity)?")]
    like = f"numbers in {trained_units[0]!r}" if trained_units else "numbers"
    notes += check_unread(cells, unread, counts.sum(), like, facts.get("unread", 0))
    values = values[~values.index.duplicated()]
    respelled = cells.astype("str").str.strip().map(values).astype(float)
    return Respelled(respelled, respelled.to_numpy(), tuple(notes))


def nearest(options: dict[str, pd.Series], facts: dict[str, Any]) -> tuple[str, pd.Series]:
    """Of readings that lie a hundredfold or more apart, the one nearest to the training values."""
    usual = np.log(np.abs(facts["quantiles"]).mean() or 1)

    def distance(reading: str) -> float:
        return abs(np.log(options[reading].abs().mean() + 1e-300) - usual)

    best = min(options, key=distance)
    return best, options[best]


def respell_dates(cells: pd.Series, facts: dict[str, Any]) -> Respelled:
    trained, counts = facts["dates"], filled_counts(cells)
    distinct, notes = counts.index.to_series(), []
    dates = as_date(distinct, trained)
    spellings = date_spellings(counts) if dates.isna().any() else []
    other = as_date(distinct, spellings[0]) if spellings else dates
    # A stray cell must not turn day and month around for the other rows.
    changed = (
        other.count() > dates.count() and counts[dates.isna()].sum() > TOLERATED * counts.sum()
    )
    if changed and len(spellings) > 1 and not other.equals(as_date(distinct, spellings[1])):
        raise InputError(
            f"Column {cells.name!r} has dates such as {distinct.iloc[0]!r}, which may have the day "
            "or the month first, and are not spelled as in training. Write them like 2024-01-31."
        )
    if changed:
        dates = other
        notes.append(
            f"Dates in {cells.name!r} are spelled otherwise than in training: {spellings[0]}."
        )
    notes += check_unread(
        cells, counts[dates.isna()], counts.sum(), "dates", facts.get("unread", 0)
    )
    respelled = dates.reindex(cells.astype("str").str.strip()).set_axis(cells.index)
    days = in_days(respelled).to_numpy()
    if changed and trained.startswith(("%H", "%I")):
        respelled = respelled.dt.strftime(trained)
    return Respelled(respelled if changed else cells, days, tuple(notes))


def check_unread(
    cells: pd.Series, unread: pd.Series, filled: int, like: str, in_training: float
) -> list[str]:
    """Refuse a column with many unreadable cells, and note a few."""
    if not len(unread):
        return []
    problem = (
        f"Column {cells.name!r} held {like} in training, but {unread.sum():,} of its cells here, "
        f"such as {unread.index[0][:40]!r}, cannot be read so"
    )
    # A column that had stray words in training may have them again, even in a lone row.
    allowed = (TOLERATED + 2 * in_training) * filled + 3 * bool(in_training)
    if unread.sum() > allowed:
        advice = "Write them like 2024-01-31" if like == "dates" else "Mend them"
        raise InputError(f"{problem}. {advice}, or declare gaps with --missing.")
    return [f"{problem}, and count as gaps."]
