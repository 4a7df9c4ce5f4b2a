"""The default test: does the candidate correct the baseline's errors on rows that it never saw?

The baseline's out-of-fold predictions are computed once. For each fold but the first, the
candidate is fitted to the folds before it, and so are two corrections: a linear one, and small
trees that may combine it with the baseline's main columns. Each is then tried on the fold.

Learning only from earlier folds makes every fold a fresh trial, so the slope of the held-out loss
along a useless correction is a sum of terms with mean zero. Under plain cross-validation each pair
of folds would count twice, and the test would accept too much.
"""

import lightgbm
import numpy as np
import pandas as pd
from scipy.special import stdtr

from crowdlearn.errors import InputError
from crowdlearn.features.accepters import Accepter, Evidence
from crowdlearn.features.baseline import REPEATABLE, Baseline, margins, standardised
from crowdlearn.features.chain import has_classes
from crowdlearn.features.feature import Feature
from crowdlearn.features.sample import Sample
from crowdlearn.table.splits import Fold

PARTNERS = 6
"""How many of the baseline's columns the trees may combine with the candidate."""
TREES = {"num_leaves": 6, "learning_rate": 0.2, "max_bin": 63, "lambda_l2": 10}
TREE_COUNT = 10
WILDEST_MISS = 2.5
RIDGE = 100.0
FEWEST_ROWS = 10
BLOCKS_PER_FOLD = 5
STEP_SIZES = 2.0 ** np.arange(-6, 4.5, 0.5)


class HeldOut(Accepter):
    def __init__(self, sample: Sample, baseline: list[Feature]) -> None:
        super().__init__(sample, baseline)
        model = Baseline(sample, baseline)
        y = _tamed(sample.outcome, model.margin)
        stages = [_Stage(sample, y, model, place) for place in range(1, len(sample.folds))]
        self.stages = [stage for stage in stages if stage.size >= FEWEST_ROWS]
        if not self.stages:
            raise InputError(
                f"{len(sample.y)} rows, in these groups and this order, are too few to judge a "
                "feature. Start the project with more rows, or with a finer --group."
            )
        scored = np.concatenate([stage.valid for stage in self.stages])
        self.loss, self.y, self.margin = model.loss, y[scored], model.margin[scored]
        self.clusters = _clusters(sample, scored, BLOCKS_PER_FOLD * len(self.stages))
        self.control = np.vstack([stage.trees() for stage in self.stages])

    def test(self, feature: Feature) -> Evidence:
        values = [(stage, self.sample.values(feature, stage.fold)) for stage in self.stages]
        linear = np.vstack([stage.linear(columns) for stage, columns in values])
        trees = np.vstack([stage.trees(columns) for stage, columns in values])
        # The trees must beat both the baseline and the same trees without the candidate.
        contrasts = [trees, trees - self.control]
        p_value = min(self._p_value(linear), max(map(self._p_value, contrasts)))
        gain = max(self._gain(linear), min(map(self._gain, contrasts)))
        return Evidence(min(1.0, 2 * p_value), gain)  # Two tries, so twice the chance.

    def _p_value(self, change: np.ndarray) -> float:
        """One-sided, for how steeply the held-out loss falls along `change`."""
        if np.abs(change).max() <= 1e-6 * self.margin.std() + 1e-12:
            return 1.0
        slopes = np.sum(self.loss.residual(self.y, self.margin) * change, axis=1)
        sums = np.bincount(self.clusters, slopes)
        # The observed variance alone is too small where a rare class happens to be absent.
        variance = max(len(sums) * sums.var(), self.loss.variance(self.y, self.margin, change))
        return float(stdtr(max(len(sums) - 1, 1), -sums.sum() / np.sqrt(variance)))

    def _gain(self, change: np.ndarray) -> float:
        before = self.loss.mean(self.y, self.margin)
        after = min(self.loss.mean(self.y, self.margin + step * change) for step in STEP_SIZES)
        return 1 - after / before if after < before else 0.0


