"""The target: which rows have one, the task that it implies, and the source that reads it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError, listed, unknown
from crowdlearn.table import tidy
from crowdlearn.table.limits import MOST_TARGETS
from crowdlearn.table.names import matches, resolve
from crowdlearn.table.spelling import (
    BARE_AMOUNT,
    MOSTLY,
    comma_notes,
    filled_counts,
    number_spelling,
    plain_numbers,
    share,
    table_has_decimal_commas,
    units_of,
)
from crowdlearn.table.task import Task, as_amounts, choose_task

YES_OR_NO = "(?i)true|false|yes|no|[ynft]"
REGION_CODE = "[A-Z]{2}|EMEA|APAC|LATAM"


@dataclass(frozen=True, eq=False)
class Target:
    names: tuple[str, ...]
    task: Task
    rows: np.ndarray
    values: Any
    positive: Any
    notes: tuple[str, ...]
    source: str

    def features_in(self, table: pd.DataFrame) -> pd.DataFrame:
        """The other columns, of the rows that have a target."""
        X = table.drop(columns=list(self.names))
        return (X if self.rows.all() else X[self.rows]).reset_index(drop=True)

    def of(self, some: np.ndarray | slice) -> "Target":
        """For some of the rows that have a target."""
        return replace(self, values=self.values.iloc[some].reset_index(drop=True))


def read_target(
    frame: pd.DataFrame,
    names: Sequence[str],
    task: str | None = None,
    positive: object = None,
    classify: bool | None = None,
    verbatim: bool = False,
) -> Target:
    """Read the target columns. With `verbatim`, as from Python, labels are never respelled."""
    names = list(dict.fromkeys(resolve(name, frame.columns) for name in names))
    if not 0 < len(names) <= MOST_TARGETS:
        raise InputError(
            f"Name from 1 to {MOST_TARGETS:,} targets with --target, not {len(names)}."
        )
    if not len(frame):
        raise InputError("The table has no rows (0 samples). Give one with rows to learn from.")
    cells = frame[names]
    gaps = sorted({gap for name in names for gap in gap_spellings(cells[name], verbatim)})
    rows = (cells.notna() & ~cells.isin(gaps)).all(axis=1).to_numpy()
    kept = cells if rows.all() else cells[rows]
    for name in names:
        check_values(kept[name])
    chosen = choose_task(kept, task, classify)
    if chosen == "regression":
        steps, notes = number_steps(kept, bool(table_has_decimal_commas(frame)))
    else:
        steps, notes = label_steps(kept, verbatim), []
    source = print_source(steps, gaps, cells, rows)
    scope: dict[str, Any] = vars(tidy) | {"TARGET": names if len(names) > 1 else names[0]}
    exec(source, scope)
    values = scope["split_target"](cells)[1]
    for _, column in pd.DataFrame(values).items():
        check_values(column)
    if lacking := int((~rows).sum()):
        spelled = f" (written {listed(gaps)})" if any(gaps) else ""
        notes.append(f"Left out {lacking:,} of {len(rows):,} rows that have no target{spelled}.")
    if chosen in {"binary", "multiclass"}:
        notes += label_notes(values)
    label = choose_positive(values, chosen, positive)
    return Target(tuple(names), chosen, rows, values, label, tuple(notes), source)


def gap_spellings(cells: pd.Series, verbatim: bool) -> list[str]:
    """The cells that mean "no target". Among words, "None" and "NA" may well be classes."""
    if cells.dtype.kind in "biuf" or verbatim:
        return []
    counts = cells.astype("str").value_counts()
    gaps = list(counts.index[tidy.as_category(counts.index.to_series()) == ""])
    filled = filled_counts(cells)
    if len(filled) > 1 and max(share(filled, BARE_AMOUNT), share(filled, YES_OR_NO)) > MOSTLY:
        return gaps
    among_codes = share(filled, REGION_CODE) > MOSTLY and len(filled) > 0

    def is_label(cell: str) -> bool:
        word = cell.strip()
        if word.upper() in {"NA", "N/A"}:
            return word == "Na" or among_codes
        return word.lower() == "none"

    return [cell for cell in gaps if not is_label(cell)]


def check_values(cells: pd.Series) -> None:
    distinct = cells.astype("str").unique() if cells.dtype == object else cells.unique()
    if len(distinct) < 2:
        held = f"only the value {str(distinct[0])!r}" if len(distinct) else "no values"
        samples = "1 sample" if len(cells) == 1 else "one class"
        raise InputError(
            f"The target {cells.name!r} has {held}, and nothing can be learned from {samples}. "
            "Check --target, or add rows with other outcomes."
        )
    values = pd.Series(distinct)
    if values.dtype.kind == "f":
        infinite = values.abs() > 1e150  # Squared errors overflow beyond this.
    else:
        infinite = values.astype("str").str.fullmatch(r"\s*[-+]?(?:inf|Inf|[iI]nfinity)\s*")
    if infinite.any():
        raise InputError(
            f"The target {cells.name!r} holds {values[infinite].iloc[0]}, which is infinite or "
            "too large. Mend those rows, or leave them out with --missing."
        )


def number_steps(kept: pd.DataFrame, commas: bool) -> tuple[list[str], list[str]]:
    """The calls that turn the target's cells into floats, and notes on them."""
    if not commas and all(plain_numbers(kept[name]) is not None for name in kept):
        return ["astype(float)"], []
    for name in kept:
        if (unread := np.isnan(as_amounts(kept[name]))).any():
            raise InputError(
                f"The target {name!r} holds {str(kept[name][unread].iloc[0])!r}, which is not a "
                "number. Mend it, declare it with --missing, or predict classes with --task."
            )
    counts = filled_counts(pd.concat([kept[name].astype("str") for name in kept]))
    spelling = number_spelling(counts, commas)
    units = units_of(counts.index.to_series()).unique()
    if spelling.units and len(units := units[units != ""]) > 1:
        raise InputError(
            f"The target {listed(kept)} mixes the units {listed(units)}. Convert it to one unit."
        )
    calls = ["with_decimal_point"] * spelling.decimal_comma + ["without_units"] * spelling.units
    method = "apply" if kept.shape[1] > 1 else "pipe"
    steps = [f"{method}({call})" for call in [*calls, "as_number"]]
    return steps, comma_notes(kept.columns[0], counts, spelling)


