"""Try every recipe on one table, and keep its out-of-fold predictions and costs."""

import pickle
import time
import warnings
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cloudpickle
import numpy as np
from sklearn.base import is_classifier
from threadpoolctl import threadpool_limits

from benchmarks.tables import Table
from crowdlearn.model.preparing import Examples, prepare
from crowdlearn.model.problems import enough_folds
from crowdlearn.model.settings import Settings
from crowdlearn.program.printer import build
from crowdlearn.program.settling import settle
from crowdlearn.program.tree import Program, call, split_last
from crowdlearn.search.bench import Bench
from crowdlearn.search.problem import Problem
from crowdlearn.search.recipes import Cook, Recipe
from crowdlearn.search.rounds import stopped_early
from crowdlearn.search.sizing import costs_of
from crowdlearn.search.strategies.base import Context
from crowdlearn.table.reading import open_table

MOST_ROWS, VALIDATION_ROWS = 12_000, 1500
BUDGET = 9.0
"""The processor seconds of the search that programs are scaled for, which `--time 7` gives."""
LONGEST = 2.0
"""Seconds after which a booster or network is stopped. What cannot be stopped is not begun."""


@dataclass
class Result:
    predictions: np.ndarray
    seconds: float
    """The learner's, over all folds."""
    estimate: float
    view_seconds: float


@dataclass
class Tried:
    """A table and its results. Those of recipes that do not suit it, or failed, are None."""

    name: str
    problem: Problem
    results: dict[Recipe, Result | None] = field(default_factory=dict)


def try_all(table: Table, recipes: list[Recipe], folder: Path) -> Tried:
    """What `folder` holds already is not tried again."""
    path = folder / f"{table.name}.pkl"
    tried = pickle.loads(path.read_bytes()) if path.exists() else Tried(table.name, _problem(table))
    if lacking := [recipe for recipe in recipes if recipe not in tried.results]:
        with (
            TemporaryDirectory() as scratch,
            threadpool_limits(1),
            warnings.catch_warnings(action="ignore"),
        ):
            tried.results |= _results(Bench(tried.problem, Path(scratch)), lacking)
        path.write_bytes(cloudpickle.dumps(tried))
    return replace(tried, results={recipe: tried.results[recipe] for recipe in recipes})


def _problem(table: Table) -> Problem:
    cells = open_table(table.path, expected=table.targets).frame.drop(columns=table.drop)
    cells = cells.sample(min(len(cells), MOST_ROWS), random_state=0).sort_index(ignore_index=True)
    problem = prepare(Examples(cells, table.targets), Settings(metric=table.metric)).problem
    return replace(problem, folds=enough_folds(problem.folds, VALIDATION_ROWS))


def _results(bench: Bench, recipes: list[Recipe]) -> dict[Recipe, Result | None]:
    shape, costs = bench.problem.shape, costs_of(bench.problem)
    cook, known = Cook(Context(shape, costs.trial, budget=BUDGET)), {}

    def suits(recipe: Recipe, program: Program) -> bool:
        if "." not in recipe.learner:
            return bool(stopped_early(split_last(program)[1])) or costs.trial(program) < 4 * LONGEST
        is_quick = costs.trial(program) < LONGEST
        return is_quick and is_classifier(build(call(recipe.learner))) == shape.has_classes

    results: dict[Recipe, Result | None] = dict.fromkeys(recipes)
    for recipe in recipes:
        if (program := cook.program(recipe)) and suits(recipe, program):
            if program not in known:
                known[program] = _result(bench, program, max(LONGEST, 0.7 * recipe.helpings))
            results[recipe] = known[program]
    return results


def _result(bench: Bench, program: Program, allowance: float) -> Result | None:
    problem, costs = bench.problem, costs_of(bench.problem)
    try:
        view = split_last(settle(program, problem.shape, problem.seed, problem.switches))[0]
        view_seconds = sum(bench.view(view, place).seconds for place in range(costs.folds))
        start = time.process_time()
        predictions = bench.trial(program, allowance).predictions
    except Exception as error:
        print(f"{split_last(program)[1]} failed: {error!r}"[:300], flush=True)
        return None
    assert predictions is not None
    seconds, estimate = time.process_time() - start, costs.parts(program, costs.fold_rows)[1]
    return Result(predictions.astype(np.float32), seconds, costs.folds * estimate, view_seconds)
