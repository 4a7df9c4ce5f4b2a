"""Delimited text and workbooks: grids of cells, with whatever people put around the table."""

import csv
from collections.abc import Sequence

import pandas as pd

from crowdlearn.errors import InputError, listed, unknown
from crowdlearn.table import layout
from crowdlearn.table.limits import check_width
from crowdlearn.table.names import folded, matches
from crowdlearn.table.reader import Reader

HEAD_ROWS = 200
TOTALS = {"total", "totals", "grandtotal", "sum"}


def read_delimited(
    reader: Reader, lines: list[str], encoding: dict[str, str], expected: Sequence[str]
) -> None:
    separator = layout.find_separator(lines, expected)
    rows = layout.split_rows(lines, separator)
    check_width(layout.usual_width(rows)[0])
    arguments: dict[str, object] = {} if separator == "," else {"sep": separator}
    if layout.has_stray_quotes(lines, separator):
        arguments["quoting"] = csv.QUOTE_NONE
        rows = [line.rstrip("\r\n").split(separator) for line in lines]
    start = layout.find_start(rows, expected)
    if layout.has_padded_quotes(lines, separator):
        arguments["skipinitialspace"] = True
    width = len(rows[start.row])
    if beyond := [cell for row in rows[start.row :] for cell in row[width:]]:
        if any(cell.strip() for cell in beyond):
            line = next(i for i in range(start.row, len(rows)) if "".join(rows[i][width:]).strip())
            raise ValueError(
                f"row {line + 1} has {len(rows[line])} cells, and the first has {width}"
            )
        # Rows end in a separator. Left to itself, pandas would shift every name by one.
        arguments |= {"usecols": range(width), "index_col": False}
    read_grid(reader, "read_csv", start, arguments | encoding, expected)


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
    read_grid(reader, "read_excel", layout.find_start(rows[chosen], expected), arguments, expected)


def read_grid(
    reader: Reader,
    function: str,
    start: layout.Start,
    arguments: dict[str, object],
    expected: Sequence[str],
) -> None:
    """Read a grid of cells as typed, without the empty rows and columns around them."""
    if start.has_units:
        arguments["skiprows"] = [*range(start.row), start.row + 1]
        reader.notes.append("Passed over the row below the header, which holds units.")
    elif start.row:
        arguments["skiprows"] = start.row
    if not start.has_header:
        arguments["header"] = None
    reader.call(function, **arguments, dtype=str, na_filter=False)
    if not start.has_header:
        reader.run("table = table.rename(columns=lambda place: f'column_{place + 1}')")
        reader.notes.append("The file has no header, so its columns are column_1, column_2, ...")
    table = reader.table
    unnamed = [n for n in table if not start.has_header or str(n).startswith("Unnamed: ")]
    if empty := [name for name in unnamed if name not in expected and table[name].eq("").all()]:
        reader.run(f"table = table.drop(columns={empty!r}, errors='ignore')")
    if reader.table.shape[1] > 1 and len(table):
        drop_filler_rows(reader)


def drop_filler_rows(reader: Reader) -> None:
    """Pass over empty rows, repeats of the header, and a closing row of totals."""
    table = reader.table
    for cells, source, kind in [
        ([""] * table.shape[1], "''", "Empty rows"),
        (list(table), "table.columns", "Repeats of the header"),
    ]:
        alike = table.iloc[:, 0] == cells[0]
        if alike.any() and (count := int(table[alike].eq(cells).all(axis=1).sum())):
            reader.run(f"table = table[table.ne({source}).any(axis=1)].reset_index(drop=True)")
            reader.notes.append(f"{kind} passed over: {count:,}.")
    first = reader.table.iloc[:, 0]
    label = first.iloc[-1] if len(first) > 2 and reader.is_last else ""
    if folded(label).rstrip(":") in TOTALS and first.eq(label).sum() == 1:
        reader.run(f"table = table[table.iloc[:, 0] != {label!r}]")
        reader.notes.append(f"Passed over the last row, which begins with {label!r}.")
