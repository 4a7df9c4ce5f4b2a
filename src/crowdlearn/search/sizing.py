"""Scale the validation to the budget: simpler text, then fewer folds, then fewer rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import inf

import numpy as np

from crowdlearn.program.catalogue import learner
from crowdlearn.program.helpers.blend import sample_rows
from crowdlearn.program.settling import rounded
from crowdlearn.program.tree import chain
from crowdlearn.search import views
from crowdlearn.search.costs import Costs
from crowdlearn.search.problem import Problem
from crowdlearn.table.splits import Fold

FEWER_FOLDS = ((0.08, 2400), (0.5, 700), (1.0, 150))
"""If a quick booster takes more than a share of the budget, so many validated rows must do."""
SHARE_FOR_WORDS = 0.06
"""If counting words and their pairs takes more than this on one fold, the pairs go."""
SHARE_FOR_ROWS = 0.3
"""If it takes more than this on one fold, the rows are sampled."""
VALIDATION_ROWS, LADDER_VALIDATION_ROWS = 10_000, (20_000, 100_000)
"""The most of a fold; and the range for a ladder, by how rare the outcome is."""
FEWEST_TRAINING_ROWS = 5000
FINAL_GROWTH = 2.5
"""How many times the rows of a sampled fold the final fit gets."""
FEWEST_LADDER_ROWS, UNTIMED_LADDER_ROWS = 50_000, 100_000
SEARCH_SHARE = 0.2
"""Of the time, for a ladder's first rung, on which the strategy searches."""
SHARE_FOR_FIRST_RUNG = 0.01
SHARE_FOR_TUNING = 0.1
TELLING_ROWS = 300


def costs_of(problem: Problem) -> Costs:
    return Costs(problem.shape, len(problem.folds), len(problem.folds[0].train))


def within(problem: Problem, budget: float) -> Problem:
    """For a search on one set of folds."""
    problem = _with_affordable_words(problem, budget)
    folds, quick = problem.folds, _quick_fit(problem)
    for share, fewest_rows in FEWER_FOLDS:
        while (
            len(folds) * quick(len(folds[0].train)) > share * budget
            and sum(len(fold.valid) for fold in folds[:-1]) >= fewest_rows
        ):
            folds = folds[:-1]
    rows = max(len(fold.train) for fold in folds)
    most = _rows_within(quick, SHARE_FOR_ROWS * budget, rows, FEWEST_TRAINING_ROWS)
    problem = _validating(problem, len(folds), VALIDATION_ROWS)
    if most == rows:
        return problem
    final = rounded(FINAL_GROWTH * most)
    return replace(problem.training_on(most), sample=final if final < problem.shape.rows else 0)


def needs_ladder(problem: Problem, budget: float) -> bool:
    """Whether the rows are too many to try every program on."""
    rows = problem.shape.rows
    if rows > len(problem.y):
        return True
    if budget == inf:
        return rows >= UNTIMED_LADDER_ROWS
    return rows >= FEWEST_LADDER_ROWS and _quick_fit(problem)(rows) > SHARE_FOR_ROWS * budget


def for_ladder(problem: Problem, budget: float) -> tuple[Problem, int]:
    """With one fold that validates many rows; and the training rows of the first rung."""
    problem = _with_affordable_words(problem, budget)
    # Of a rare outcome, a sample must still hold enough to tell programs apart.
    rarer = 1 - np.bincount(problem.y).max() / len(problem.y) if _has_one_label(problem) else 1
    telling = int(TELLING_ROWS / max(rarer, 1 / len(problem.y)))
    problem = _validating(problem, 1, int(np.clip(telling, *LADDER_VALIDATION_ROWS)))
    top = len(problem.folds[0].train)
    rows = UNTIMED_LADDER_ROWS // 4
    if budget < inf:
        seconds = SHARE_FOR_FIRST_RUNG * budget
        rows = _rows_within(_quick_fit(problem), seconds, top, FEWEST_TRAINING_ROWS)
    return problem, min(top, max(rows, min(telling, 8 * rows)))


def thrift(problem: Problem, budget: float) -> float:
    """How many times too dear a well-tuned program would be on all rows."""
    return max(1.0, _quick_fit(problem)(problem.shape.rows) / (SHARE_FOR_TUNING * budget))


def _has_one_label(problem: Problem) -> bool:
    return problem.shape.task in ("binary", "multiclass")


def _quick_fit(problem: Problem) -> Callable[[int], float]:
    """The seconds of a plain booster, by its rows."""
    shape = problem.shape
    quick = chain(views.trees(shape), learner("lightgbm", shape.has_classes, learning_rate=0.1))
    return partial(costs_of(problem).fit, quick)


def _rows_within(fit: Callable[[int], float], seconds: float, rows: int, fewest: int) -> int:
    while rows > fewest and fit(rows) > seconds:
        rows = int(0.8 * rows)
    return rows


def _with_affordable_words(problem: Problem, budget: float) -> Problem:
    costs = costs_of(problem)
    if costs.fit(views.words(problem.shape), costs.fold_rows) <= SHARE_FOR_WORDS * budget:
        return problem
    return replace(problem, shape=replace(problem.shape, word_pairs=False))


def _validating(problem: Problem, folds: int, rows: int) -> Problem:
    """On so many folds, and at most so many rows of each."""

    def sampled(those: list[Fold]) -> list[Fold]:
        return [
            Fold(f.train, f.valid[sample_rows(problem.y[f.valid], rows)]) for f in those[:folds]
        ]

    return replace(problem, folds=sampled(problem.folds), other_folds=sampled(problem.other_folds))
