"""The values that a user declares to be gaps, with `--missing [COL=]VALUE`."""

import re
from collections.abc import Sequence

import pandas as pd

from crowdlearn.table.names import matches, resolve
from crowdlearn.table.tidy import as_category, with_decimal_point


def missing_pairs(declared: Sequence[str], columns: Sequence[str]) -> list[tuple[str, str]]:
    """Each declaration as a column ("" for all) and a value, spelled as `Tidy` compares it."""
    pairs = []
    for text in declared:
        # Both a name and a value may hold "=", so the table decides where the split is.
        splits = [(text[:i], text[i + 1 :]) for i, sign in enumerate(text) if sign == "=" and i]
        named = [(column, value) for name, value in splits for column in matches(name, columns)]
        column, value = named[0] if named else ("", text)
        pairs += [(column, spelled.iloc[0]) for spelled in spellings(pd.Series([value]))]
    return list(dict.fromkeys(pairs))


def check_named_columns(pairs: Sequence[tuple[str, str]], columns: Sequence[str]) -> None:
    """Refuse COL=VALUE with a mistyped COL, which would otherwise mark nothing."""
    for column, value in pairs:
        if not column and (named := re.match(r"(\w[^=]*)=", value)):
            resolve(named[1], columns)


def spellings(cells: pd.Series) -> list[pd.Series]:
    """The cells as typed, and with -200,0 read as -200."""
    text = cells.astype("str")
    pointed = text.mask(text.str.fullmatch(r"\s*-?\d+,\d+\s*"), with_decimal_point(text))
    return [as_category(text), as_category(pointed)]


def marked_cells(table: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> dict[str, list[object]]:
    """How each column spells the declared values, in the form that `DataFrame.isin` takes."""
    found = {}
    for name in table:
        if values := [value for column, value in pairs if value and column in {"", name}]:
            cells = table[name][~table[name].astype("str").duplicated()]
            typed, pointed = spellings(cells)
            if marked := cells[typed.isin(values) | pointed.isin(values)].tolist():
                found[name] = marked
    return found


def without_missing(table: pd.DataFrame, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    table = table.copy(deep=False)
    for name, marked in marked_cells(table, pairs).items():
        table[name] = table[name].mask(table[name].isin(marked))
    return table
