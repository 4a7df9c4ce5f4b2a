"""One run, from examples to a fitted model. The CLI and the estimators both call `fit_table`."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import cloudpickle
import joblib
import psutil

from crowdlearn.errors import InputError
from crowdlearn.model.assembling import assemble
from crowdlearn.model.preparing import Examples, prepare
from crowdlearn.model.saved import Model
from crowdlearn.model.settings import Settings
from crowdlearn.program.catalogue import learner
from crowdlearn.program.helpers.blend import sample_rows
from crowdlearn.program.tree import chain
from crowdlearn.search import views
from crowdlearn.search.bench import PROBLEM_FILE
from crowdlearn.search.clock import Clock
from crowdlearn.search.costs import Costs
from crowdlearn.search.evaluator import Evaluator, Progress
from crowdlearn.search.journal import Journal
from crowdlearn.search.problem import Problem
from crowdlearn.search.standings import Standings
from crowdlearn.search.strategies import make_strategy
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.workers import Pool
from crowdlearn.table.splits import Fold

MOST_DEFAULT_JOBS = 8
SECONDS_PER_TRIAL = 2.5
"""Under `--trials`, the budget that programs are scaled to."""
FIRST_TRIAL_SHARE = 0.2
"""Of the budget. A table on which even a quick booster would take more is sampled."""
MOST_VALIDATION_ROWS = 20_000


@contextmanager
def workers(settings: Settings, fork: bool = False) -> Iterator[Pool]:
    """Start them before reading the table: spawned ones import their libraries meanwhile."""
    jobs = settings.jobs or min(joblib.cpu_count(), MOST_DEFAULT_JOBS)
    share = 0.8 * psutil.virtual_memory().available / jobs
    memory = settings.memory * 1e9 if settings.memory else max(share, 1e9)
    with (
        TemporaryDirectory(prefix="crowdlearn-", ignore_cleanup_errors=True) as scratch,
        closing(Pool(jobs, Path(scratch), memory, fork)) as pool,
    ):
        yield pool


def fit_table(
    examples: Examples,
    settings: Settings,
    pool: Pool,
    started: float,
    journal_folder: Path | None = None,
    resume: bool = False,
    watch: Callable[[Progress], None] = lambda progress: None,
) -> Model:
    """`started` is the time from which `settings.time` counts."""
    clock = Clock(float("inf") if settings.trials else settings.time, started)
    prepared = prepare(examples, settings)
    clock.kept_back = 0.5 + 0.01 * settings.time
    budget = max(1.0, clock.left * pool.size)
    problem = _within(prepared.problem, settings.time * pool.size if clock.is_timed else budget)
    if settings.trials:
        budget = SECONDS_PER_TRIAL * max(settings.trials, 8)
    context = Context(
        problem.shape,
        _costs(problem).trial,
        settings.seed,
        budget,
        settings.grammar,
        settings.depth,
        settings.crowds,
    )
    strategy = make_strategy(settings.strategy, context)
    problem = replace(problem, folds=problem.folds[: getattr(strategy, "most_folds", None)])
    _share(problem, pool.scratch)
    journal = Journal(journal_folder, problem) if journal_folder else None
    standings = Standings(problem, settings.max_members)
    evaluator = Evaluator(
        standings,
        _costs(problem),
        pool,
        clock,
        settings.trials,
        settings.allowed_libraries,
        journal,
        watch,
    )
    if journal and resume:
        evaluator.recall(journal.resume())
    elif journal:
        journal.start()
    with clock.catching_interrupts():
        members = evaluator.run(strategy)
        return assemble(replace(prepared, problem=problem), examples, settings, evaluator, members)


def _costs(problem: Problem) -> Costs:
    return Costs(problem.shape, len(problem.folds), len(problem.folds[0].train))


def _within(problem: Problem, budget: float) -> Problem:
    """Search on a sample, and fit on a larger one, where the budget allows no more."""
    shape, costs = problem.shape, _costs(problem)
    quick = chain(views.trees(shape), learner("lightgbm", shape.has_classes, learning_rate=0.2))
    rows = costs.fold_rows
    while rows > 5000 and costs.folds * costs.fit(quick, rows) > FIRST_TRIAL_SHARE * budget:
        rows = int(0.8 * rows)
    most = rows if rows < costs.fold_rows else shape.rows

    def sampled(folds: list[Fold]) -> list[Fold]:
        return [
            Fold(
                fold.train[sample_rows(problem.y[fold.train], most)],
                fold.valid[sample_rows(problem.y[fold.valid], MOST_VALIDATION_ROWS)],
            )
            for fold in folds
        ]

    final = int(float(f"{2.5 * rows:.2g}"))
    return replace(
        problem,
        folds=sampled(problem.folds),
        other_folds=sampled(problem.other_folds),
        sample=final if max(most, final) < shape.rows else 0,
    )


def _share(problem: Problem, scratch: Path) -> None:
    try:
        (scratch / PROBLEM_FILE).write_bytes(cloudpickle.dumps(problem))
    except OSError as error:
        raise InputError(
            f"The table cannot be copied to {str(scratch.parent)!r} ({error.strerror}). "
            "Free some space there, or set TMPDIR to another folder."
        ) from None
