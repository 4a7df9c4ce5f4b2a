"""A program's reads: find the file by its name, and keep a sample of its rows."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

MOST_ROWS_READ = 20_000
MOST_ROWS_KEPT = 1000


def file_key(path: object) -> str:
    """What paths are matched by: the last part, in lower case, uncompressed."""
    return re.sub(r"\.(zip|gz|bz2)$", "", re.split(r"[/\\]", str(path))[-1].lower())


def located(path: Any, files: dict[str, str]) -> Any:
    """The file that was matched to a path, unless the program has written one there itself."""
    is_path = isinstance(path, (str, Path)) and file_key(path) in files
    return files[file_key(path)] if is_path and not Path(path).exists() else path


def sampled(table: Any) -> Any:
    """Rows from all over the table, the same ones for every table of that length."""
    if not isinstance(table, pd.DataFrame) or len(table) <= MOST_ROWS_KEPT:
        return table
    rows = np.random.RandomState(0).choice(len(table), MOST_ROWS_KEPT, replace=False)
    sample = table.take(np.sort(rows)).copy()
    return sample.reset_index(drop=True) if isinstance(table.index, pd.RangeIndex) else sample


def digest(name: str, table: Any) -> str:
    """The same for copies of a table, whatever they are called, if it has a header."""
    names = [str(column).lower() for column in getattr(table, "columns", [])]
    words = sorted(name for name in names if not name.isdigit()) or [name]
    return hashlib.sha256("\n".join(words).encode(errors="replace")).hexdigest()[:8]
