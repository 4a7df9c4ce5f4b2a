"""How a column spells its numbers or dates, judged from its distinct cells."""

import re
import warnings
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from crowdlearn.table.tidy import (
    GAP,
    NUMBER,
    as_category,
    as_date,
    as_number,
    with_decimal_point,
    without_units,
)

MOSTLY = 0.9
FEW_LEVELS = 10
CURRENCY = "(?:[A-Z]{0,2}[$€£¥₹₩₽]|USD|EUR|GBP|CHF|INR|Rs\\.?|kr\\.?)"
SPACE = "[ \xa0\u202f]"
DIGITS = f"(?:\\d{{1,3}}(?:[.,'\u2019 \xa0\u202f]\\d{{2,3}})+(?:[.,]\\d+)?|\\d*[.,]\\d+|{NUMBER})"
FIGURE = f"[-+(\u2212<>~≤≥]?{SPACE}?{CURRENCY}?{SPACE}?[-\u2212]?{DIGITS}"
BARE_AMOUNT = f"{FIGURE}(?:{SPACE}|{CURRENCY}|[%)])*"
AMOUNT = f"{FIGURE}(?:[^\\d]{{0,14}}|{SPACE}?[a-z/]{{1,4}}[23])"
DECIMAL_COMMA = (
    r"\D*(?:[\d. ]*\d,(?:\d{1,2}|\d{4,})(?:[eE][-+]?\d+)?|(?:0|\d{4,}|\d+\.\d{3}),\d+)\D*"
)
DECIMAL_POINT = (
    r"\D*(?:[\d,]*\.(?:\d{1,2}|\d{4,})|(?:0|\d{4,}|\d+,\d{3})\.\d+|\d+(?:,\d{3}){2,})\D*"
)
DATE_SHAPE = (
    r".*(?:\d[-/.:]\d+[-/.:]\d|\d:\d\d|\d{4}[-/]\d\d|\d/\d{4}|\d{8}|[A-Za-z]{3}[-., ]+\d\d).*"
)
DAYS = [
    *(
        f"%{a}{s}%{b}{s}%{year}"
        for year in "Yy"
        for s in "/-."
        for a, b in [("m", "d"), ("d", "m")]
    ),
    *["%Y/%m/%d", "%d-%b-%y", "%d %b %y", "%b-%y", "%m/%Y", "%b %Y", "%B %Y"],
]
CLOCKS = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S %p", "%H.%M.%S"]


@dataclass(frozen=True)
class NumberSpelling:
    decimal_comma: bool = False
    units: bool = False

    def read(self, cells: pd.Series) -> pd.Series:
        cells = with_decimal_point(cells) if self.decimal_comma else cells
        return as_number(without_units(cells) if self.units else cells)


def plain_numbers(cells: pd.Series) -> np.ndarray | None:
    """The column as floats, if it holds only plain numbers and empty cells. This is quick."""
    if cells.dtype.kind in "iuf":
        return cells.to_numpy(float, na_value=np.nan)
    if cells.dtype != "str":
        return None
    text = pa.array(cells.array)
    try:
        # A cast goes on to the end after a failure, so the first cells are tried alone.
        for part in [text[:20], text]:
            if pc.min(pc.binary_length(part)).as_py() == 0:
                part = pc.if_else(pc.equal(part, ""), None, part)
            numbers = part.cast(pa.float64())
    except pa.ArrowInvalid:
        return None
    return numbers.to_numpy(zero_copy_only=False)


def spelled_categories(distinct: pd.Index) -> pd.Series:
    """As `Tidy` spells them. Wide tables repeat the same few levels in column after column."""
    if len(distinct) > FEW_LEVELS:
        return as_category(pd.Series(distinct))
    return _spelled_few(tuple(distinct.fillna("")))


@lru_cache(maxsize=256)
def _spelled_few(cells: tuple[str, ...]) -> pd.Series:
    return as_category(pd.Series(cells, dtype="str"))


