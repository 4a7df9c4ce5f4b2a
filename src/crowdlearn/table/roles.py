"""What one column is: a number, a category, text, a date, an identifier or a constant."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError
from crowdlearn.table.limits import check_cells
from crowdlearn.table.names import words_of
from crowdlearn.table.spelling import (
    AMOUNT,
    BARE_AMOUNT,
    FEW_LEVELS,
    FIGURE,
    MOSTLY,
    NumberSpelling,
    comma_notes,
    date_spellings,
    number_spelling,
    plain_numbers,
    share,
    spelled_categories,
)
from crowdlearn.table.tidy import NUMBER, as_date, in_days

Role = Literal["number", "category", "text", "datetime", "id", "constant"]

ID_WORDS = {"id", "uuid", "guid", "key", "pid", "index", "idx", "row", "rowid", "rownames"}
ID_WORDS |= {"unnamed", "no", "nr", "serial", "number", "instant"}
TIME_WORDS = {"year", "yr", "date", "time", "timestamp", "day", "week", "month", "period", "dt"}
JUDGED_CELLS = 2000


@dataclass(frozen=True, eq=False)
class Column:
    """A column's role, how to read it, and its values in a form that checks can use."""

    name: str
    role: Role
    # Numbers, days since 1970, or a code for each distinct cell; NaN for a gap.
    values: np.ndarray
    # The fields of `Tidy` that list this column, when it is used.
    fields: tuple[str, ...] = ()
    date_spelling: str = ""
    # How many cells are neither gaps nor readable in this role.
    unread: int = 0
    notes: tuple[str, ...] = ()

    @property
    def is_ordered(self) -> bool:
        return bool({"numbers", "dates", "times"}.intersection(self.fields))


def is_named_as_id(name: str) -> bool:
    words = words_of(name)
    return name.strip() in {"", "#"} or bool(
        words and ({words[-1]} & ID_WORDS or words[0] in {"id", "row"})
    )


