"""What workers are sent to do. Each job finds its problem in the `scratch` folder."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from crowdlearn.program.naming import view_name
from crowdlearn.program.settling import ends_in_learner
from crowdlearn.program.tree import Call, Program, chain, split_last
from crowdlearn.search.bench import Bench, Fitted
from crowdlearn.search.blending import Blender
from crowdlearn.search.trial import Trial
from crowdlearn.workers.sharing import load

PROBLEM = "problem"
"""The name under which the search's problem is shared."""


@lru_cache(maxsize=1)
def _bench(scratch: Path, rows: int) -> Bench:
    """For folds of so many training rows, or all for 0."""
    return Bench(load(scratch / PROBLEM).training_on(rows), scratch, f"fold of {rows}")


def run_trial(scratch: Path, rows: int, program: Program, allowance: float, cutoff: float) -> Trial:
    bench = _bench(scratch, rows)
    if step := bench.problem.without_head:
        return _with_or_without(bench, step, program, allowance, cutoff)
    return bench.trial(program, allowance, cutoff)


def _with_or_without(
    bench: Bench, step: Call, program: Program, allowance: float, cutoff: float
) -> Trial:
    """A team's columns can harm a learner, so the first fold decides whether it gets them."""
    features, learner = split_last(program)
    if not ends_in_learner(program):
        return bench.trial(program, allowance, cutoff)
    bare = chain(replace(chain(step, features), name=f"raw_{view_name(features)}"), learner)
    folds = len(bench.problem.folds)
    allowance *= folds / (folds + 1)
    rival = bench.trial(bare, allowance, -np.inf)
    trial = bench.trial(program, allowance, min(cutoff, rival.first_fold_loss))
    if trial.first_fold_loss <= rival.first_fold_loss:
        return trial
    if folds > 1 and rival.first_fold_loss <= cutoff:
        rival = bench.trial(bare, allowance)
    return replace(rival, program=program, message=rival.message or "better without --features")


def run_fit(
    scratch: Path, trial: Trial, table: str, rows: np.ndarray | None, seconds: float
) -> Fitted:
    """The final fit, on the problem that is shared as `table`."""
    assert trial.settled is not None
    search = _bench(scratch, 0)
    bench = search if table == PROBLEM else Bench(load(scratch / table), scratch)
    fitted = bench.fit(trial.settled, rows, seconds)
    count = len(bench.problem.y if rows is None else rows)
    if count < 0.7 * trial.rows or fitted.settled != trial.settled:
        fitted.predictions = search.predict(fitted)
    return fitted


def run_on_other_folds(scratch: Path, rows: int, program: Program, allowance: float) -> float:
    """The program's score under the problem's `other_folds`."""
    problem = _bench(scratch, rows).problem
    problem = replace(problem, folds=problem.other_folds)
    trial, blender = Bench(problem, scratch, "other").trial(program, allowance), Blender(problem, 1)
    return blender.score(blender.alone(trial).decisions())