class _Stage:
    """One fold to score, with the folds before it to learn from."""

    def __init__(self, sample: Sample, y: np.ndarray, model: Baseline, place: int) -> None:
        fold = sample.folds[place]
        before = np.concatenate([earlier.valid for earlier in sample.folds[:place]])
        is_before = np.isin(fold.train, before)
        earlier, later = np.flatnonzero(is_before), np.flatnonzero(~is_before)
        # Every matrix here has the earlier rows, then the scored ones, then the rest.
        layout = np.concatenate([earlier, len(fold.train) + np.arange(len(fold.valid)), later])
        rows = np.concatenate([fold.train, fold.valid])[layout]
        self.size, self.valid = len(earlier), fold.valid
        self.fold = Fold(rows[: self.size], rows[self.size :])
        self.scored = slice(self.size, self.size + len(fold.valid))
        self.loss, self.y = model.loss, y[self.fold.train]
        self.margin = model.margin[self.fold.train]
        matrix = model.matrices[place][layout]
        self.basis = _basis(np.column_stack([np.ones(len(rows)), standardised(matrix)]))
        main = np.argsort(-model.importances[place], kind="stable")[:PARTNERS]
        self.partners = np.hstack([model.margin[rows], matrix[:, main]])[: self.scored.stop]
        self.orderings = set(_orderings(matrix[: self.scored.stop]))

    def linear(self, columns: np.ndarray) -> np.ndarray:
        """A ridge fit to the residuals, from what no line through the baseline's columns gives."""
        columns = standardised(columns)
        columns -= self.basis @ (self.basis.T @ columns)
        train = columns[: self.size]
        gram = train.T @ train + RIDGE * np.eye(train.shape[1])
        slopes = np.linalg.solve(gram, train.T @ self.loss.residual(self.y, self.margin))
        return columns[self.scored] @ slopes

    def trees(self, columns: np.ndarray | None = None) -> np.ndarray:
        """A few rounds of boosting on top of the baseline."""
        inputs = self.partners
        if columns is not None:
            columns = columns[: self.scored.stop]
            is_new = [ordering not in self.orderings for ordering in _orderings(columns)]
            inputs = np.hstack([inputs, columns[:, is_new]])
        booster = lightgbm.train(
            TREES | self.loss.objective | REPEATABLE,
            lightgbm.Dataset(inputs[: self.size], self.y, init_score=self.margin.squeeze()),
            num_boost_round=TREE_COUNT,
            keep_training_booster=True,  # Spares a round trip through text.
        )
        return margins(booster, inputs[self.scored])


def _tamed(y: np.ndarray, margin: np.ndarray) -> np.ndarray:
    """Cap the baseline's wildest misses, so that two or three rows cannot drown the evidence."""
    if has_classes(y):
        return y
    misses = y - margin[:, 0]
    cap = WILDEST_MISS * np.nanstd(misses)
    return margin[:, 0] + misses.clip(-cap, cap)


def _basis(matrix: np.ndarray) -> np.ndarray:
    """Orthonormal columns that span those of `matrix`; quicker than a full SVD."""
    sizes, directions = np.linalg.eigh(matrix.T @ matrix)
    kept = sizes > 1e-10 * sizes[-1]
    return matrix @ (directions[:, kept] / np.sqrt(sizes[kept]))


def _orderings(matrix: np.ndarray) -> list[int]:
    """A hash of how each column sorts the rows, which is all that a tree can see of it."""
    return [hash(column.argsort(kind="stable").tobytes()) for column in matrix.T]


def _clusters(sample: Sample, scored: np.ndarray, blocks: int) -> np.ndarray:
    """Number the rows so that those whose errors go together count as one observation."""
    if sample.order is not None:
        shares = pd.Series(sample.order[scored]).rank(method="min", pct=True, na_option="top")
        return pd.factorize(np.ceil(shares * blocks))[0]
    labels = scored if sample.groups is None else sample.groups[scored]
    return pd.factorize(labels, use_na_sentinel=False)[0]


ACCEPTER = HeldOut
