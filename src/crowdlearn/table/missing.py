"""The values that a user declares to be gaps, with `--missing [COL=]VALUE`."""

from collections.abc import Sequence

import pandas as pd

from crowdlearn.table.names import matches
from crowdlearn.table.tidy import as_category, with_decimal_point


def missing_pairs(declared: Sequence[str], columns: Sequence[str]) -> list[tuple[str, str]]:
    """Each declaration as a column ("" for all) and a value, spelled as `Tidy` compares it."""
    pairs = []
    for text in declared:
        # Both a name and a value may hold "=", so the table decides where the split is.
        splits = [(text[:i], text[i + 1 :]) for i, sign in enumerate(text) if sign == "=" and i]
        named = [(column, value) for name, value in splits for column in matches(name, columns)]
        column, value = named[0] if named else ("", text)
        pairs.append((column, as_category(pd.Series([value])).iloc[0]))
    return pairs


def marked_cells(table: pd.DataFrame, declared: Sequence[str]) -> list[object] | dict[str, object]:
    """How the table spells the declared values, in the form that `DataFrame.isin` takes."""
    pairs = missing_pairs(declared, list(table))
    found: dict[str, list[object]] = {}
    for column, value in pairs:
        for name in [column] if column else table:
            if table[name].dtype.kind in "iuf" or table[name].dtype == "str":
                cells = table[name].dropna().drop_duplicates()
                marked = as_category(cells).eq(value)
                marked |= as_category(with_decimal_point(cells)).eq(value) & cells.astype(
                    "str"
                ).str.contains(",")
                if marked.any():
                    found.setdefault(name, []).extend(cells[marked].tolist())
    if any(column for column, _ in pairs):
        return dict(found)
    return list(dict.fromkeys(cell for cells in found.values() for cell in cells))