def label_steps(kept: pd.DataFrame, verbatim: bool) -> list[str]:
    """The calls that give the labels: ints or bools where that loses nothing, else as typed."""
    cells = pd.concat([_distinct(kept[name]).astype(object) for name in kept])
    kind = pd.api.types.infer_dtype(cells)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in kept.dtypes):
        return []
    if plain := {"integer": "int", "boolean": "bool", "floating": "float"}.get(kind):
        return [f"astype({plain})"]
    steps = [] if (kept.dtypes == "str").all() else ["astype(str)"]
    if verbatim:
        return steps
    labels = pd.Series(cells.astype("str").unique())
    if labels.str.fullmatch(r"0|-?[1-9][0-9]{0,17}").all():
        return ["astype(int)"]
    if set(labels) == {"True", "False"}:
        return [*steps, "eq('True')"]
    # " yes" and "yes", or "1.0" and "1", are one class, under its shortest spelling.
    spelled = tidy.as_category(labels)
    first: dict[str, str] = {}
    merged = {
        label: first.setdefault(key or label, label)
        for label, key in sorted(zip(labels, spelled, strict=True), key=lambda pair: len(pair[0]))
    }
    respelled = {label: same for label, same in merged.items() if label != same}
    return [*steps, f"replace({respelled!r})"] if respelled else steps


def _distinct(cells: pd.Series) -> pd.Series:
    """Objects stay as they are, since 1, 1.0 and True would count as one."""
    return cells if cells.dtype == object else cells.drop_duplicates()


def print_source(steps: list[str], gaps: list[str], cells: pd.DataFrame, rows: np.ndarray) -> str:
    lines = ["def split_target(table):"]
    if not rows.all():
        tests = ["table[TARGET].notna()"] * bool(cells.isna().any(axis=None))
        tests += [f"~table[TARGET].isin({gaps!r})"] * bool(gaps)
        test = " & ".join(tests)
        test = f"({test}).all(axis=1)" if cells.shape[1] > 1 else test
        lines.append(f"    table = table[{test}].reset_index(drop=True)")
    lines.append(f"    return table.drop(columns=TARGET), {'.'.join(['table[TARGET]', *steps])}")
    return "\n".join(lines) + "\n"


def label_notes(values: pd.Series) -> list[str]:
    labels = [label for label in values.unique() if isinstance(label, str)]
    notes = [
        f"{label!r} is read as a class. If it stands for a gap, pass it to --missing."
        for label in labels
        if label.strip().lower() in {"na", "n/a", "none"}
    ]
    lowered = pd.Series([label.lower() for label in labels], index=labels)
    if len(twins := lowered.index[lowered.duplicated(keep=False)]) and max(map(len, twins)) > 1:
        notes.append(f"The classes {listed(twins)} differ only in letter case, and are kept apart.")
    return notes


def choose_positive(values: Any, task: Task, positive: object) -> Any:
    if task != "binary":
        if positive is not None:
            raise InputError(
                f"--positive is for two classes, but the task is {task}. Leave it out."
            )
        return None
    counts = values.value_counts().sort_index(ascending=False)
    labels = cast(list[Any], counts.index.tolist())
    if positive is None or positive in labels:
        return labels[counts.argmin() if positive is None else labels.index(positive)]
    *known, given = tidy.as_category(pd.Series([str(label) for label in [*labels, positive]]))
    if len(found := matches(given, known)) != 1:
        raise unknown("class", str(positive), map(str, labels))
    return labels[known.index(found[0])]
