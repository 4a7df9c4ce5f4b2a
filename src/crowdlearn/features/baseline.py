"""The model that a candidate has to improve: a linear model and boosted trees, averaged."""

import warnings
from dataclasses import dataclass

import lightgbm
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV

from crowdlearn.features.chain import has_classes
from crowdlearn.features.feature import Feature
from crowdlearn.features.losses import loss_for
from crowdlearn.features.sample import Sample
from crowdlearn.table.splits import Fold

# One thread and no randomness, so that a laptop and CI reach the same verdict.
REPEATABLE = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1}
MOST_TREES = 300


def standardised(values: np.ndarray, most: float = 6) -> np.ndarray:
    """Columns with mean 0 and deviation 1, and outliers pulled in to `most` deviations."""
    centred = values - values.mean(axis=0)
    spread = np.where(np.ptp(values, axis=0) > 0, centred.std(axis=0), np.inf)
    return (centred / spread).clip(-most, most)


def margins(booster: lightgbm.Booster, rows: np.ndarray) -> np.ndarray:
    return np.asarray(booster.predict(rows, raw_score=True, num_threads=1)).reshape(len(rows), -1)


@dataclass(frozen=True)
class _Fit:
    """Two models' margins for the validated rows of one fold."""

    linear: np.ndarray
    trees: np.ndarray
    importance: np.ndarray
    tree_count: int

    def blend(self, linear_share: float) -> np.ndarray:
        return linear_share * self.linear + (1 - linear_share) * self.trees


class Baseline:
    """Out-of-fold predictions from some features. `margin` is NaN for rows never validated."""

    def __init__(self, sample: Sample, features: list[Feature]) -> None:
        self.features = features
        self.loss = loss_for(sample.outcome)
        self.matrices = [sample.matrix(features, fold, quick=True) for fold in sample.folds]
        fits = [
            self._fit(matrix, sample.outcome, fold)
            for matrix, fold in zip(self.matrices, sample.folds, strict=True)
        ]
        self.importances = [fit.importance for fit in fits]
        self.tree_count = round(np.mean([fit.tree_count for fit in fits]))
        valid = np.concatenate([fold.valid for fold in sample.folds])
        blends = {w: np.vstack([fit.blend(w) for fit in fits]) for w in np.linspace(0, 1, 11)}
        self.linear_share = min(
            blends, key=lambda share: self.loss.mean(sample.outcome[valid], blends[share])
        )
        self.margin = np.full((len(sample.y), self.loss.outputs), np.nan)
        self.margin[valid] = blends[self.linear_share]

    def predict(self, matrix: np.ndarray, y: np.ndarray, fold: Fold) -> np.ndarray:
        """Margins for rows that had no say in the number of trees or in the blend."""
        return self._fit(matrix, y, fold, self.tree_count).blend(self.linear_share)

    def _fit(self, matrix: np.ndarray, y: np.ndarray, fold: Fold, trees: int = 0) -> _Fit:
        if not np.ptp(matrix[: len(fold.train)], axis=0).any():
            margin = np.tile(self.loss.constant(y[fold.train]), (len(fold.valid), 1))
            return _Fit(margin, margin, np.zeros(matrix.shape[1]), 1)
        train, valid = np.split(matrix, [len(fold.train)])
        leaves = int(np.clip(len(train) // 200, 6, 48))
        params = {"num_leaves": leaves, "learning_rate": 0.12, "max_bin": 127, "lambda_l2": 1}
        booster = lightgbm.train(
            params | self.loss.objective | REPEATABLE,
            lightgbm.Dataset(train, y[fold.train]),
            num_boost_round=trees or MOST_TREES,
            valid_sets=[] if trees else [lightgbm.Dataset(valid, y[fold.valid])],
            callbacks=[] if trees else [lightgbm.early_stopping(15, verbose=False)],
        )
        return _Fit(
            self._linear(matrix, y[fold.train]),
            margins(booster, valid),
            booster.feature_importance("gain"),
            booster.num_trees() // self.loss.outputs,
        )

    def _linear(self, matrix: np.ndarray, y: np.ndarray) -> np.ndarray:
        train, valid = np.split(standardised(matrix), [len(y)])
        if not has_classes(y):
            return RidgeCV(np.logspace(-1, 3, 9)).fit(train, y).predict(valid)[:, None]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model = LogisticRegression(C=0.1).fit(train, y)
        if self.loss.outputs == 1:
            return model.decision_function(valid)[:, None]
        chances = np.zeros((len(valid), self.loss.outputs))  # A class may be absent from `y`.
        chances[:, model.classes_] = model.predict_proba(valid)
        return np.log(chances + 1e-6)
