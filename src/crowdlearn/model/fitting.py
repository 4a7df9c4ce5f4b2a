"""One run, from examples to a fitted model. The CLI and the estimators both call `fit_table`."""

import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from math import inf
from pathlib import Path
from tempfile import TemporaryDirectory

import cloudpickle
import joblib
import psutil

from crowdlearn.errors import InputError
from crowdlearn.model.assembling import assemble
from crowdlearn.model.preparing import Examples, prepare
from crowdlearn.model.report import prepare_report, reserve_for_report
from crowdlearn.model.saved import Model
from crowdlearn.model.settings import Settings
from crowdlearn.search.bench import PROBLEM_FILE
from crowdlearn.search.clock import Clock
from crowdlearn.search.evaluator import Evaluator, Progress
from crowdlearn.search.journal import Journal
from crowdlearn.search.problem import Problem
from crowdlearn.search.sizing import costs_of, within
from crowdlearn.search.standings import Standings
from crowdlearn.search.strategies import make_strategy
from crowdlearn.search.strategies.base import Context, Strategy
from crowdlearn.search.workers import Pool

MOST_DEFAULT_JOBS = 8
CLOSING_SECONDS, CLOSING_CELL_SECONDS = 0.7, 5e-8
"""For the score, the printing, the files and the exit: once, and for each cell of the table."""
OVERHEAD_SECONDS, CELL_SECONDS = 2.5, 4e-7
"""That, with the start-up and the reading."""
SECONDS_PER_TRIAL = 1.5
"""Under `--trials`, the budget that programs are scaled to."""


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
    clock = Clock(inf if settings.trials else settings.time, started)
    clock.kept_back = CLOSING_SECONDS + 0.01 * settings.time + reserve_for_report(settings.time)
    cells = examples.table.size
    clock.kept_back += CLOSING_CELL_SECONDS * cells
    prepared = prepare(examples, settings)
    problem, strategy = _plan(prepared.problem, settings, pool.size, cells)
    problem.dummy_score()  # A scorer that does not suit the target fails now, not after a search.
    _share(problem, pool.scratch)

    def on_progress(progress: Progress) -> None:
        watch(progress)
        if progress.is_finishing:
            prepare_report()

    journal = Journal(journal_folder, problem) if journal_folder else None
    evaluator = Evaluator(
        Standings(problem, settings.max_members),
        costs_of(problem),
        pool,
        clock,
        settings.trials,
        settings.allowed_libraries,
        journal,
        on_progress,
    )
    if journal and resume:
        evaluator.recall(journal.resume())
    elif journal:
        journal.start()
    with clock.catching_interrupts():
        members = evaluator.run(strategy)
        shutil.rmtree(pool.scratch, ignore_errors=True)  # Printing needs room on that disk.
        return assemble(replace(prepared, problem=problem), examples, settings, evaluator, members)


def _plan(problem: Problem, settings: Settings, jobs: int, cells: int) -> tuple[Problem, Strategy]:
    """No clock is read, so that a resumed run proposes the same programs on the same folds."""
    if settings.trials:
        problem, budget = within(problem, inf), SECONDS_PER_TRIAL * max(settings.trials, 6)
    else:
        overhead = OVERHEAD_SECONDS + CELL_SECONDS * cells
        budget = jobs * max(settings.time - overhead, min(2, settings.time / 2))
        problem = within(problem, budget)
    context = Context(
        problem.shape,
        costs_of(problem).trial,
        settings.seed,
        budget,
        settings.grammar,
        settings.depth,
        settings.crowds,
    )
    strategy = make_strategy(settings.strategy, context)
    paths = (*problem.paths, *sys.path)  # A worker that is left from an earlier fit has old ones.
    return replace(problem, folds=problem.folds[: strategy.most_folds], paths=paths), strategy


def _share(problem: Problem, scratch: Path) -> None:
    try:
        (scratch / PROBLEM_FILE).write_bytes(cloudpickle.dumps(problem))
    except OSError as error:
        raise InputError(
            f"The table cannot be copied to {str(scratch.parent)!r} ({error.strerror}). "
            "Free some space there, or set TMPDIR to another folder."
        ) from None