def filled_counts(cells: pd.Series) -> pd.Series:
    """How often each cell occurs, trimmed and without gaps, in order of appearance."""
    counts = cells.astype("str").str.strip().value_counts(sort=False)
    return counts[~counts.index.str.fullmatch(GAP) & (counts.index != "")]


def share(counts: pd.Series, pattern: str) -> float:
    """The share of the counted cells that match."""
    return float(counts[counts.index.str.fullmatch(pattern)].sum() / max(counts.sum(), 1))


def has_decimal_commas(counts: pd.Series) -> bool | None:
    """None when no cell tells, as with 1,234."""
    commas, points = share(counts, DECIMAL_COMMA), share(counts, DECIMAL_POINT)
    return commas > points if commas or points else None


def table_has_decimal_commas(table: pd.DataFrame) -> bool | None:
    """What the numbers at the top of a table say of its decimal sign."""
    head = table.iloc[:200, :100].select_dtypes(["str", "object"])
    counts = filled_counts(pd.Series(head.to_numpy().ravel(), dtype=object))
    return has_decimal_commas(counts[counts.index.str.fullmatch(BARE_AMOUNT)])


def number_spelling(counts: pd.Series, commas_elsewhere: bool = False) -> NumberSpelling:
    comma = has_decimal_commas(counts)
    cells = counts.index.to_series()
    if comma is None:
        comma = commas_elsewhere and bool(cells.str.contains(r"\d[.,]\d").any())
    if comma:
        cells = with_decimal_point(cells)
    dressed = cells.str.fullmatch(AMOUNT) & ~cells.str.fullmatch(NUMBER)
    return NumberSpelling(comma, bool(dressed.any()))


def units_of(cells: pd.Series) -> pd.Series:
    """What stands around each amount, such as "$" or "kg"."""
    units = cells.str.replace(
        "[eE][-+]?\\d|[-+\\d\\s.,'()<>~≤≥\u2212\u2019\xa0\u202f]", "", regex=True
    )
    return units.str.lower().str.removesuffix("s").where(cells.str.fullmatch(AMOUNT), "")


def comma_notes(name: str, counts: pd.Series, spelling: NumberSpelling) -> list[str]:
    """Say how 1,234 was read, if every cell is like it and so none settles the matter."""
    if spelling.decimal_comma or share(counts, r"-?[1-9]\d{0,2},\d{3}") < 1:
        return []
    return [
        f"The comma in {name!r}, as in {counts.index[0]!r}, is read as a thousands separator. "
        "If it is a decimal comma, save the file with decimal points."
    ]


def date_spellings(counts: pd.Series) -> list[str]:
    """The formats that read most cells: two if day and month can swap, none for other text."""
    if share(counts.iloc[:200], DATE_SHAPE) < MOSTLY or counts.index[:200].str.len().max() > 50:
        return []
    cells = counts.index.to_series()
    few = cells.iloc[:: max(len(cells) // 8, 1)]
    known = ["ISO8601", *DAYS, *CLOCKS]
    if few.str.contains(r"\d \d+:").any():
        known += [f"{day} {clock}" for day in DAYS[:12] for clock in CLOCKS[:4]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        guessed = [guess_datetime_format(cell, first) for first in [False, True] for cell in few]
    # No one writes year, day, month.
    known += [form for form in guessed if form and not re.match("%Y.?%d", form)]
    likely = [form for form in dict.fromkeys(known) if parsed(few, form).mean() > 0.6]
    spread = counts.iloc[:: max(len(counts) // 2000, 1)]
    read = {
        form: spread[as_date(spread.index.to_series(), form).notna()].sum() / spread.sum()
        for form in likely
    }
    best = [form for form in read if read[form] == max(read.values()) >= MOSTLY]
    swapped = best[0].replace("%d", "\0").replace("%m", "%d").replace("\0", "%m") if best else ""
    return best[:1] + [form for form in best[1:] if form == swapped]


def parsed(cells: pd.Series, spelling: str) -> np.ndarray:
    return pd.to_datetime(cells.array, format=spelling, errors="coerce", utc=True).notna()
