"""The rows on which features are judged."""

from contextlib import suppress
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.base import clone

from crowdlearn.features.chain import Fault, has_classes
from crowdlearn.features.feature import Feature, faults, finite, relied_on
from crowdlearn.table.splits import Fold, make_folds

SKEWED = 1.0


class Sample:
    """Typed rows with their target `y`: floats for amounts, integer codes for classes.

    Rows with equal `groups` stay on one side of a fold. With an `order`, folds train on the past
    and leave out the last `horizon` steps of it.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        order: np.ndarray | None = None,
        horizon: int = 0,
    ) -> None:
        self.rows = rows.reset_index(drop=True)
        self.y = y
        self.groups = groups
        self.order = order
        self.horizon = horizon
        self._values: WeakKeyDictionary[Feature, dict[int, np.ndarray]] = WeakKeyDictionary()
        self._blind: WeakKeyDictionary[Feature, np.ndarray | None] = WeakKeyDictionary()

    def take(self, at: np.ndarray) -> "Sample":
        groups, order = (None if part is None else part[at] for part in (self.groups, self.order))
        return Sample(self.rows.iloc[at], self.y[at], groups, order, self.horizon)

    @cached_property
    def folds(self) -> list[Fold]:
        """The folds, the earliest first."""
        return make_folds(self.y, self.groups, self.order, horizon=self.horizon)[::-1]

    @cached_property
    def in_logs(self) -> bool:
        """Whether a few large amounts would drown the rest, unless judged in logs."""
        return bool(
            not has_classes(self.y) and self.y.min() >= 0 and pd.Series(self.y).skew() > SKEWED
        )

    @cached_property
    def outcome(self) -> np.ndarray:
        """The target as tests of worth see it."""
        return np.log1p(self.y) if self.in_logs else self.y

    def values(self, feature: Feature, fold: Fold) -> np.ndarray:
        """A feature's values, fitted to `fold.train`: for those rows, then for `fold.valid`."""
        known = self._values.setdefault(feature, {})
        key = hash((fold.train.tobytes(), fold.valid.tobytes()))
        if key not in known:
            with faults():
                rows = feature.select(self.rows)[1]
                fitted = clone(feature)
                parts = [fitted.fit_transform(rows.iloc[fold.train], self.y[fold.train])]
                if len(fold.valid):
                    parts.append(fitted.remember(rows).transform(rows.iloc[fold.valid]))
            known[key] = np.vstack([finite(part) for part in parts])
        return known[key]

    def quick_values(self, feature: Feature, fold: Fold) -> np.ndarray:
        """Like `values`, but one fit to all rows serves every fold if it needs no target."""
        if feature not in self._blind:
            self._blind[feature] = None
            if self.order is None:
                with suppress(Fault), faults():
                    self._blind[feature] = finite(clone(feature).fit_transform(self.rows, None))
        blind = self._blind[feature]
        return self.values(feature, fold) if blind is None else blind[np.r_[fold.train, fold.valid]]

    def matrix(self, features: list[Feature], fold: Fold, quick: bool = False) -> np.ndarray:
        """The values of accepted features, side by side."""
        blocks = [np.empty((len(fold.train) + len(fold.valid), 0))]
        for feature in features:
            with relied_on(feature.label):
                blocks.append((self.quick_values if quick else self.values)(feature, fold))
        return np.hstack(blocks)
