"""Fit one learner fold after fold, and gather its out-of-fold predictions."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from crowdlearn.program.printer import build
from crowdlearn.program.settling import rounded
from crowdlearn.program.tree import Call
from crowdlearn.search.early_stopping import Grown, best_counts, grow
from crowdlearn.search.problem import Problem
from crowdlearn.search.rounds import is_booster, rounds_of, stopped_early, with_rounds
from crowdlearn.table.splits import Fold, rows_of


@dataclass(frozen=True)
class FoldData:
    rows: Fold
    train: Any
    valid: Any


class CrossValidator:
    """For a learner that is fitted just as it is written."""

    def __init__(self, learner: Call, problem: Problem) -> None:
        self.learner, self.problem = learner, problem
        self.seconds: list[float] = []
        self._parts: list[np.ndarray] = []

    def add(self, fold: FoldData, deadline: float) -> None:
        start, y = time.time(), self.problem.y[fold.rows.train]
        weights = self.problem.weights_of(fold.rows.train)
        params = {} if weights is None else {"sample_weight": weights}
        model = build(self.learner, self.problem.constants).fit(fold.train, y, **params)
        self.seconds.append(time.time() - start)
        self._parts.append(predictions_of(model, fold.valid, self.problem))

    def predictions(self) -> np.ndarray:
        return np.concatenate(self._parts)

    def first_fold_loss(self) -> float:
        predictions = self._parts[0]
        if self.problem.shape.has_classes:  # A few sure mistakes do no harm in a blend.
            predictions = predictions.clip(min=0.02)
        return self.problem.smooth_loss(self.problem.folds[0].valid, predictions)

    def final_learner(self) -> Call:
        return self.learner

    def seconds_per_fit(self) -> float:
        return float(np.median(self.seconds))


class StoppingValidator(CrossValidator):
    """For a booster or a network, alone or once for each target: it finds how many rounds."""

    def __init__(self, learner: Call, single: Call, problem: Problem) -> None:
        super().__init__(learner, problem)
        self.single = single
        self.most_rounds = rounds_of(single)
        self.folds: list[tuple[list[np.ndarray], list[Grown]]] = []

    def add(self, fold: FoldData, deadline: float) -> None:
        start, problem, rows = time.time(), self.problem, fold.rows
        places = self._halves(rows.valid)
        halves = [(rows_of(fold.valid, half), rows.valid[half]) for half in places]
        template = build(with_rounds(self.single, self.most_rounds))
        targets, grown = problem.y.reshape(len(problem.y), -1).T, []
        for place, y in enumerate(targets):
            train = (fold.train, y[rows.train], problem.weights_of(rows.train))
            valid = [(X, y[half], problem.weights_of(half)) for X, half in halves]
            until = start + (deadline - start) * (place + 1) / len(targets)
            grown.append(grow(clone(template), self._loss_kind(), train, valid, until))
        if stopped := [len(one.curve) for one in grown if one.ran_out]:
            self.most_rounds = min(stopped)
        self.folds.append((places, grown))
        self.seconds.append((time.time() - start) / np.mean([len(one.curve) for one in grown]))

    def predictions(self) -> np.ndarray:
        counts, parts = self._counts(), []
        for places, grown in self.folds:
            first, second = (
                np.stack([one.predict(half, counts[half]) for one in grown], axis=1)
                for half in (0, 1)
            )
            parts.append(np.empty((max(half[-1] for half in places) + 1, *first.shape[1:])))
            parts[-1][places[0]], parts[-1][places[1]] = first, second
        predictions = np.concatenate(parts)
        return predictions if self.problem.y.ndim == 2 else predictions[:, 0]

    def first_fold_loss(self) -> float:
        return float(np.mean([one.curve.mean(axis=1).min() for one in self.folds[0][1]]))

    def final_learner(self) -> Call:
        return with_rounds(self.learner, self._final_rounds())

    def seconds_per_fit(self) -> float:
        return super().seconds_per_fit() * self._final_rounds()

    def _halves(self, valid: np.ndarray) -> list[np.ndarray]:
        """Places among the rows, by whole groups. A lone group is both halves."""
        groups = valid if self.problem.groups is None else self.problem.groups[valid]
        codes = pd.factorize(groups, use_na_sentinel=False)[0]
        return [np.flatnonzero(codes % 2 == side) for side in (0, min(1, codes.max()))]

    def _counts(self) -> tuple[int, int, int]:
        return best_counts([one for _, grown in self.folds for one in grown])

    def _final_rounds(self) -> int:
        """A few more trees than were best, since the final fit has more rows."""
        growth = 1.1 if is_booster(self.single) else 1.0
        return rounded(growth * self._counts()[2])

    def _loss_kind(self) -> str:
        if self.problem.shape.has_classes:
            return "multiclass" if self.problem.shape.task == "multiclass" else "binary"
        return "absolute" if self.problem.metric.name == "mae" else "squared"


def predictions_of(model: Any, X: Any, problem: Problem) -> np.ndarray:
    predictions = model.predict_proba(X) if problem.shape.has_classes else model.predict(X)
    if isinstance(predictions, list):
        predictions = np.stack(predictions, axis=1)
    return np.asarray(predictions, dtype=float)


def cross_validator(learner: Call, problem: Problem) -> CrossValidator:
    if single := stopped_early(learner):
        return StoppingValidator(learner, single, problem)
    return CrossValidator(learner, problem)
