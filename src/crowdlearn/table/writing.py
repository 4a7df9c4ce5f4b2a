"""Write a table of results, in pieces if it is large. It appears whole or not at all."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pandas.io.common import get_handle

from crowdlearn.errors import InputError
from crowdlearn.table.reading import JSON, PARQUET, WORKBOOK
from crowdlearn.table.tidy import NUMBER

FORMULA = r"\s*[=+\-@]|[\t\r]"
SPOOLED_BYTES = 10_000_000


def write_table(frame: pd.DataFrame, path: Path | None) -> None:
    """Write Parquet or CSV, by the file's name, or CSV to standard output."""
    write_pieces([frame], path)


def write_pieces(pieces: Iterable[pd.DataFrame], path: Path | None) -> None:
    """The same for a table that comes in pieces, only one of which is held at a time."""
    if path is None:
        _pour(pieces, sys.stdout)
        return
    if path.suffix.lower() in WORKBOOK | JSON | {".arff"}:
        raise InputError(
            f"Cannot write {str(path)!r}. Give an --out that ends in .csv or .parquet."
        )
    try:
        if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
            with path.open("w", encoding="utf-8", newline="") as device:
                _pour(pieces, device)
        else:
            _replace_file(pieces, path.resolve())
    except InputError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot write {str(path)!r}: {cause}. Choose another --out.") from error


def _pour(pieces: Iterable[pd.DataFrame], stream: IO[str]) -> None:
    """What a stream has been given cannot be taken back, so it waits for the last piece."""
    with SpooledTemporaryFile(SPOOLED_BYTES, "w+", encoding="utf-8", newline="") as spool:
        _write_csv(pieces, spool)
        spool.seek(0)
        shutil.copyfileobj(spool, stream)


def _replace_file(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    """An old file gives way only to a whole new one."""
    draft = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        draft.touch()  # A place that cannot be written is refused before any piece is made.
        if path.exists():
            draft.chmod(path.stat().st_mode)
        if path.suffix.lower() in PARQUET:
            _write_parquet(pieces, draft)
        else:
            with get_handle(draft, "w", encoding="utf-8", compression="infer") as opened:
                _write_csv(pieces, opened.handle)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _write_parquet(pieces: Iterable[pd.DataFrame], path: Path) -> None:
    with ExitStack() as stack:
        writer = None
        for piece in pieces:
            table = pa.Table.from_pandas(piece, writer and writer.schema, preserve_index=False)
            writer = writer or stack.enter_context(pq.ParquetWriter(path, table.schema))
            writer.write_table(table)


def _write_csv(pieces: Iterable[pd.DataFrame], file: IO[str]) -> None:
    for place, piece in enumerate(pieces):
        file.write(as_csv(piece, with_header=place == 0))


def as_csv(frame: pd.DataFrame, with_header: bool = True) -> str:
    safe = frame.set_axis(range(frame.shape[1]), axis=1)
    for position, cells in safe.items():
        if cells.dtype.kind not in "biufmM":
            safe[position] = as_inert_text(cells)
    header = as_inert_text(pd.Series(frame.columns)).tolist()
    # A lone carriage return is quoted only when it is part of the line ending.
    has_return = any("\r" in name for name in header) or any(
        cells.str.contains("\r").any() for _, cells in safe.select_dtypes("str").items()
    )
    ending = "\r\n" if has_return else "\n"
    return safe.to_csv(index=False, header=with_header and header, lineterminator=ending)


def as_inert_text(cells: pd.Series) -> pd.Series:
    """Put an apostrophe before text that a spreadsheet would run. "-5" is a number, and stays."""
    text = cells.astype("str")
    # The first character is quick to check, and clears most columns.
    firsts = pd.Series(text.str.slice(0, 1).unique())
    if not firsts.str.match(rf"\s|{FORMULA}").any():
        return text
    return text.mask(text.str.match(FORMULA) & ~text.str.fullmatch(NUMBER), "'" + text)
