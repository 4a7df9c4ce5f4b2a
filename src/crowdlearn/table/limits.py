"""The stated limits on a table, well above real use, and the refusals past them."""

import pandas as pd

from crowdlearn.errors import InputError

MOST_COLUMNS = 20_000
MOST_CLASSES = 1_000
MOST_TARGETS = 1_000
LONGEST_CELL = 1_000_000


def check_width(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. "
            "Remove the ones that you do not need."
        )


def check_cells(name: str, cells: pd.Index) -> None:
    longest = cells.str.len().max()
    if longest > LONGEST_CELL:
        raise InputError(
            f"Column {name!r} has a cell of {int(longest):,} characters, and the limit is "
            f"{LONGEST_CELL:,}. Shorten it, or leave the column out with --drop."
        )
