"""Run a program on one problem: a trial over the folds, or a final fit."""

import hashlib
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from crowdlearn.program.printer import build
from crowdlearn.program.settling import ends_in_learner, settle
from crowdlearn.program.tree import (
    PASSTHROUGH,
    Call,
    Program,
    chain,
    map_calls,
    split_last,
    to_json,
)
from crowdlearn.search.cutting_short import fit_until
from crowdlearn.search.learners import (
    FoldData,
    cross_validator,
    predictions_of,
)
from crowdlearn.search.problem import Problem
from crowdlearn.search.rounds import rounds_of, with_rounds
from crowdlearn.search.trial import Trial
from crowdlearn.table.splits import Fold, rows_of
from crowdlearn.workers.sharing import load, store


@dataclass
class View:
    """The output of a program's features on one fold."""

    train: Any
    valid: Any
    seconds: float = 0.0


@dataclass
class Fitted:
    """One member after its final fit."""

    settled: Program
    """With fewer rounds than were asked, if its time ran out."""
    head: Any
    features: Any
    learner: Any
    predictions: np.ndarray | None = None
    """For the validated rows, if it got few rows or rounds, and so may be worse than its trial."""


class Bench:
    """Runs printed programs on one problem. Workers share views through the `scratch` folder."""

    def __init__(self, problem: Problem, scratch: Path, split: str = "fold") -> None:
        self.problem, self.scratch, self.split = problem, scratch, split
        sys.path.extend(path for path in problem.paths if path not in sys.path)

    def trial(self, program: Program, allowance: float = np.inf, cutoff: float = np.inf) -> Trial:
        """Boosters stop after `allowance` seconds. A first fold above `cutoff` ends the trial."""
        problem, start = self.problem, time.time()
        settled = settle(program, problem.shape, problem.seed, problem.switches)
        if not ends_in_learner(settled):
            return self._summary(program, settled)
        features, learner = split_last(settled)
        assert isinstance(learner, Call)
        validator, trial = cross_validator(learner, problem), Trial(program, "ok")
        view_seconds = 0.0
        for place, fold in enumerate(problem.folds):
            begun, view = time.time(), self.view(features, place)
            view_seconds += view.seconds / len(problem.folds)
            share = (start + allowance - begun) / (len(problem.folds) - place)
            validator.add(FoldData(fold, view.train, view.valid), begun + share)
            if place == 0:
                trial.first_fold_loss = validator.first_fold_loss()
                if trial.first_fold_loss > cutoff and len(problem.folds) > 1:
                    return replace(trial, status="dropped", message="far behind after one fold")
        trial.predictions = validator.predictions()
        if not np.isfinite(trial.predictions).all():
            raise ValueError("it predicts values that are not finite")
        trial.settled = chain(features, validator.final_learner())
        trial.fit_seconds = trial.refit_cost = view_seconds + validator.seconds_per_fit()
        return trial

    def fit(self, settled: Program, rows: np.ndarray | None, seconds: float = np.inf) -> Fitted:
        """On some rows or all. A learner that goes by rounds ends after `seconds`."""
        problem, deadline = self.problem, time.time() + seconds
        features, learner = split_last(settled)
        assert isinstance(learner, Call)
        chosen = slice(None) if rows is None else rows
        y, weights = problem.y[chosen], problem.weights_of(chosen)

        def fit_features() -> tuple[Any, Any, Any]:
            head, table = self._head(slice(None))  # The printed program samples after its head.
            step = self._build(features)
            return head, step, step.fit_transform(rows_of(table, chosen), y)

        head, step, matrix = self._cached(features, f"final {len(y)}", fit_features)
        model, params = self._build(learner), {} if weights is None else {"sample_weight": weights}
        if seconds == np.inf:
            model.fit(matrix, y, **params)
        elif (got := fit_until(model, matrix, y, deadline, **params)) and got < rounds_of(learner):
            settled = chain(features, with_rounds(learner, got))
        return Fitted(settled, head, step, model)

    def predict(self, fitted: Fitted) -> np.ndarray:
        table = self._rows(self.problem.validated)
        table = fitted.head.transform(table) if fitted.head else table
        return predictions_of(fitted.learner, fitted.features.transform(table), self.problem)

    def view(self, features: Program, place: int) -> View:
        """Fit the last step of `features` on one fold, reusing the steps before it."""
        fold = self.problem.folds[place]
        if features == PASSTHROUGH and not self.problem.head:
            return self._table(fold)

        def compute() -> View:
            if features == PASSTHROUGH:
                return self._table(fold)
            before, last = split_last(features)
            view, start, step = self.view(before, place), time.time(), self._build(last)
            train = step.fit_transform(view.train, self.problem.y[fold.train])
            return View(train, step.transform(view.valid), view.seconds + time.time() - start)

        return self._cached(features, f"{self.split} {place}", compute)

    def _table(self, fold: Fold) -> View:
        # A head may look back at each row's neighbours, so rows are sampled only after it.
        start, past = time.time(), fold.train if fold.unsampled is None else fold.unsampled
        head, train = self._head(past)
        valid = self._rows(fold.valid)
        if head:
            # Features that look back get the history that they will have at prediction.
            head.remember(valid, self.problem.labels_of(fold.valid))
            train, valid = train.iloc[np.searchsorted(past, fold.train)], head.transform(valid)
        return View(train, valid, (time.time() - start) * len(fold.train) / len(past))

    def _head(self, rows: np.ndarray | slice) -> tuple[Any, Any]:
        if not self.problem.head:
            return None, self._rows(rows)
        head = self._build(self.problem.head)
        return head, head.fit_transform(self._rows(rows), self.problem.labels_of(rows))

    def _rows(self, rows: np.ndarray | slice) -> Any:
        return rows_of(self.problem.X, rows)

    def _build(self, program: Program) -> Any:
        return build(program, self.problem.constants)

    def _summary(self, program: Program, settled: Program) -> Trial:
        from crowdlearn.crowd.summary import summarize

        y = self.problem.y[self.problem.folds[0].train]
        return Trial(program, "ok", summary=summarize(self.view(settled, 0).train, y))

    def _cached(self, program: Program, rows: str, compute: Callable[[], Any]) -> Any:
        unnamed = map_calls(replace(program, name=""), lambda node: replace(node, name=""))
        key = hashlib.sha256(f"{to_json(unnamed)} {rows}".encode()).hexdigest()
        path = self.scratch / key
        if not path.exists():
            value = compute()
            try:
                store(value, path)
            except OSError:  # A full disk costs time, and nothing else.
                return value
        return load(path)
