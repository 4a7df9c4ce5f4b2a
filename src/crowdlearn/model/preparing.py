"""From a table and the user's settings to a problem that the search can work on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from crowdlearn.errors import InputError, listed
from crowdlearn.model.sampling import take, tidy_rows, working_rows
from crowdlearn.model.settings import Extension, Settings
from crowdlearn.program.printer import build
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call, Constant, Value, call
from crowdlearn.search.problem import Problem, Whole
from crowdlearn.search.views import WIDE
from crowdlearn.table.metrics import METRICS, Metric, default_metric, scorer_metric
from crowdlearn.table.reading import ReadOptions
from crowdlearn.table.schema import ColumnChoices, Schema, describe
from crowdlearn.table.splits import Fold, copies, make_folds
from crowdlearn.table.structure import suspected_split
from crowdlearn.table.target import Target, read_target
from crowdlearn.table.tidy import Tidy

ENOUGH_VALIDATION_ROWS = 5000
_BLENDS = {"multilabel": "BlendMultilabel", "regression": "BlendRegressor"}
_SWITCHES = {"weight": "weighted", "group": "steered", "order": "steered"}


@dataclass(frozen=True)
class Examples:
    """What there is to learn from."""

    table: pd.DataFrame
    """With the targets. Beside a `matrix` it holds only them, and any groups and weights."""
    targets: Sequence[str]
    reader: str = "def read_table(path):\n    return pd.read_csv(path)"
    reading: ReadOptions = field(default_factory=ReadOptions)
    notes: tuple[str, ...] = ()
    matrix: Any = None
    """Sparse features."""
    classify: bool | None = None
    verbatim: bool = False
    """Whether labels come from Python, and so are never respelled."""


@dataclass(frozen=True)
class Prepared:
    problem: Problem
    X: Any
    """The raw rows of the problem, without the target."""
    target: Target
    """Of every row that has one, also where the problem holds a sample."""
    metric: Metric
    """The user's, for predictions in the target's own units."""
    schema: Schema | None
    """None for a sparse matrix, as is `head`."""
    head: Call | None
    """The first step of the pipeline."""
    blend: Call
    """The last step, as yet without members."""
    suspected_split: tuple[str, str] | None = None
    whole: Whole | None = None
    """If the problem holds a sample."""

    @property
    def validated(self) -> np.ndarray:
        """The problem's validated rows, as positions in the target's values."""
        return self.whole.places[self.problem.validated] if self.whole else self.problem.validated


def prepare(examples: Examples, settings: Settings) -> Prepared:
    metric = METRICS.get(settings.metric) if isinstance(settings.metric, str) else None
    classify = metric.for_classes if metric and examples.classify is None else examples.classify
    target = read_target(
        examples.table,
        examples.targets,
        settings.task,
        settings.positive,
        None if settings.task else classify,
        examples.verbatim,
    )
    if examples.classify == (target.task == "regression"):
        other = "AutoRegressor" if examples.classify else "AutoClassifier"
        raise InputError(f"The task {target.task!r} is not for this estimator. Use {other}.")
    blend = _blend(target, in_logs=metric is METRICS["rmsle"])
    encoder = build(blend.set(features=(), members=()))
    y = encoder.encode(target.values)
    metric = choose_metric(settings.metric, target, getattr(encoder, "classes_", None))
    every = target.features_in(examples.table)
    matrix = None if examples.matrix is None else sparse.csr_matrix(examples.matrix)[target.rows]
    places = working_rows(y, every.shape[1] if matrix is None else matrix.nnz / len(y), settings)
    some = slice(None) if places is None else places
    X, sampled = every if places is None else take(every, places), target.of(some)
    # In logs, the root mean squared error is the logarithmic one.
    in_logs = blend.get("in_logs", False)
    base = Problem(
        X,
        y[some],
        [],
        _target_shape(target, y, metric),
        METRICS["rmse"] if in_logs else metric,
        {"TARGET": _one_or_all(target.names)},
        seed=settings.seed,
        in_logs=in_logs,
    )
    if matrix is not None:
        problem, weights = _sparse_problem(base, matrix[some], every, some, settings)
        whole = _whole(y, places, lambda rows: (matrix[rows], _chosen(weights, rows)))
        return Prepared(problem, problem.X, target, metric, None, None, blend, whole=whole)
    choices = _choices(settings, X, target)
    schema = describe(X, sampled, choices, None if places is None else (every, places))
    problem, head = _table_problem(base, schema, settings.extension)
    if problem.weights is not None:
        blend = blend.set(weighted=True)
    whole = _whole(y, places, partial(_tidy_with_weights, every, Tidy(**schema.tidy)))
    prepared = Prepared(problem, X, target, metric, schema, head, blend, whole=whole)
    return _with_suspected_split(prepared, sampled, schema)


def _whole(y: np.ndarray, places: np.ndarray | None, take: Any) -> Whole | None:
    return None if places is None else Whole(y, places, take)


def _chosen(values: np.ndarray | None, rows: np.ndarray | slice) -> np.ndarray | None:
    return None if values is None else values[rows]


def _tidy_with_weights(X: pd.DataFrame, tidy: Tidy, rows: np.ndarray) -> tuple[Any, Any]:
    table = tidy_rows(X, tidy, rows, [name for name in tidy.categories if name not in tidy.texts])
    return table, _levels(table).get("weight")


def _levels(table: pd.DataFrame) -> dict[Any, np.ndarray]:
    """Each row's group, time and weight, where the table has them."""
    index = table.index
    return {name: index.get_level_values(name).to_numpy() for name in index.names if name}


