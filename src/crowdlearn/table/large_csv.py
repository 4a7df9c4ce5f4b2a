"""Arrow reads the same cells as pandas' own parser, several times as fast, from tidy files."""

import os
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
from pyarrow import csv

LARGE_BYTES = 2**21
TAIL_BYTES = 2**16


def read_at_speed(path: Path, arguments: dict[str, Any]) -> pd.DataFrame | None:
    """What `read_csv` gives for a large file of one full row a line, and None for any other."""
    separator = arguments.get("sep", ",")
    is_plain = set(arguments) <= {"sep", "dtype", "na_filter"} and len(separator) == 1
    if not is_plain or path.stat().st_size < LARGE_BYTES:
        return None
    try:
        names = pd.read_csv(path, nrows=0, **arguments).columns.tolist()
        cells = csv.read_csv(
            path,
            csv.ReadOptions(column_names=names),
            csv.ParseOptions(delimiter=separator),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except (ValueError, OSError):
        return None
    if len(names) == 1:  # A line of spaces would be a row.
        return None
    table = cells.slice(1).to_pandas()  # The first row is the header.
    # Arrow takes all that follows a quote that is never closed for one cell, without a word.
    last = table.iloc[:, -1]
    has_lines = any(last.str.contains(ending, regex=False).any() for ending in "\r\n")
    return None if has_lines or not len(last) or _ends_unclosed(path, last.iloc[-1]) else table


def _ends_unclosed(path: Path, cell: str) -> bool:
    with path.open("rb") as file:
        file.seek(-min(TAIL_BYTES, path.stat().st_size), os.SEEK_END)
        return file.read().endswith(b'"' + cell.encode().replace(b'"', b'""'))
