"""The search's problem for a table or for a sparse matrix: its rows, shape and folds."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError
from crowdlearn.model.sampling import tidy_rows
from crowdlearn.model.settings import Extension, Settings
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call, Constant, call
from crowdlearn.search.problem import Problem
from crowdlearn.search.views import WIDE
from crowdlearn.table.schema import ColumnChoices, Schema
from crowdlearn.table.splits import Fold, copies, make_folds
from crowdlearn.table.tidy import Tidy

ENOUGH_VALIDATION_ROWS = 5000
_SWITCHES = {"weight": "weighted", "group": "steered", "order": "steered"}


def table_problem(base: Problem, schema: Schema, team: Extension | None) -> tuple[Problem, Call]:
    table = tidy_rows(base.X, Tidy(**schema.tidy), np.arange(len(base.X)))
    shape = _table_shape(base.shape, table, schema)
    lists = {name: schema.tidy[name] for name in ("numbers", "categories") if name in schema.tidy}
    head = call(
        f"{Tidy.__module__}.Tidy", **schema.tidy | {name: Constant(name.upper()) for name in lists}
    )
    constants = {**base.constants, "NUMBERS": lists.get("numbers", ()), **shape.constants}
    levels = _levels(table)
    groups, weights, repeats = levels.get("group"), levels.get("weight"), copies(table)
    horizon = team.horizon if team else 0
    folds = make_folds(base.y, groups, levels.get("order"), base.seed, horizon, repeats, weights)
    problem = replace(
        base,
        X=table,
        folds=enough_folds(folds),
        shape=shape,
        constants=constants,
        weights=weights,
        groups=repeats if groups is None else groups,
        switches=frozenset(_SWITCHES[level] for level in levels),
    )
    if team:
        head = team.step.set(tidy=head)
        if shape.numbers or shape.categories:
            problem = replace(problem, without_head=team.without)
        shape = replace(shape, numbers=shape.numbers or ("the team's features",))
        problem = replace(problem, X=base.X, shape=shape, head=head, paths=team.paths)
    return problem, head


def _table_shape(shape: Shape, table: pd.DataFrame, schema: Schema) -> Shape:
    numbers = table.select_dtypes("number")
    filled = np.count_nonzero(numbers[:1000]) / len(numbers[:1000])
    is_sparse = numbers.shape[1] > WIDE and filled < 0.2 * numbers.shape[1]
    return replace(
        shape,
        numbers=tuple(numbers),
        categories=tuple(
            (name, table[name].nunique()) for name in schema.tidy.get("categories", ())
        ),
        codes=tuple((name, table[name].nunique()) for name in schema.codes),
        texts=tuple(
            (name, int(table[name].str.len().mean())) for name in schema.tidy.get("texts", ())
        ),
        steered="index" in schema.tidy,
        sparse_filled=max(filled, 1.0) if is_sparse else 0.0,
        has_gaps=bool(numbers.isna().any(axis=None)),
    )


def tidy_with_weights(X: pd.DataFrame, tidy: Tidy, rows: np.ndarray) -> tuple[Any, Any]:
    table = tidy_rows(X, tidy, rows, [name for name in tidy.categories if name not in tidy.texts])
    return table, _levels(table).get("weight")


def _levels(table: pd.DataFrame) -> dict[Any, np.ndarray]:
    """Each row's group, time and weight, where the table has them."""
    index = table.index
    return {name: index.get_level_values(name).to_numpy() for name in index.names if name}


def sparse_problem(
    base: Problem, matrix: Any, every: pd.DataFrame, some: np.ndarray | slice, settings: Settings
) -> tuple[Problem, np.ndarray | None]:
    """And the weights of `every` row, of which the problem holds `some`."""
    choices, repeats = settings.columns, copies(matrix)
    own = ColumnChoices(group=choices.group, weight=choices.weight)
    if choices != own or settings.extension or {own.group, own.weight} - {None, *base.X}:
        raise InputError(
            "A sparse matrix has no named columns. Leave out the options that name some, "
            "and pass `groups` and `sample_weight` to fit."
        )
    groups = base.X[own.group].to_numpy() if own.group else None
    weights = every[own.weight].to_numpy(float) if own.weight else None
    if weights is not None and not (
        np.isfinite(weights).all() and weights.min() >= 0 < weights.max()
    ):
        raise InputError("Every weight must be finite and not negative, and not all may be zero.")
    width, filled = matrix.shape[1], max(1.0, matrix.nnz / matrix.shape[0])
    own_weights = None if weights is None else weights[some]
    problem = replace(
        base,
        X=matrix,
        folds=enough_folds(make_folds(base.y, groups, None, base.seed, 0, repeats, own_weights)),
        shape=replace(base.shape, sparse_width=width, sparse_filled=filled),
        weights=own_weights,
        groups=repeats if groups is None else groups,
    )
    return problem, weights


def sparse_with_weights(matrix: Any, weights: Any, rows: np.ndarray) -> tuple[Any, Any]:
    return matrix[rows], None if weights is None else weights[rows]


def enough_folds(folds: list[Fold], rows: float = 0.85 * ENOUGH_VALIDATION_ROWS) -> list[Fold]:
    """On a large table, one or two folds already tell programs apart."""
    validated = np.cumsum([len(fold.valid) for fold in folds])
    return folds[: np.searchsorted(validated, rows) + 1]
