"""Whole numbers that may name categories: zip codes, identifiers that repeat, hours."""

from collections.abc import Sequence

import numpy as np

from crowdlearn.table.roles import Column, words_of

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
    # A quantity is about as common as its neighbours, and a code is not.
    middle, around = counts[1:-1], np.sqrt(counts[:-2] * counts[2:])
    beyond_chance = (np.abs(middle - around) - 2 * np.sqrt(middle + around)).clip(0)
    return bool(beyond_chance.sum() > 0.2 * middle.sum() and middle.sum() > 0.05 * len(values))
