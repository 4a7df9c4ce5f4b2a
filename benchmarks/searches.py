"""Drive the product's strategies in one process, with one memo of results for them all.

A search is charged the processor time that each of its programs took when it was first run, so
it costs the same whether or not another search got there before it.
"""

import argparse
import gc
import hashlib
import pickle
import signal
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.model_selection import train_test_split

from benchmarks.tables import Table
from crowdlearn.crowd.summary import summarize
from crowdlearn.model.preparing import Examples, prepare
from crowdlearn.model.settings import Settings
from crowdlearn.program.printer import build
from crowdlearn.program.settling import settle
from crowdlearn.program.tree import Call, Program, Sequence, Union, split_last
from crowdlearn.search.blending import Choice
from crowdlearn.search.costs import Costs
from crowdlearn.search.problem import Problem
from crowdlearn.search.standings import Standings
from crowdlearn.search.steering import STACKED
from crowdlearn.search.strategies import make_strategy
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.trial import Trial
from crowdlearn.table.splits import Fold

MOST_SQUARED_COLUMNS = 100
"""Past this, PolynomialFeatures counts as failed: it would only run into the time limit."""
TREES = ("DecisionTreeClassifier", "RandomForestClassifier", "GradientBoostingClassifier")


def problem_of(table: Table, metric: str) -> Problem:
    cells = pd.read_csv(table.path).drop(columns=table.drop)
    examples = Examples(cells, table.targets, classify=table.has_classes)
    return prepare(examples, Settings(metric=metric)).problem


@dataclass(frozen=True)
class Output:
    """What the steps so far made of the training rows and the others. No `rest` if one failed."""

    train: Any
    rest: Any
    seconds: float = 0.0
    digest: str = ""


