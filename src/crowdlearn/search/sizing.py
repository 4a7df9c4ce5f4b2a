"""Scale the validation to the budget: first fewer folds, then fewer rows."""

from dataclasses import replace

from crowdlearn.program.catalogue import learner
from crowdlearn.program.helpers.blend import sample_rows
from crowdlearn.program.tree import chain
from crowdlearn.search import views
from crowdlearn.search.costs import Costs
from crowdlearn.search.problem import Problem
from crowdlearn.table.splits import Fold

# The shares of the budget past which a quick booster's trial is cut down.
SHARE_FOR_FOLDS, SHARE_FOR_ROWS = 0.06, 0.3
FEWEST_VALIDATION_ROWS, MOST_VALIDATION_ROWS = 1800, 20_000
FEWEST_TRAINING_ROWS = 5000
FINAL_GROWTH = 2.5
"""How many times the rows of a sampled fold the final fit gets."""


def costs_of(problem: Problem) -> Costs:
    return Costs(problem.shape, len(problem.folds), len(problem.folds[0].train))


def within(problem: Problem, budget: float) -> Problem:
    shape, costs, folds = problem.shape, costs_of(problem), problem.folds
    quick = chain(views.trees(shape), learner("lightgbm", shape.has_classes, learning_rate=0.1))
    while (
        len(folds) * costs.fit(quick, costs.fold_rows) > SHARE_FOR_FOLDS * budget
        and sum(len(fold.valid) for fold in folds[:-1]) >= FEWEST_VALIDATION_ROWS
    ):
        folds = folds[:-1]
    rows = max(len(fold.train) for fold in folds)
    most = shape.rows
    while rows > FEWEST_TRAINING_ROWS and costs.fit(quick, rows) > SHARE_FOR_ROWS * budget:
        most = rows = int(0.8 * rows)

    def sampled(fold: Fold) -> Fold:
        return Fold(
            fold.train[sample_rows(problem.y[fold.train], most)],
            fold.valid[sample_rows(problem.y[fold.valid], MOST_VALIDATION_ROWS)],
        )

    final = int(float(f"{FINAL_GROWTH * most:.2g}"))
    return replace(
        problem,
        folds=list(map(sampled, folds)),
        other_folds=list(map(sampled, problem.other_folds[: len(folds)])),
        sample=final if final < shape.rows else 0,
    )
