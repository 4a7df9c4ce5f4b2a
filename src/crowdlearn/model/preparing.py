"""From a table and the user's settings to a problem that the search can work on."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from crowdlearn.errors import InputError, listed
from crowdlearn.model.problems import (
    enough_folds,
    sparse_problem,
    sparse_with_weights,
    table_problem,
    tidy_with_weights,
)
from crowdlearn.model.sampling import take, working_rows
from crowdlearn.model.settings import Settings
from crowdlearn.program.printer import build
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call, Value, call
from crowdlearn.search.problem import Problem, Whole
from crowdlearn.table.metrics import METRICS, Metric, default_metric, scorer_metric
from crowdlearn.table.reading import ReadOptions
from crowdlearn.table.schema import ColumnChoices, Schema, describe
from crowdlearn.table.splits import make_folds
from crowdlearn.table.structure import suspected_split
from crowdlearn.table.target import Target, read_target
from crowdlearn.table.tidy import Tidy

_BLENDS = {"multilabel": "BlendMultilabel", "regression": "BlendRegressor"}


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
        classes=encoder.classes_ if target.task in ("binary", "multiclass") else None,
    )
    start, schema, head = time.time(), None, None
    if matrix is not None:
        problem, weights = sparse_problem(base, matrix[some], every, some, settings)
        X, read = problem.X, partial(sparse_with_weights, matrix, weights)
    else:
        source = None if places is None else (every, places)
        schema, start = describe(X, sampled, _choices(settings, X, target), source), time.time()
        problem, head = table_problem(base, schema, settings.extension)
        read = partial(tidy_with_weights, every, Tidy(**schema.tidy))
        blend = blend if problem.weights is None else blend.set(weighted=True)
    whole = None if places is None else Whole(y, places, (time.time() - start) / len(places), read)
    prepared = Prepared(problem, X, target, metric, schema, head, blend, whole=whole)
    return _with_suspected_split(prepared, sampled, schema) if schema else prepared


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
    named = {*choices.drop, *choices.keep, choices.group, choices.order_by, choices.weight}
    return replace(
        choices,
        drop=(*choices.drop, *(name for name in team.barred if name in X and name not in named)),
        group=choices.group or team.group,
        order_by=choices.order_by or team.order_by,
    )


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