class Holdout:
    """One 70/15/15 split of a table. Its memo is kept in `folder`."""

    def __init__(
        self, problem: Problem, seed: int, most_rows: int | None, limit: float, folder: Path
    ) -> None:
        y = problem.y
        train, rest = train_test_split(range(len(y)), test_size=0.3, random_state=seed, stratify=y)
        valid, test = train_test_split(rest, test_size=0.5, random_state=seed, stratify=y[rest])
        self.fold, self.test = Fold(np.array(train[:most_rows]), np.array(valid)), np.array(test)
        self.problem, self.limit = replace(problem, folds=[self.fold], seed=seed), limit
        self._table = Output(problem.X.iloc[self.fold.train], problem.X.iloc[valid + test])
        gc.freeze()  # Or a sweep through the libraries' objects is charged to some unlucky step.
        self._steps: dict[tuple[str, Program], Output] = {}
        self._memo = Memo(folder / f"{_digest(y)}-{seed}-{most_rows}-{limit}.pkl")

    def search(
        self, name: str, depth: int, trials: float, seconds: float, max_members: int
    ) -> tuple[list[Trial], Choice]:
        """Search the `paper` grammar until either limit; the strategy's own time counts too."""
        shape, seed = self.problem.shape, self.problem.seed
        estimate = Costs(shape, 1, len(self.fold.train)).trial
        context = Context(shape, estimate, seed, seconds, "paper", depth, summarize=self.summary)
        strategy = make_strategy(name, context)
        standings, spent = Standings(self.problem, max_members), 0.0
        while len(standings.trials) < trials:
            start = time.process_time()
            if (program := strategy.propose()) is None:
                break
            spent += time.process_time() - start
            trial = self._trial(program)
            trial.finished = spent = spent + trial.cost
            if spent > seconds:
                break
            if name == "auto":  # No other strategy looks at the blend.
                standings.add(trial, lambda _: True)
            else:
                standings.trials.append(trial)
            strategy.tell(trial)
        self._memo.save()
        return standings.trials, standings.blender.choose(standings.shortlist or [self._dummy()])

    def test_loss(self, choice: Choice) -> float:
        members = tuple(
            (weight, replace(trial, predictions=self._memo[trial.program].rest))
            for weight, trial in choice.members
        )
        rows = slice(len(self.fold.valid), None)
        return self._loss(self.test, replace(choice, members=members).predictions(rows))

    def summary(self) -> dict[str, float]:
        return summarize(self._table.train, self.problem.y[self.fold.train])

    def dummy_loss(self) -> float:
        return self._loss(self.fold.valid, self.problem.dummy_predictions(self.fold))

    def _dummy(self) -> Trial:
        return self._trial(Call("sklearn.dummy.DummyClassifier"))

    def _loss(self, rows: np.ndarray, predictions: np.ndarray) -> float:
        metric = self.problem.metric
        return float(metric.loss(metric.score(self.problem.y[rows], predictions)))

    def _trial(self, program: Program) -> Trial:
        if program not in self._memo:
            settled = settle(program, self.problem.shape, self.problem.seed, frozenset())
            features, learner = split_last(settled)
            self._memo[program] = self._step(learner, self._run(features, self._table), True)
        output = self._memo[program]
        if output.rest is None:
            return Trial(program, "failed", cost=output.seconds)
        predictions = output.rest[: len(self.fold.valid)]
        loss = self._loss(self.fold.valid, predictions)
        return Trial(program, "ok", loss, cost=output.seconds, predictions=predictions)

    def _run(self, program: Program, given: Output) -> Output:
        if isinstance(program, Sequence):
            for step in program.steps:
                given = self._run(step, given)
            return given
        if not isinstance(program, Union):
            return self._step(program, given, False)
        parts = [self._run(branch, replace(given, seconds=0)) for branch in program.branches]
        seconds = given.seconds + sum(part.seconds for part in parts)
        if any(part.rest is None for part in parts):
            return Output(None, None, seconds)
        train = np.hstack([part.train for part in parts])
        return Output(train, np.hstack([part.rest for part in parts]), seconds, _digest(train))

    def _step(self, step: Any, given: Output, is_learner: bool) -> Output:
        """Fit a step once for each distinct input, whichever program it is in."""
        if given.rest is None:
            return given
        learner = step.get("estimator") if getattr(step, "path", "") == STACKED else step
        is_tree = isinstance(learner, Call) and learner.class_name in TREES
        # Trees see only the order of a column's values, so one fit serves every scaler.
        key = _digest(rankdata(np.r_[given.train, given.rest], axis=0)) if is_tree else given.digest
        memo = self._memo if is_learner or is_tree else self._steps
        if (key, step) not in memo:
            memo[key, step] = self._fit(step, given, is_learner)
        output = memo[key, step]
        return replace(output, seconds=given.seconds + output.seconds)

    def _fit(self, step: Program, given: Output, is_learner: bool) -> Output:
        squares = isinstance(step, Call) and step.class_name == "PolynomialFeatures"
        if squares and given.train.shape[1] > MOST_SQUARED_COLUMNS:
            return Output(None, None)
        model, y = build(step, self.problem.constants), self.problem.y[self.fold.train]
        start, output = time.process_time(), Output(None, None)
        with _quietly_within(self.limit):
            if is_learner:
                output = Output(None, model.fit(given.train, y).predict_proba(given.rest))
            else:
                train = model.fit_transform(given.train, y)
                output = Output(train, model.transform(given.rest), digest=_digest(train))
        return replace(output, seconds=time.process_time() - start)


def _digest(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).tobytes()).hexdigest()[:24]


@contextmanager
def _quietly_within(seconds: float) -> Iterator[None]:
    """End the block if it fails or uses up its processor time."""

    def interrupt(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGPROF, interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ValueError, TimeoutError):
        pass
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def stopwatch(seconds: float) -> Callable[[], bool]:
    """Says whether `seconds` have passed."""
    end = time.monotonic() + seconds
    return lambda: time.monotonic() > end


def slicer(seconds: float) -> Callable[[], None]:
    """A check that ends the process after `seconds`, so that an experiment runs in slices."""
    is_late = stopwatch(seconds)

    def end_if_late() -> None:
        if is_late():
            raise SystemExit("The slice is over. Run it again to go on.")

    return end_if_late


class Memo(dict[Any, Any]):
    """Results that outlast the process."""

    def __init__(self, path: Path) -> None:
        super().__init__(pickle.loads(path.read_bytes()) if path.exists() else {})
        self.path = path

    def save(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_bytes(pickle.dumps(dict(self)))


def add_search_arguments(parser: argparse.ArgumentParser, tables: list[str], results: Path) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--memo", type=Path, required=True, help="a scratch folder of your own")
    parser.add_argument("--tables", nargs="+", default=tables)
    parser.add_argument("--slice", type=float, default=float("inf"), help="stop after so long")
    parser.add_argument("--results", type=Path, default=results)