def _blend(target: Target, in_logs: bool) -> Call:
    name = _BLENDS.get(target.task, "BlendClassifier")
    blend = call(f"crowdlearn.program.helpers.blend.{name}")
    if target.task != "regression" or not in_logs:
        return blend
    if (lowest := np.min(np.asarray(target.values))) < 0:
        raise InputError(f"The target holds {lowest:g}, but rmsle takes no negative. Use rmse.")
    return blend.set(in_logs=True)


def choose_metric(choice: Any, target: Target, classes: Any) -> Metric:
    if choice is None:
        metric = default_metric(target.task)
    elif isinstance(choice, str) and choice in METRICS:
        metric = METRICS[choice]
    else:
        metric = scorer_metric(choice, classes[0] if target.task == "multilabel" else classes)
    positive = list(classes).index(target.positive) if target.task == "binary" else None
    return metric.for_task(target.task, positive)


def _target_shape(target: Target, y: np.ndarray, metric: Metric) -> Shape:
    outputs = int(y.max()) + 1 if target.task == "multiclass" else len(target.names)
    skewed = target.task == "regression" and y.min() >= 0 and np.all(stats.skew(y) > 1)
    return Shape(len(y), target.task, outputs, skewed=bool(skewed), metric=metric.name)


def _one_or_all(names: tuple[str, ...]) -> Value:
    return names if len(names) > 1 else names[0]


def _choices(settings: Settings, X: pd.DataFrame, target: Target) -> ColumnChoices:
    choices, team = settings.columns, settings.extension
    if team is None:
        return choices
    if team.target and team.target in X:
        raise InputError(
            f"The project's features are made to predict {team.target!r}, not "
            f"{listed(target.names)}. Change --target, or leave out --features."
        )
    if lacking := [name for name in team.needed if name not in X or name in choices.drop]:
        raise InputError(f"The project's features need {listed(lacking)}. Keep those columns.")
    return replace(
        choices, group=choices.group or team.group, order_by=choices.order_by or team.order_by
    )


def _table_problem(base: Problem, schema: Schema, team: Extension | None) -> tuple[Problem, Call]:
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


def _sparse_problem(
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
    own_weights = _chosen(weights, some)
    problem = replace(
        base,
        X=matrix,
        folds=enough_folds(make_folds(base.y, groups, None, base.seed, 0, repeats, own_weights)),
        shape=replace(base.shape, sparse_width=width, sparse_filled=filled),
        weights=own_weights,
        groups=repeats if groups is None else groups,
    )
    return problem, weights


def enough_folds(folds: list[Fold]) -> list[Fold]:
    """On a large table, one or two folds already tell programs apart."""
    validated = np.cumsum([len(fold.valid) for fold in folds])
    return folds[: np.searchsorted(validated, 0.85 * ENOUGH_VALIDATION_ROWS) + 1]


def _with_suspected_split(prepared: Prepared, target: Target, schema: Schema) -> Prepared:
    suspicion = suspected_split(prepared.X, target, schema)
    if suspicion is None:
        return prepared
    problem, (kind, name) = prepared.problem, suspicion
    values = schema.columns[name].values
    groups, order = (values, None) if kind == "group" else (problem.groups, values)
    folds = make_folds(problem.y, groups, order, weights=problem.weights)
    problem = replace(problem, other_folds=enough_folds(folds)[:3])
    return replace(prepared, problem=problem, suspected_split=suspicion)
