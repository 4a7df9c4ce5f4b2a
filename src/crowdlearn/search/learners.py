"""Fit one learner fold after fold, and gather its out-of-fold predictions."""

import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from crowdlearn.program.printer import build
from crowdlearn.program.settling import PER_TARGET
from crowdlearn.program.tree import Call
from crowdlearn.search.boosting import MOST_TREES, Grown, best_counts, grow, is_booster
from crowdlearn.search.problem import Problem
from crowdlearn.table.splits import Fold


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
        predict = model.predict_proba if self.problem.shape.has_classes else model.predict
        predictions = predict(fold.valid)
        if isinstance(predictions, list):
            predictions = np.stack(predictions, axis=1)
        self._parts.append(np.asarray(predictions, dtype=float))

    def predictions(self) -> np.ndarray:
        return np.concatenate(self._parts)

    def first_fold_loss(self) -> float:
        return self.problem.smooth_loss(self.problem.folds[0].valid, self._parts[0])

    def final_learner(self) -> Call:
        return self.learner

    def seconds_per_fit(self) -> float:
        return float(np.median(self.seconds))


class BoosterValidator(CrossValidator):
    """For a booster, alone or once for each target, whose tree count is yet to be found."""

    def __init__(self, learner: Call, booster: Call, problem: Problem) -> None:
        super().__init__(learner, problem)
        self.booster = booster
        self.most_trees = booster.get("n_estimators", booster.get("iterations", MOST_TREES))
        self.folds: list[tuple[list[Any], list[Grown]]] = []

    def add(self, fold: FoldData, deadline: float) -> None:
        start, problem, rows = time.time(), self.problem, fold.rows
        matrix = getattr(fold.valid, "iloc", fold.valid)
        halves = [
            (matrix[half::2], rows.valid[half::2]) for half in (0, min(1, len(rows.valid) - 1))
        ]
        template = build(self._with_trees(self.most_trees))
        targets, grown = problem.y.reshape(len(problem.y), -1).T, []
        for place, y in enumerate(targets):
            train = (fold.train, y[rows.train], problem.weights_of(rows.train))
            valid = [(X, y[half], problem.weights_of(half)) for X, half in halves]
            until = start + (deadline - start) * (place + 1) / len(targets)
            grown.append(grow(clone(template), self._loss_kind(), train, valid, until))
        if stopped := [len(one.curve) for one in grown if one.ran_out]:
            self.most_trees = min(stopped)
        self.folds.append(([X for X, _ in halves][: len(rows.valid)], grown))
        self.seconds.append((time.time() - start) / np.mean([len(one.curve) for one in grown]))

    def predictions(self) -> np.ndarray:
        counts, parts = self._counts(), []
        for halves, grown in self.folds:
            first, *second = (
                np.stack([one.predict(X, trees) for one in grown], axis=1)
                for X, trees in zip(halves, counts, strict=False)
            )
            both = np.empty((sum(X.shape[0] for X in halves), *first.shape[1:]))
            both[0::2], both[1::2] = first, second[0] if second else 0
            parts.append(both)
        predictions = np.concatenate(parts)
        return predictions if self.problem.y.ndim == 2 else predictions[:, 0]

    def first_fold_loss(self) -> float:
        return float(np.mean([one.curve.mean(axis=1).min() for one in self.folds[0][1]]))

    def final_learner(self) -> Call:
        booster = self._with_trees(self._final_trees())
        if self.learner == self.booster:
            return replace(booster, name=self.learner.name)
        return self.learner.set(estimator=booster)

    def seconds_per_fit(self) -> float:
        return super().seconds_per_fit() * self._final_trees()

    def _counts(self) -> tuple[int, int, int]:
        return best_counts([one for _, grown in self.folds for one in grown])

    def _final_trees(self) -> int:
        """A few more trees than were best, since the final fit has more rows."""
        return int(float(f"{1.1 * self._counts()[2]:.2g}"))

    def _with_trees(self, trees: int) -> Call:
        params = tuple(pair for pair in self.booster.params if pair[0] != "iterations")
        return replace(self.booster, params=params).set(n_estimators=trees)

    def _loss_kind(self) -> str:
        if self.problem.shape.has_classes:
            return "multiclass" if self.problem.shape.task == "multiclass" else "binary"
        return "absolute" if self.problem.metric.name == "mae" else "squared"


def cross_validator(learner: Call, problem: Problem) -> CrossValidator:
    inner = learner.get("estimator") if learner.path in PER_TARGET.values() else learner
    if is_booster(inner):
        return BoosterValidator(learner, inner, problem)
    return CrossValidator(learner, problem)
