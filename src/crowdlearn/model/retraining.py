"""A new training table for a program that exists: its columns, its folds and its profile."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import listed
from crowdlearn.model.new_table import as_trained
from crowdlearn.model.problems import enough_folds
from crowdlearn.model.scoring import Scored
from crowdlearn.model.steps import looks_back, tidy_step
from crowdlearn.table.drift import column_facts, with_trained_names
from crowdlearn.table.missing import check_named_columns, missing_pairs, without_missing
from crowdlearn.table.roles import Column, Role, read_column
from crowdlearn.table.schema import ColumnChoices, check_steering
from crowdlearn.table.splits import Fold, copies, make_folds
from crowdlearn.table.target import Target
from crowdlearn.table.tidy import as_date, in_days

CHECKED_ROWS = 1000
_SPELLING = ("decimal_commas", "units", "unread")
"""Facts about how the program reads a column. They hold whatever the new table looks like."""


@dataclass
class Training:
    X: Any
    target: Target
    y: np.ndarray
    """Floats, or places among the `classes`."""
    classes: Any
    folds: list[Fold]
    weights: np.ndarray | None
    groups: np.ndarray | None
    facts: dict[str, Any]
    """For `run.json`."""
    notes: list[str]

    @cached_property
    def validated(self) -> np.ndarray:
        return np.concatenate([fold.valid for fold in self.folds])

    def scored(self, decisions: np.ndarray) -> Scored:
        """`decisions` are for the validated rows."""
        rows = self.validated
        weights, groups = (v if v is None else v[rows] for v in (self.weights, self.groups))
        return Scored(self.y[rows], decisions, weights, groups)

    def params(self, rows: Any) -> dict[str, Any]:
        """A table carries its weights in a column, but a sparse matrix cannot."""
        if self.weights is None or isinstance(self.X, pd.DataFrame):
            return {}
        return {"sample_weight": self.weights[rows]}


def training_rows(
    cells: pd.DataFrame, target: Target, pipeline: Any, old: dict[str, Any], missing: Sequence[str]
) -> Training:
    """The program may have been edited, so it says which columns are used, and not `old`."""
    tidy = tidy_step(pipeline)
    roles = _roles(tidy) if tidy else {}
    steering = dict(getattr(tidy, "index", ())) if tidy else old["steering"]
    needed = list(dict.fromkeys([*roles, *(old["needed"] if looks_back(pipeline) else ())]))
    cells = with_trained_names(cells, list(dict.fromkeys([*needed, *steering.values()])))
    check_named_columns(gaps := missing_pairs(missing, list(cells)), list(cells))
    profile = old["profile"] and _still_holding(old["profile"], roles, gaps)
    X, shifts = as_trained(
        cells, old | {"needed": needed, "profile": profile}, [*steering.values()]
    )
    if profile:
        columns = {name: _facts(X, name, roles[name], tidy, profile) for name in roles}
        profile = profile | {"columns": {name: columns[name] for name in X if name in columns}}
    notes = _notes(tidy, cells, X) if profile else []
    y, classes = _encoded(target)
    steers = _steering(without_missing(cells, profile["missing"]) if profile else cells, steering)
    groups, weights = steers.get("group"), steers.get("weight")
    repeats = copies(X[needed or list(X)]) if profile else None
    # The search's own folds would be kind to the tree counts that were found on them.
    folds = make_folds(
        y, groups, steers.get("order"), old["seed"] + 2, old["horizon"], repeats, weights
    )
    groups = repeats if groups is None else groups
    facts = _column_facts(X, roles, needed, old) if profile else {"columns": {}, "left_out": {}}
    facts |= {"positive": target.positive, "rows": len(y), "needed": needed, "steering": steering}
    facts |= {"profile": profile, "shifts": shifts}
    return Training(X, target, y, classes, enough_folds(folds), weights, groups, facts, notes)


def _roles(tidy: Any) -> dict[str, Role]:
    fields: dict[str, Role] = {"categories": "category", "texts": "text", "numbers": "number"}
    roles = {name: role for part, role in fields.items() for name in getattr(tidy, part, ())}
    return roles | dict.fromkeys(_date_spellings(tidy), "datetime")


def _date_spellings(tidy: Any) -> dict[str, str]:
    return dict([*getattr(tidy, "dates", ()), *getattr(tidy, "times", ())])


def _still_holding(
    profile: dict[str, Any], roles: dict[str, Role], gaps: list[tuple[str, str]]
) -> dict[str, Any]:
    """The profile of those columns that the program reads as it did, with the new gaps."""
    columns = {
        name: facts
        for name, facts in profile["columns"].items()
        if name in roles
        and ("quantiles" in facts, "dates" in facts)
        == (roles[name] == "number", roles[name] == "datetime")
    }
    missing = dict.fromkeys([*map(tuple, profile["missing"]), *gaps])
    return profile | {"columns": columns, "missing": [list(pair) for pair in missing]}


def _notes(tidy: Any, cells: pd.DataFrame, X: pd.DataFrame) -> list[str]:
    if tidy is None:
        return ["The pipeline no longer opens with Tidy, so columns are not checked."]
    alone, conformed = (tidy.transform(rows[:CHECKED_ROWS]) for rows in (cells, X))
    if respelled := [name for name in alone if not alone[name].equals(conformed[name])]:
        return [
            f"This table spells {listed(respelled)} otherwise than the first one did. crowdlearn "
            "allows for that, but pipeline.py and model.pkl do not when they are used alone."
        ]
    return []


def _facts(X: pd.DataFrame, name: str, role: Role, tidy: Any, old: dict[str, Any]) -> Any:
    if role == "datetime":
        spelling = _date_spellings(tidy)[name]
        days = in_days(as_date(X[name], spelling)).to_numpy()
        column = Column(name, role, days, date_spelling=spelling)
    else:
        column = read_column(name, X[name], role, commas=False)
    spelled = {key: fact for key, fact in old["columns"].get(name, {}).items() if key in _SPELLING}
    return column_facts(column, X) | spelled


def _column_facts(
    X: pd.DataFrame, roles: dict[str, Role], needed: list[str], old: dict[str, Any]
) -> dict[str, Any]:
    names = [name for name in X if name in roles or name in old["columns"]]
    unused = [name for name in names if roles and name not in needed]
    return {
        "columns": {name: roles.get(name) or old["columns"][name] for name in names},
        "left_out": {name: old["left_out"].get(name, "not in pipeline.py") for name in unused},
    }


def _encoded(target: Target) -> tuple[np.ndarray, Any]:
    if target.task == "regression":
        return np.asarray(target.values, dtype=float), None
    columns = pd.DataFrame(target.values).to_numpy().T
    classes, codes = zip(*(np.unique(c, return_inverse=True) for c in columns), strict=True)
    return (np.column_stack(codes), classes) if len(codes) > 1 else (codes[0], classes[0])


def _steering(cells: pd.DataFrame, steering: dict[str, str]) -> dict[str, np.ndarray]:
    columns = {name: read_column(name, cells[name], None, False) for name in steering.values()}
    group, order, weight = map(steering.get, ("group", "order", "weight"))
    check_steering(cells, columns, ColumnChoices(group=group, order_by=order, weight=weight))
    return {use: columns[name].values for use, name in steering.items()}
