"""Open a table. The read call is settled on as source text, which `pipeline.py` repeats."""

import lzma
import warnings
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

from crowdlearn.errors import InputError, listed, unknown
from crowdlearn.table import layout
from crowdlearn.table.limits import check_width
from crowdlearn.table.missing import marked_cells, missing_pairs
from crowdlearn.table.names import folded, matches, resolve, unique_names

__all__ = ["ReadOptions", "TableFile", "as_frame", "open_table", "resolve"]

HEAD_ROWS = 200
HEAD_CHARACTERS = 200_000
TOTALS = {"total", "totals", "grandtotal", "total:", "sum"}
UNREADABLE = (OSError, ValueError, EOFError, ImportError, BadZipFile, lzma.LZMAError, zlib.error)


@dataclass(frozen=True)
class ReadOptions:
    encoding: str | None = None
    sheet: str | None = None
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class TableFile:
    """A table, and the source of the `read_table(path)` that gives it."""

    frame: pd.DataFrame
    reader: str
    notes: tuple[str, ...] = ()


class Reader:
    """Runs the steps of `read_table` as they are chosen, and keeps their source."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.scope: dict[str, Any] = {"pd": pd, "np": np, "path": path}
        self.lines: list[str] = []
        self.notes: list[str] = []

    @property
    def table(self) -> pd.DataFrame:
        return self.scope["table"]

    def run(self, *lines: str) -> None:
        exec("\n".join(lines), self.scope)
        self.lines += lines

    def call(self, function: str, **arguments: object) -> None:
        given = [
            f"{name}={'str' if value is str else repr(value)}" for name, value in arguments.items()
        ]
        self.run(f"table = pd.{function}({', '.join(['path', *given])})")

    def finish(self) -> TableFile:
        *steps, last = self.lines
        body = [*steps, "return " + last.removeprefix("table = ")]
        source = "def read_table(path):\n" + "".join(f"    {line}\n" for line in body)
        return TableFile(self.table, source, tuple(self.notes))


def open_table(
    path: Path | str,
    options: ReadOptions = ReadOptions(),
    expected: Sequence[str] = (),
) -> TableFile:
    """Read a file. Columns that are `expected` help to find the header, and take those names."""
    reader = Reader(Path(path))
    if not reader.path.is_file():
        problem = "is not a regular file" if reader.path.exists() else "does not exist"
        raise InputError(f"{str(path)!r} {problem}. Give the path of a table, such as a CSV file.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            read_by_format(reader, options, expected)
    except InputError:
        raise
    except UnicodeError as error:
        raise InputError(
            f"{str(path)!r} is not {options.encoding or 'UTF-8'} text. Name its encoding with "
            "--encoding, such as cp1252 or utf-16, or save it as UTF-8."
        ) from error
    except (*UNREADABLE, LookupError, pd.errors.ParserWarning) as error:
        raise InputError(
            f"Cannot read {str(path)!r}: {str(error).strip().rstrip('.')}. "
            "Mend that, or save the table again as CSV."
        ) from error
    check_width(reader.table.shape[1])
    name_columns(reader, expected)
    mask_missing(reader, options.missing)
    return reader.finish()


def read_by_format(reader: Reader, options: ReadOptions, expected: Sequence[str]) -> None:
    suffixes = {suffix.lower() for suffix in reader.path.suffixes[-2:]}
    if suffixes & {".parquet", ".pq"}:
        reader.call("read_parquet")
        if any(reader.table.index.names):
            reader.run("table = table.reset_index(allow_duplicates=True)")
        elif not reader.table.index.equals(pd.RangeIndex(len(reader.table))):
            reader.run("table = table.reset_index(drop=True)")
    elif reader.path.suffix.lower() in {".xlsx", ".xlsm", ".xls", ".ods"}:
        read_workbook(reader, options.sheet, expected)
    else:
        lines = head_lines(reader.path, options.encoding)
        encoding = {"encoding": options.encoding} if options.encoding else {}
        if suffixes & {".json", ".jsonl", ".ndjson"}:
            by_line = {"lines": True} if "".join(lines).lstrip().startswith("{") else {}
            exact = {"dtype": False, "convert_dates": False, "convert_axes": False}
            reader.call("read_json", **by_line, **exact, precise_float=True, **encoding)
        elif reader.path.suffix.lower() == ".arff":
            read_arff(reader, options.encoding or "utf-8-sig")
        else:
            read_delimited(reader, lines, encoding, expected)


def head_lines(path: Path, encoding: str | None) -> list[str]:
    with get_handle(path, "r", encoding=encoding or "utf-8", compression="infer") as opened:
        lines = list(islice(opened.handle, 20))
        lines += opened.handle.readlines(HEAD_CHARACTERS)[:HEAD_ROWS]
    if any("\0" in line for line in lines):
        raise UnicodeError
    if lines:
        lines[0] = lines[0].removeprefix("\ufeff")
    if not any(line.strip(' \t\r\n,;|"') for line in lines):
        raise InputError(f"{str(path)!r} is empty. Give a file that holds a table.")
    return lines


def read_delimited(
    reader: Reader, lines: list[str], encoding: dict[str, str], expected: Sequence[str]
) -> None:
    separator = layout.find_separator(lines, expected)
    rows = layout.split_rows(lines, separator)
    check_width(layout.usual_width(rows)[0])
    start = layout.find_start(rows, expected)
    arguments: dict[str, object] = {} if separator == "," else {"sep": separator}
    if any(f'{separator} "' in line for line in lines):
        cells = (cell for row in rows for cell in row)
        if not any(f'{separator} "' in cell or cell.endswith(f"{separator} ") for cell in cells):
            arguments["skipinitialspace"] = True
    if any(len(row) > len(rows[start.row]) for row in rows[start.row :]):
        # Otherwise pandas takes the first cells for an index, and shifts every name.
        arguments["index_col"] = False
    read_cells(reader, "read_csv", start, arguments | encoding)


def read_workbook(reader: Reader, sheet: str | None, expected: Sequence[str]) -> None:
    heads = pd.read_excel(
        reader.path, sheet_name=None, header=None, nrows=HEAD_ROWS, dtype=str, na_filter=False
    )
    rows = {name: head.to_numpy().tolist() for name, head in heads.items()}
    filled = [name for name in rows if any(cell.strip() for row in rows[name] for cell in row)]
    if sheet is not None:
        if not (found := matches(sheet, rows)):
            raise unknown("sheet", sheet, rows)
        filled = [name for name in found if name in filled]
    if not filled:
        raise InputError(
            f"{str(reader.path)!r} has nothing on sheet {sheet or next(iter(rows))!r}."
        )
    wanted = {folded(name) for name in expected}
    chosen = max(filled, key=lambda name: len(wanted & {folded(c) for r in rows[name] for c in r}))
    if len(filled) > 1:
        reader.notes.append(f"Read sheet {chosen!r} of {listed(filled)}; --sheet picks another.")
    arguments: dict[str, object] = {} if chosen == next(iter(rows)) else {"sheet_name": chosen}
    read_cells(reader, "read_excel", layout.find_start(rows[chosen], expected), arguments)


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


def read_cells(
    reader: Reader, function: str, start: layout.Start, arguments: dict[str, object]
) -> None:
    """Read a grid of cells as typed, without the empty rows and columns around them."""
    if start.row:
        arguments["skiprows"] = start.row
    if not start.has_header:
        arguments["header"] = None
    reader.call(function, **arguments, dtype=str, na_filter=False)
    table = reader.table
    unnamed = [name for name in table if not start.has_header or str(name).startswith("Unnamed: ")]
    if len(table) and (empty := [name for name in unnamed if table[name].eq("").all()]):
        if start.has_header or len(table) > 20:
            reader.run(f"table = table.drop(columns={empty!r}, errors='ignore')")
    if not start.has_header:
        reader.run(
            "table = table.set_axis([f'column_{i + 1}' for i in range(table.shape[1])], axis=1)"
        )
        reader.notes.append(
            "The file has no header, so its columns are column_1, column_2 and so on."
        )
    drop_filler_rows(reader)


def drop_filler_rows(reader: Reader) -> None:
    table = reader.table
    if table.shape[1] < 2 or table.empty:
        return
    if empty := int(table[table.iloc[:, 0] == ""].eq("").all(axis=1).sum()):
        reader.run("table = table[table.ne('').any(axis=1)].reset_index(drop=True)")
        reader.notes.append(f"Passed over {empty:,} empty rows.")
    first = reader.table.iloc[:, 0]
    if len(first) > 1 and folded(label := first.iloc[-1]) in TOTALS and first.eq(label).sum() == 1:
        reader.run(f"table = table[table.iloc[:, 0] != {label!r}]")
        reader.notes.append(f"Passed over the last row, which begins with {label!r}.")


def name_columns(reader: Reader, expected: Sequence[str]) -> None:
    names = unique_names(reader.table.columns)
    if names != list(reader.table.columns):
        reader.run(f"table = table.set_axis({names!r}, axis=1)")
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
