"""A large table is described and searched on a sample. Only the final fit reaches beyond it."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from crowdlearn.model.settings import Settings
from crowdlearn.program.helpers.blend import sample_rows
from crowdlearn.table.tidy import Tidy

CELLS_PER_SECOND = 100_000
"""The sample grows with `--time`, since a longer search can use more rows."""
FEWEST_CELLS, UNTIMED_CELLS = 4_000_000, 20_000_000
FEWEST_ROWS = 20_000
BLOCK_CELLS = 1_500_000


def working_rows(y: np.ndarray, width: float, settings: Settings) -> np.ndarray | None:
    """The positions of the sample, or None for a table that needs none."""
    cells = UNTIMED_CELLS if settings.trials else CELLS_PER_SECOND * settings.time
    count = max(int(max(cells, FEWEST_CELLS) / max(width, 10)), FEWEST_ROWS)
    # A team's lags and rolling windows need each row's neighbours.
    return None if len(y) < 1.5 * count or settings.extension else sample_rows(y, count)


def tidy_rows(
    X: pd.DataFrame, tidy: Tidy, rows: np.ndarray, coded: Collection[str] = ()
) -> pd.DataFrame:
    """In blocks, which keeps the copies small and lets threads share the work.

    Columns that are `coded` become categorical: the same cells, in a fraction of the memory.
    """
    size = max(1, BLOCK_CELLS // X.shape[1])

    def block(start: int) -> pd.DataFrame:
        table = tidy.transform(take(X, rows[start : start + size]))
        return table.astype(dict.fromkeys(coded, "category")) if coded else table

    if len(rows) <= size:
        return block(0)
    with ThreadPoolExecutor(4) as threads:
        blocks = list(threads.map(block, range(0, len(rows), size)))
    names = blocks[0].columns
    joined = {name: union_categoricals([part.pop(name) for part in blocks]) for name in coded}
    table = pd.concat(blocks, ignore_index=not tidy.index)
    for name, cells in joined.items():
        table[name] = cells
    return table[names]


def take(X: Any, rows: np.ndarray) -> Any:
    """Rows in rising order. Slicing first spares Arrow from joining each column's pieces."""
    span = X.iloc[rows[0] : rows[-1] + 1]
    return (span if len(span) == len(rows) else span.iloc[rows - rows[0]]).reset_index(drop=True)
