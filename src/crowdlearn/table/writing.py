"""Write a table of results."""

import os
import sys
from pathlib import Path

import pandas as pd
from pandas.io.common import get_handle

from crowdlearn.errors import InputError
from crowdlearn.table.tidy import NUMBER

FORMULA = r"\s*[=+\-@]|[\t\r]"


def write_table(frame: pd.DataFrame, path: Path | None) -> None:
    """Write Parquet or CSV, by the file's name, or CSV to standard output."""
    if path is None:
        sys.stdout.write(as_csv(frame))
        return
    if path.suffix.lower() in {".xlsx", ".xls", ".json", ".jsonl"}:
        raise InputError(
            f"Cannot write {str(path)!r}. Give an --out that ends in .csv or .parquet."
        )
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            path.write_text(as_csv(frame), encoding="utf-8", newline="")
        else:
            replace_file(frame, path.resolve())
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write {str(path)!r}: {cause}. Choose another --out.") from error


def replace_file(frame: pd.DataFrame, path: Path) -> None:
    """An old file gives way only to a whole new one."""
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        if path.suffix.lower() == ".parquet":
            frame.to_parquet(draft, index=False)
        else:
            with get_handle(draft, "w", encoding="utf-8", compression="infer") as opened:
                opened.handle.write(as_csv(frame))
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def as_csv(frame: pd.DataFrame) -> str:
    safe = frame.set_axis(range(frame.shape[1]), axis=1)
    for position, cells in safe.items():
        if cells.dtype.kind not in "biufmM":
            safe[position] = as_inert_text(cells)
    header = as_inert_text(pd.Series(frame.columns)).tolist()
    # A lone carriage return is quoted only when it is part of the line ending.
    has_return = any("\r" in name for name in header) or any(
        cells.str.contains("\r").any() for _, cells in safe.select_dtypes("str").items()
    )
    return safe.to_csv(index=False, header=header, lineterminator="\r\n" if has_return else "\n")


def as_inert_text(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run. "-5" is a number, and stays."""
    text = cells.astype("str")
    return text.mask(text.str.match(FORMULA) & ~text.str.fullmatch(NUMBER), "'" + text)
