"""One run, from examples to a fitted model. The CLI and the estimators both call `fit_table`."""

import shutil
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from math import inf
from pathlib import Path

from crowdlearn.crowd.summary import summarize
from crowdlearn.model.assembling import assemble
from crowdlearn.model.preparing import Examples, prepare
from crowdlearn.model.report import prepare_report, reserve_for_report
from crowdlearn.model.saved import Model
from crowdlearn.model.settings import Settings
from crowdlearn.search import sizing
from crowdlearn.search.clock import Clock
from crowdlearn.search.evaluator import Evaluator, Progress
from crowdlearn.search.grammar import identity
from crowdlearn.search.jobs import PROBLEM
from crowdlearn.search.journal import Journal
from crowdlearn.search.ladder import Ladder
from crowdlearn.search.problem import Problem
from crowdlearn.search.standings import Standings
from crowdlearn.search.strategies import make_strategy
from crowdlearn.search.strategies.base import Context, Strategy
from crowdlearn.workers.opening import open_pool
from crowdlearn.workers.pool import Pool

CLOSING_SECONDS, CLOSING_CELL_SECONDS, CLOSING_ROW_SECONDS = 0.7, 5e-8, 5e-7
"""For the score, the files and the exit: once, for each cell searched, and for each row."""
OVERHEAD_SECONDS, CELL_SECONDS, READING_CELL_SECONDS = 2.5, 4e-7, 5e-8
"""That, with the start-up and the reading: once, for each cell searched, and for each other."""
SECONDS_PER_TRIAL = 1.5
"""Under `--trials`, the budget that programs are scaled to."""
MOST_SIZING_JOBS = 3
"""More workers try more programs, but give no single one more time."""


def workers(settings: Settings, fork: bool = False) -> AbstractContextManager[Pool]:
    """Start them before reading the table: spawned ones import their libraries meanwhile."""
    memory = settings.memory and settings.memory * 1e9
    return open_pool("crowdlearn.search.preload", settings.jobs, memory, settings.scheduler, fork)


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
    prepared = prepare(examples, settings)
    clock, overhead = _clock(settings, started, len(prepared.problem.y), *examples.table.shape)
    if prepared.whole:  # So that the final fit can have the memory of the rows that it leaves.
        roles = prepared.schema.roles if prepared.schema else {}
        examples = replace(
            examples, table=examples.table[[n for n in roles if roles[n] == "id"][:1]]
        )
    problem, first_rung, strategy = _plan(prepared.problem, settings, pool.size, overhead)
    problem.dummy_score()  # A scorer that does not suit the target fails now, not after a search.
    pool.share(PROBLEM, problem)
    grammar = identity(settings.grammar, settings.depth)
    journal = Journal(journal_folder, problem, grammar) if journal_folder else None
    earlier = journal.resume() if journal and resume else []
    if journal and not resume:
        journal.start()

    def on_progress(progress: Progress) -> None:
        watch(progress)
        if progress.is_finishing:
            prepare_report()

    def evaluator_on(rung: int) -> Evaluator:
        sampled = problem.training_on(rung)
        evaluator = Evaluator(
            Standings(sampled, settings.max_members),
            sizing.costs_of(sampled),
            pool,
            clock,
            settings.trials,
            settings.allowed_libraries,
            journal,
            on_progress,
            prepared.whole,
            rung,
        )
        evaluator.recall(earlier)
        return evaluator

    with clock.catching_interrupts():
        if first_rung:
            ladder = Ladder(strategy, evaluator_on, first_rung, len(problem.folds[0].train))
            evaluator, trials = ladder.climb(), ladder.trials
        else:
            (evaluator := evaluator_on(0)).search(strategy)
            trials = evaluator.standings.trials
        members = evaluator.finish()
        shutil.rmtree(pool.scratch, ignore_errors=True)  # Printing needs room on that disk.
        prepared = replace(prepared, problem=problem)
        return assemble(prepared, examples, settings, evaluator, trials, members)


def _clock(
    settings: Settings, started: float, searched_rows: int, rows: int, columns: int
) -> tuple[Clock, float]:
    """And the estimated seconds of all that is neither the search nor the final fit."""
    cells, other_cells = searched_rows * columns, (rows - searched_rows) * columns
    closing = CLOSING_SECONDS + CLOSING_CELL_SECONDS * cells + CLOSING_ROW_SECONDS * rows
    closing += 0.01 * settings.time + reserve_for_report(settings.time)
    overhead = OVERHEAD_SECONDS + CELL_SECONDS * cells + READING_CELL_SECONDS * other_cells
    return Clock(inf if settings.trials else settings.time, started, closing), overhead


def _plan(
    problem: Problem, settings: Settings, jobs: int, overhead: float
) -> tuple[Problem, int, Strategy]:
    """The folds, the rows of a ladder's first rung or 0, and the strategy.

    No clock is read, so that a resumed run proposes the same programs on the same folds.
    """
    if settings.trials:
        allowed, budget = inf, SECONDS_PER_TRIAL * max(settings.trials, 6)
    else:
        seconds = max(settings.time - overhead, min(2, settings.time / 2))
        allowed, budget = min(jobs, MOST_SIZING_JOBS) * seconds, jobs * seconds
    rung, thrift = 0, 1.0
    if sizing.needs_ladder(problem, allowed):
        # The same rungs for any count of workers, so that a run can be resumed with others.
        problem, rung = sizing.for_ladder(problem, inf if settings.trials else 2 * seconds)
        thrift = sizing.thrift(problem, min(allowed, budget))
        budget *= 1 if settings.trials else sizing.SEARCH_SHARE
    else:
        problem = sizing.within(problem, allowed)
    context = Context(
        problem.shape,
        sizing.costs_of(problem.training_on(rung)).trial,
        settings.seed,
        budget,
        settings.grammar,
        settings.depth,
        settings.crowds,
        thrift=thrift,
        workers=1 if settings.trials else jobs,
        summarize=partial(summarize, problem.X, problem.y),
    )
    strategy = make_strategy(settings.strategy, context)
    paths = (*problem.paths, *sys.path)  # A worker that is left from an earlier fit has old ones.
    return replace(problem, folds=problem.folds[: strategy.most_folds], paths=paths), rung, strategy