def read_column(name: str, cells: pd.Series, role: Role | None, commas: bool) -> Column:
    """Read a column in the given role, or in the one that its cells suggest.

    `commas` says that other columns of the table have decimal commas.
    """
    if role is None and cells.dtype == "category" and cells.cat.categories.dtype.kind in "iuf":
        role = "category" if cells.nunique(dropna=False) > 1 else "constant"
    numbers = plain_numbers(cells) if role in {None, "number"} else None
    if numbers is not None and not (commas and cells.dtype == "str"):
        column = number_column(name, numbers, NumberSpelling(), role)
        if role or not is_compact_date(column):
            return column
    codes, distinct = cells.astype("str").factorize(use_na_sentinel=False)
    check_cells(name, distinct)
    levels = spelled_levels(distinct)
    if role is None and len(distinct) <= FEW_LEVELS and not re.search(r"\d", distinct.str.cat()):
        role = "constant" if is_constant(levels) else "category"
    if role in {"category", "text", "id", "constant"}:
        fields = ("texts", "lengths") if role == "text" else ("categories",)
        return Column(name, role, levels[codes], fields)
    distinct, filled = pd.Series(distinct).str.strip(), ~np.isnan(levels)
    counts = pd.Series(np.bincount(codes), index=distinct)[filled]
    judged = counts.iloc[:: max(len(counts) // JUDGED_CELLS, 1)]
    # Bare digits, such as 20240131, are dates only under a name that says so.
    may_be_date = role is None and (share(judged, NUMBER) < MOSTLY or is_named_as_time(name))
    if (may_be_date or role == "datetime") and (spellings := date_spellings(judged)):
        column = date_column(name, distinct, codes, spellings, role)
        return with_unread(column, cells, filled[codes])
    if role == "datetime":
        raise InputError(
            f"Column {name!r} holds {next(iter(counts.index), '')!r}, which cannot be read as a "
            "date. Write its dates like 2024-01-31, or give it another --role."
        )
    if role == "number" or (role is None and holds_amounts(judged)):
        spelling = number_spelling(counts, commas)
        column = number_column(name, spelling.read(distinct).to_numpy()[codes], spelling, role)
        if role and len(counts) and np.isnan(column.values).all():
            raise InputError(
                f"Column {name!r} holds {counts.index[0]!r} and no numbers. Give it another --role."
            )
        if role or not has_mixed_units(judged):
            column = replace(column, notes=tuple(comma_notes(name, counts, spelling)))
            return with_unread(column, cells, filled[codes])
    return word_column(name, levels[codes], judged)


def spelled_levels(distinct: pd.Index) -> np.ndarray:
    """One code for the cells that `Tidy` spells alike, and NaN for gaps."""
    codes, spelled = spelled_categories(distinct).factorize()
    return np.where(spelled == "", np.nan, np.arange(len(spelled)))[codes]


def is_named_as_time(name: str) -> bool:
    return bool(TIME_WORDS.intersection(words_of(name)))


def is_compact_date(column: Column) -> bool:
    """Whether the numbers may be dates such as 20240131."""
    if column.role == "constant" or not is_named_as_time(column.name):
        return False
    return bool(np.nanmin(column.values) >= 1900_01_01 and np.nanmax(column.values) <= 2100_12_31)


def is_constant(values: np.ndarray) -> bool:
    """One value beside gaps is not constant: being filled in tells something."""
    return bool(np.isnan(values).all() or (values == values[0]).all())


def holds_amounts(counts: pd.Series) -> bool:
    """Whether the cells are numbers, perhaps with units and a few stray words."""
    is_amount = counts.index.str.fullmatch(AMOUNT)
    if is_amount.all() and share(counts, BARE_AMOUNT) == 1:
        return True
    words = counts[~is_amount]
    if len(words) <= 3 and is_amount.sum() > 20:
        return not has_mixed_units(counts[is_amount]) or words.sum() < 0.1 * counts.sum()
    # A few levels such as "2", "4" and "5more" are best kept as they are.
    few = is_amount.sum() <= 10 and (len(words) > 0 or has_mixed_units(counts))
    return not few and share(counts, AMOUNT) >= 0.95


def unit_shares(counts: pd.Series) -> pd.Series:
    units = counts.index.str.replace(r"[eE][-+]?\d|[^a-zA-Z]", "", regex=True).str.lower()
    return counts.groupby(units.str.removesuffix("s")).sum() / counts.sum()


def has_mixed_units(counts: pd.Series) -> bool:
    amounts = counts[counts.index.str.fullmatch(AMOUNT)]
    return len(amounts) > 0 and unit_shares(amounts).max() < 0.995


def number_column(
    name: str, numbers: np.ndarray, spelling: NumberSpelling, role: Role | None
) -> Column:
    values = np.where(np.isfinite(numbers), numbers.clip(-1e19, 1e19), np.nan)
    fields = ("numbers", *["units"] * spelling.units, *["decimal_commas"] * spelling.decimal_comma)
    if role is None:
        role = "constant" if is_constant(values) else "id" if is_counter(name, values) else "number"
    return Column(name, role, values, fields)


def is_counter(name: str, values: np.ndarray) -> bool:
    """Whether whole numbers are there to tell the rows apart."""
    head = values[:100]
    if len(set(head)) < 0.8 * len(head) or (head % 1 != 0).any() or is_named_as_time(name):
        return False
    distinct = np.unique(values)
    if (distinct % 1 != 0).any():
        return False
    dense = np.median(np.diff(distinct)) <= 2
    if is_named_as_id(name):
        sure = dense or words_of(name)[-1:] not in (["index"], ["number"], ["no"])
        return bool(sure and len(distinct) >= 0.95 * len(values))
    return bool(len(distinct) == len(values) >= 30 and dense)


def with_unread(column: Column, cells: pd.Series, filled: np.ndarray) -> Column:
    """Count, and tell of, the filled cells that became gaps."""
    unread = filled & np.isnan(column.values)
    if not unread.any():
        return column
    note = (
        f"Column {column.name!r} is read as {'dates' if column.date_spelling else 'numbers'}, and "
        f"{unread.sum():,} of its cells, such as {str(cells.iloc[unread.argmax()])[:40]!r}, as "
        "gaps. --role changes that."
    )
    return replace(column, unread=int(unread.sum()), notes=(*column.notes, note))


def date_column(
    name: str, distinct: pd.Series, codes: np.ndarray, spellings: list[str], role: Role | None
) -> Column:
    readings = {spelling: in_days(as_date(distinct, spelling)) for spelling in spellings}
    # When day and month can swap, the reading that fills a shorter span is the likelier.
    spelling = min(readings, key=lambda s: (readings[s].isna().sum(), readings[s].std()))
    days = readings[spelling].to_numpy()
    notes = []
    if len({int(reading.count()) for reading in readings.values()}) < len(readings):
        first = "day" if spelling.startswith("%d") else "month"
        notes.append(
            f"Dates in {name!r}, such as {distinct[~np.isnan(days)].iloc[0]!r}, are read with the "
            f"{first} first. If that is wrong, write them like 2024-01-31."
        )
    fields = ["dates"] * (not spelling.startswith(("%H", "%I")))
    fields += ["times"] * bool((days % 1 > 0).any() or not fields)
    role = role or ("constant" if is_constant(days[codes]) else "datetime")
    return Column(name, role, days[codes], tuple(fields), spelling, notes=tuple(notes))


def word_column(name: str, values: np.ndarray, counts: pd.Series) -> Column:
    if is_constant(values):
        return Column(name, "constant", values, ("categories",))
    filled = int((~np.isnan(values)).sum())
    levels = int(np.nanmax(values)) + 1
    unique = levels > 0.9 * filled and (filled >= 20 or is_named_as_id(name))
    cells = counts.index
    words = float(np.mean(cells.str.count(r"\s+"))) + 1
    worded = np.mean(cells.str.contains(r"[^\s\d[-`{-~!-/:-@]{2}")) > 0.5
    if unique and is_named_as_id(name) and words < 3:
        return Column(name, "id", values, ("categories",))
    if levels > 10 and share(counts, f"{FIGURE}.{{0,30}}") >= 0.95:
        if share(counts, AMOUNT) >= 0.95 and len(unit_shares(counts).loc[lambda s: s > 0.01]) <= 4:
            return Column(name, "number", values, ("categories", "measures"))
        if unit_shares(counts).nlargest(5).sum() > 0.7 and not (unique and words < 1.5):
            return Column(name, "category", values, ("categories", "measures"))
    if unique and words < 1.5 and share(counts, r"[^/]*\d[^/]*|\S+@\S+") > 0.5:
        return Column(name, "id", values, ("categories",))
    if worded and (unique or (words >= 6 and levels > max(0.5 * filled, 10))):
        return Column(name, "text", values, ("texts", "lengths") if words >= 6 else ("texts",))
    if worded and words >= 1.8 and levels > 50:
        is_prose = words >= 6 or levels > 0.5 * filled
        return Column(name, "text" if is_prose else "category", values, ("categories", "texts"))
    return Column(name, "category", values, ("categories",))
