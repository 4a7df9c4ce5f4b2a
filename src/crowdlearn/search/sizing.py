"""Scale the validation to the budget: simpler text, then fewer folds, then fewer rows."""

from dataclasses import replace

from crowdlearn.program.catalogue import learner
from crowdlearn.program.helpers.blend import sample_rows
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
MOST_VALIDATION_ROWS = 10_000
FEWEST_TRAINING_ROWS = 5000
FINAL_GROWTH = 2.5
"""How many times the rows of a sampled fold the final fit gets."""


def costs_of(problem: Problem) -> Costs:
    return Costs(problem.shape, len(problem.folds), len(problem.folds[0].train))


def within(problem: Problem, budget: float) -> Problem:
    shape, costs, folds = problem.shape, costs_of(problem), problem.folds
    if costs.fit(views.words(shape), costs.fold_rows) > SHARE_FOR_WORDS * budget:
        shape = replace(shape, word_pairs=False)
    quick = chain(views.trees(shape), learner("lightgbm", shape.has_classes, learning_rate=0.1))
    for share, fewest_rows in FEWER_FOLDS:
        while (
            len(folds) * costs.fit(quick, costs.fold_rows) > share * budget
            and sum(len(fold.valid) for fold in folds[:-1]) >= fewest_rows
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
        shape=shape,
        folds=list(map(sampled, folds)),
        other_folds=list(map(sampled, problem.other_folds[: len(folds)])),
        sample=final if final < shape.rows else 0,
    )
