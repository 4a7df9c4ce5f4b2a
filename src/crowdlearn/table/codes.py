"""Whole numbers that may name categories: zip codes, identifiers that repeat, hours."""

from collections.abc import Sequence

import numpy as np

from crowdlearn.table.names import words_of
from crowdlearn.table.roles import Column

MOST_CODES = 30
WIDE = 150
CODE_WORDS = {"id", "code", "zip", "zipcode", "postcode", "postal", "type", "class", "category"}
CODE_WORDS |= {"region", "store", "district", "dept", "hour", "hr", "month", "mnth", "weekday"}


def find_codes(columns: Sequence[Column]) -> tuple[str, ...]:
    """Judged without the target, so that the choice cannot flatter a score."""
    numbers = [column for column in columns if "numbers" in column.fields]
    found = [column.name for column in numbers if may_be_code(column, len(numbers) > WIDE)]
    return tuple(found[:MOST_CODES])


def may_be_code(column: Column, by_name_only: bool) -> bool:
    named = bool(CODE_WORDS.intersection(words_of(column.name)))
    if by_name_only and not named:
        return False
    values = column.values[~np.isnan(column.values)]
    if (values[:100] % 1).any():
        return False
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 5 or (levels % 1).any() or len(values) < (1.25 if named else 3) * len(levels):
        return False
    if named:
        return True
    if np.mean(values[values != 0] % 10 == 0) > 0.5:
        return False  # Amounts heap up at round numbers.
    # A quantity is about as common as its neighbours, apart from one peak. Codes have many.
    padded = np.pad(counts, 1)
    around = np.maximum(padded[:-2], padded[2:])
    peaks = (counts - around - 2 * np.sqrt(counts + around)).clip(0)
    peaks[counts.argmax()] = 0
    return bool(np.count_nonzero(peaks) > 1 and peaks.sum() > 0.1 * (len(values) - counts.max()))
