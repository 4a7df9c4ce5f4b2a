"""Open a table from a file of any supported format, or take one from Python."""

import lzma
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pandas.io.common import get_handle

from crowdlearn.errors import InputError
from crowdlearn.table.grids import HEAD_ROWS, read_delimited, read_workbook
from crowdlearn.table.limits import check_width
from crowdlearn.table.missing import marked_cells, missing_pairs
from crowdlearn.table.names import matches, resolve, unique_names
from crowdlearn.table.reader import Reader, TableFile

__all__ = ["ReadOptions", "TableFile", "as_frame", "open_table", "resolve"]

HEAD_CHARACTERS = 200_000
COMPRESSED = {".gz", ".bz2", ".xz", ".zip", ".zst"}
PARQUET, JSON = {".parquet", ".pq"}, {".json", ".jsonl", ".ndjson"}
WORKBOOK = {".xlsx", ".xlsm", ".xls", ".ods"}
UNREADABLE: tuple[type[Exception], ...] = (OSError, ValueError, LookupError, ImportError, EOFError)
UNREADABLE += (BadZipFile, lzma.LZMAError, zlib.error)


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()


def open_table(
    path: Path | str,
    options: ReadOptions = ReadOptions(),
    expected: Sequence[str] = (),
) -> TableFile:
    """Read a file. Columns that are `expected` help to find the header, and take those names."""
    return read_with(Reader(Path(path)), options, expected)


def read_with(reader: Reader, options: ReadOptions, expected: Sequence[str]) -> TableFile:
    path = reader.path
    if not reader.path.is_file():
        problem = "is not a regular file" if reader.path.exists() else "does not exist"
        raise InputError(f"{str(path)!r} {problem}. Give the path of a table, such as a CSV file.")
    try:
        read_by_format(reader, options, expected)
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{str(path)!r} is not {options.encoding or 'UTF-8'} text. Name its encoding with "
            "--encoding, such as cp1252 or utf-16, or save it as UTF-8."
        ) from error
    except UNREADABLE as error:
        raise InputError(
            f"Cannot read {str(path)!r}: {str(error).strip().rstrip('.')}. "
            "Mend that, or save the table again as CSV."
        ) from error
    check_width(reader.table.shape[1])
    name_columns(reader, expected)
    mask_missing(reader, options.missing)
    return reader.finish()


def read_by_format(reader: Reader, options: ReadOptions, expected: Sequence[str]) -> None:
    name = Path(reader.path.name.lower())
    suffix = Path(name.stem).suffix if name.suffix in COMPRESSED else name.suffix
    if suffix in PARQUET:
        read_parquet(reader)
    elif suffix in WORKBOOK:
        read_workbook(reader, options.sheet, expected)
    else:
        lines = head_lines(reader.path, options.encoding)
        encoding = {"encoding": options.encoding} if options.encoding else {}
        if suffix in JSON:
            read_json(reader, lines, options.encoding)
        elif suffix == ".arff":
            read_arff(reader, options.encoding or "utf-8-sig")
        else:
            read_delimited(reader, lines, encoding, expected)


def read_parquet(reader: Reader) -> None:
    reader.call("read_parquet")
    if any(reader.table.index.names):
        reader.run("table = table.reset_index(allow_duplicates=True)")
    elif not reader.table.index.equals(pd.RangeIndex(len(reader.table))):
        reader.run("table = table.reset_index(drop=True)")


def read_json(reader: Reader, lines: list[str], encoding: str | None) -> None:
    # One object a line, unless the whole file is a list of records or an object of columns.
    first = next(line for line in lines if line.strip()).strip()
    of_columns = sum(bool(line.strip()) for line in lines) == 1 and first.endswith(("}}", "]}"))
    by_line = {"lines": True} if first[0] + first[-1] == "{}" and not of_columns else {}
    exact = {"dtype": False, "convert_axes": False, "precise_float": True}
    reader.call("read_json", **by_line, **exact, encoding=encoding or "utf-8-sig")
    if not isinstance(reader.table.index, pd.RangeIndex):
        reader.run("table = table.reset_index(drop=True)")


def head_lines(path: Path, encoding: str | None) -> list[str]:
    with get_handle(path, "r", encoding=encoding or "utf-8", compression="infer") as opened:
        lines = list(islice(opened.handle, 20))
        lines += opened.handle.readlines(HEAD_CHARACTERS)[:HEAD_ROWS]
    if lines and "\0" in lines[0]:
        raise UnicodeError
    if lines:
        lines[0] = lines[0].removeprefix("\ufeff")
    if not any(line.strip(' \t\r\n,;|"') for line in lines):
        raise InputError(f"{str(path)!r} is empty. Give a file that holds a table.")
    return lines


def read_arff(reader: Reader, encoding: str) -> None:
    import arff

    try:
        reader.run(
            "import arff",
            f"with open(path, encoding={encoding!r}) as file:",
            "    data = arff.load(file)",
            'table = pd.DataFrame(data["data"], columns=[name for name, _ in data["attributes"]])',
        )
    except arff.ArffException as error:
        raise ValueError(error) from error


def name_columns(reader: Reader, expected: Sequence[str]) -> None:
    names = unique_names(reader.table.columns)
    if names != list(map(str, reader.table.columns)):
        reader.run(f"table = table.set_axis({names!r}, axis=1)")
    elif names != list(reader.table.columns):
        reader.run("table = table.rename(columns=str)")
    wanted = set(expected)
    found = {name: matches(name, names) for name in sorted(wanted.difference(names))}
    renamed = {old[0]: new for new, old in found.items() if len(old) == 1 and old[0] not in wanted}
    if renamed:
        reader.run(f"table = table.rename(columns={renamed!r})")


def mask_missing(reader: Reader, declared: Sequence[str]) -> None:
    pairs = missing_pairs(declared, list(reader.table))
    if marked := marked_cells(reader.table, pairs):
        anywhere = list(dict.fromkeys(cell for cells in marked.values() for cell in cells))
        by_column = any(column for column, _ in pairs)
        reader.run(f"table = table.mask(table.isin({marked if by_column else anywhere!r}))")


def as_frame(X: Any) -> pd.DataFrame:
    """Any table from Python as a frame with unique names and rows numbered from 0."""
    if hasattr(X, "to_pandas"):
        X = X.to_pandas()
    elif not isinstance(X, pd.DataFrame | pd.Series | list | dict):
        X = np.asarray(X)
    try:
        frame = pd.DataFrame(X)
    except (ValueError, TypeError) as error:
        raise InputError(f"Expected a table of rows and columns: {error}") from error
    check_width(frame.shape[1])
    return frame.set_axis(unique_names(frame.columns), axis=1).reset_index(drop=True)
