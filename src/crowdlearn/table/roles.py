"""What one column is: a number, a category, text, a date, an identifier or a constant."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError
from crowdlearn.table.limits import check_cells
from crowdlearn.table.spelling import (
    AMOUNT,
    FIGURE,
    MOSTLY,
    NumberSpelling,
    date_spellings,
    filled_counts,
    has_decimal_commas,
    number_spelling,
    plain_numbers,
    share,
)
from crowdlearn.table.tidy import NUMBER, as_category, as_date, in_days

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
    notes: tuple[str, ...] = field(default=())

    @property
    def is_ordered(self) -> bool:
        return bool({"numbers", "dates", "times"}.intersection(self.fields))


def words_of(name: str) -> list[str]:
    """The words of snake_case, camelCase and spaced names, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name)]


def is_named_as_id(name: str) -> bool:
    words = words_of(name)
    return name.strip() in {"", "#"} or bool(
        words and ({words[-1]} & ID_WORDS or words[0] in {"id", "row"})
    )


def read_column(name: str, cells: pd.Series, role: Role | None, commas: bool) -> Column:
    """Read a column in the given role, or in the one that its cells suggest.

    `commas` says that other columns of the table have decimal commas.
    """
    numbers = plain_numbers(cells) if role in {None, "number"} else None
    if numbers is not None and not (commas and cells.dtype == "str"):
        column = number_column(name, numbers, NumberSpelling(), role)
        if role or not is_compact_date(column):
            return column
    codes, distinct = cells.astype("str").factorize(use_na_sentinel=False)
    distinct = pd.Series(distinct).str.strip()
    check_cells(name, distinct)
    spelled = as_category(distinct)
    counts = pd.Series(np.bincount(codes, minlength=len(distinct)), index=distinct)
    counts = counts[(spelled != "").to_numpy()]
    judged = counts.iloc[:: max(len(counts) // JUDGED_CELLS, 1)]
    if role in {None, "datetime"} and (spellings := date_spellings(judged)):
        if role or share(judged, NUMBER) < MOSTLY or is_named_as_time(name):
            return date_column(name, distinct, codes, spellings, role)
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
            return replace(column, notes=number_notes(name, counts, spelling))
    levels = spelled.mask(spelled == "").factorize()[0].astype(float)
    values = np.where(levels < 0, np.nan, levels)[codes]
    return word_column(name, values, judged, role)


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
    if is_amount.all() and share(counts, f"{FIGURE}[ %€$£)]*") == 1:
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


def number_notes(name: str, counts: pd.Series, spelling: NumberSpelling) -> tuple[str, ...]:
    unread = counts[spelling.read(counts.index.to_series()).isna().to_numpy()]
    if not len(unread):
        return ()
    return (
        f"Column {name!r} is read as numbers, and {unread.sum():,} cells such as "
        f"{unread.index[0][:40]!r} as gaps. --role changes that.",
    )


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
    return Column(name, role, days[codes], tuple(fields), spelling, tuple(notes))


def word_column(name: str, values: np.ndarray, counts: pd.Series, role: Role | None) -> Column:
    if role is None and is_constant(values):
        role = "constant"
    if role in {"category", "id", "constant"}:
        return Column(name, role, values, ("categories",))
    if role == "text":
        return Column(name, role, values, ("texts", "lengths"))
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
        return Column(name, "text", values, ("texts", "lengths"))
    if worded and words >= 1.8 and levels > 50:
        is_prose = words >= 6 or levels > 0.5 * filled
        return Column(name, "text" if is_prose else "category", values, ("categories", "texts"))
    return Column(name, "category", values, ("categories",))


def uses_decimal_commas(X: pd.DataFrame) -> bool:
    """Whether the top of the table has numbers that only a decimal comma explains."""
    head = X.iloc[:200, :100].select_dtypes(["str", "object"])
    counts = filled_counts(pd.Series(head.to_numpy().ravel(), dtype=object))
    return bool(has_decimal_commas(counts[counts.index.str.fullmatch(f"{FIGURE}[ %€$£)]*")]))
