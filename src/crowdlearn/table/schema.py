"""The whole table described: each column's role, what is left out, and how `Tidy` reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, cast, get_args

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError, listed, unknown
from crowdlearn.table.association import outcomes, tells_something
from crowdlearn.table.codes import find_codes
from crowdlearn.table.leaks import find_leaks
from crowdlearn.table.limits import check_width
from crowdlearn.table.missing import check_named_columns, missing_pairs, without_missing
from crowdlearn.table.names import matches, resolve
from crowdlearn.table.roles import Column, Role, is_named_as_id, read_column
from crowdlearn.table.spelling import table_has_decimal_commas
from crowdlearn.table.target import Target
from crowdlearn.table.tidy import Tidy

USELESS = {"id": "an identifier: it only tells rows apart", "constant": "constant: it never varies"}
SPELLING_FIELDS = {"units", "decimal_commas"}
MANY_ROWS, RARE_TEXT = 50_000, 0.005


@dataclass(frozen=True)
class ColumnChoices:
    """What the user said about the columns."""

    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    roles: tuple[tuple[str, str], ...] = ()
    group: str | None = None
    order_by: str | None = None
    weight: str | None = None
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    roles: dict[str, str]
    left_out: dict[str, str]
    tidy: dict[str, Any]
    codes: tuple[str, ...]
    needed: tuple[str, ...]
    notes: tuple[str, ...]
    # The training values, for the checks that follow. They are not pickled.
    columns: dict[str, Column] = field(default_factory=dict, repr=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"columns": {}}


def describe(
    X: pd.DataFrame,
    target: Target | None = None,
    choices: ColumnChoices = ColumnChoices(),
    source: tuple[pd.DataFrame, np.ndarray] | None = None,
) -> Schema:
    """Describe the rows that have a target, without the target columns.

    If they are a sample, `source` is the whole table and their places in it.
    """
    check_width(X.shape[1])
    if not len(X):
        raise InputError("The table has no rows (0 samples). Give one with rows to learn from.")
    targets = target.names if target else ()
    choices = resolved(choices, list(X), targets)
    missing = missing_pairs(choices.missing, [*X, *targets])
    check_named_columns(missing, [*X, *targets])
    missing = [(name, value) for name, value in missing if value and name not in targets]
    cells = without_missing(X, missing)
    columns = read_columns(cells, choices, bool(table_has_decimal_commas(cells)))
    steering = {"group": choices.group, "order": choices.order_by, "weight": choices.weight}
    index = tuple((level, name) for level, name in steering.items() if name is not None)
    if source is None:
        check_steering(X, columns, choices)
    else:
        columns |= confirmed(columns, *source, missing, choices)
    if source is not None or len(X) >= MANY_ROWS:
        named = dict(choices.roles)
        columns |= {n: without_rare_text(c) for n, c in columns.items() if n not in named}
    left_out, notes = choose_left_out(columns, target, choices)
    used = [column for name, column in columns.items() if name not in left_out]
    if not used and target is not None:
        reasons = "; ".join(f"{name!r} is {why}" for name, why in list(left_out.items())[:5])
        raise InputError(
            f"No column is left to learn from ({reasons or 'the table holds only the target'}). "
            "Add columns that vary, or bring one back with --keep."
        )
    tidy = tidy_arguments(used, [columns[name] for _, name in index])
    tidy |= {"missing": tuple(missing), "index": index}
    if choices.order_by is not None:
        tidy["order_spelling"] = columns[choices.order_by].date_spelling
    return Schema(
        roles={name: column.role for name, column in columns.items()},
        left_out=left_out,
        tidy={name: tidy[name] for name in Tidy.__dataclass_fields__ if tidy.get(name)},
        codes=find_codes([c for c in used if c.name not in dict(choices.roles)]),
        needed=tuple(column.name for column in used),
        notes=(*(note for column in used for note in column.notes), *notes),
        columns=columns,
    )


def resolved(choices: ColumnChoices, names: list[str], targets: Sequence[str]) -> ColumnChoices:
    def column(name: str) -> str:
        if name not in names and matches(str(name), targets):
            raise InputError(f"{name!r} is the target, so it can have no other use. Name another.")
        return resolve(name, names)

    for _, role in choices.roles:
        if role not in get_args(Role):
            raise unknown("role", role, get_args(Role))
    drop, keep = tuple(map(column, choices.drop)), tuple(map(column, choices.keep))
    if both := sorted(set(drop) & set(keep)):
        raise InputError(f"Both --drop and --keep name {listed(both)}. Choose one.")
    group, order_by, weight = (
        None if name is None else column(name)
        for name in [choices.group, choices.order_by, choices.weight]
    )
    roles = tuple((column(name), role) for name, role in choices.roles)
    return ColumnChoices(drop, keep, roles, group, order_by, weight, choices.missing)


def read_columns(X: pd.DataFrame, choices: ColumnChoices, commas: bool) -> dict[str, Column]:
    roles = cast(dict[str | None, Role], dict(choices.roles))
    columns = {}
    for name, cells in X.items():
        if name in choices.drop and cells.dtype == "str":
            cells = cells.str.slice(0, 1000)  # No limit holds for a column that is dropped.
        columns[name] = read_column(name, cells, roles.get(name), commas)
    return columns


def confirmed(
    columns: dict[str, Column],
    whole: pd.DataFrame,
    places: np.ndarray,
    missing: Sequence[tuple[str, str]],
    choices: ColumnChoices,
) -> dict[str, Column]:
    """Read again, in all rows, the columns that a sample can misjudge."""
    steering = {choices.group, choices.order_by, choices.weight}
    doubtful = [name for name, c in columns.items() if name in steering or may_mislead(c)]
    cells = without_missing(whole[doubtful], missing)
    again = read_columns(cells, choices, bool(table_has_decimal_commas(whole)))
    check_steering(cells, again, choices)
    return {name: replace(column, values=column.values[places]) for name, column in again.items()}


def may_mislead(column: Column) -> bool:
    """A sample lacks rare values and most repeats of a key, and leaves holes in a row counter."""
    if column.role == "id":
        return bool(pd.Series(column.values).dropna().duplicated().any())
    head = column.values[:100]
    may_count = column.role == "number" and not (head % 1).any() and len(set(head)) == len(head)
    return column.role == "constant" or may_count


def without_rare_text(column: Column) -> Column:
    """A search on a sample might not meet a single word of it."""
    if "texts" in column.fields and np.mean(~np.isnan(column.values)) < RARE_TEXT:
        return replace(column, role="category", fields=("categories",))
    return column


def check_steering(X: pd.DataFrame, columns: dict[str, Column], choices: ColumnChoices) -> None:
    def refuse(flag: str, name: str, bad: np.ndarray, need: str) -> None:
        if bad.any():
            raise InputError(
                f"The {flag} column {name!r} holds {str(X[name].iloc[bad.argmax()])!r} in row "
                f"{bad.argmax() + 1:,}. Every row needs {need}; mend it or name another column."
            )

    if (name := choices.weight) is not None:
        weights = columns[name].values
        bad = ~(weights >= 0) | ("numbers" not in columns[name].fields)
        refuse("--weight", name, bad, "a finite weight that is not negative")
        if not weights.any():
            raise InputError(f"All weights in {name!r} are zero. At least one must be positive.")
    if (name := choices.order_by) is not None:
        bad = np.isnan(columns[name].values) | (not columns[name].is_ordered)
        refuse("--order-by", name, bad, "a number or a date")
    for flag, name in [("--group", choices.group), ("--order-by", choices.order_by)]:
        if name is not None and len(np.unique(columns[name].values)) < 2:
            raise InputError(f"The {flag} column {name!r} has only one value. Name another column.")


def choose_left_out(
    columns: dict[str, Column], target: Target | None, choices: ColumnChoices
) -> tuple[dict[str, str], list[str]]:
    """The reason for each column that is not used. Identifiers that stay get another role."""
    left_out = {name: USELESS[c.role] for name, c in columns.items() if c.role in USELESS}
    for name in [*choices.keep, *honest_counters(columns, target, choices)]:
        if left_out.pop(name, None):
            role: Role = "number" if "numbers" in columns[name].fields else "category"
            columns[name] = replace(columns[name], role=role)
    for flagged, use in [(choices.group, "the group"), (choices.weight, "the weight")]:
        if flagged is not None and flagged not in choices.keep:
            left_out[flagged] = f"{use} of each row"
    left_out |= dict.fromkeys(choices.drop, "dropped with --drop")
    notes: list[str] = []
    if target is not None:
        candidates = [column for name, column in columns.items() if name not in left_out]
        leaks, notes = find_leaks(candidates, target, set(choices.keep))
        left_out |= {name: f"a leak: {why}" for name, why in leaks.items()}
    return {name: left_out[name] for name in columns if name in left_out}, notes


def honest_counters(
    columns: dict[str, Column], target: Target | None, choices: ColumnChoices
) -> list[str]:
    """Counters, not named as such, that are all there is to learn from: x = 0, 1, 2 and y = 2x."""
    spoken_for = {*choices.drop, *dict(choices.roles), choices.group, choices.weight}
    free = [column for name, column in columns.items() if name not in spoken_for]
    counters = [c for c in free if c.role == "id" and c.is_ordered and not is_named_as_id(c.name)]
    others = [column for column in free if column.role not in USELESS]
    if target is None or not counters:
        return []
    outcome = next(outcomes(target)).sample()
    if any(tells_something(column, outcome) for column in others):
        return []
    return [column.name for column in counters if not others or tells_something(column, outcome)]


def tidy_arguments(used: Sequence[Column], steering: Sequence[Column]) -> dict[str, Any]:
    listings: dict[str, dict[Any, None]] = {}
    for column in used:
        for name in column.fields:
            entry = (
                (column.name, column.date_spelling) if name in {"dates", "times"} else column.name
            )
            listings.setdefault(name, {})[entry] = None
    for column in steering:
        for name in SPELLING_FIELDS.intersection(column.fields):
            listings.setdefault(name, {})[column.name] = None
    return {name: tuple(entries) for name, entries in listings.items()}
