"""All that a worker needs in order to try programs on one table."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from crowdlearn.program.helpers.blend import sample_rows
from crowdlearn.program.printer import Constants
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call
from crowdlearn.table.metrics import Metric, true_class_probability
from crowdlearn.table.splits import Fold


@dataclass
class Whole:
    """A large table, of which a problem holds a sample."""

    y: np.ndarray
    places: np.ndarray
    """Where the problem's rows are in it."""
    row_seconds: float
    """What it takes to read one for the final fit, as measured on the sample."""
    _read: Callable[[np.ndarray], tuple[Any, np.ndarray | None]]

    def take(self, rows: np.ndarray) -> tuple[Any, np.ndarray | None]:
        """Rows as a problem holds them, and their weights. Only once: it lets go of the rest."""
        taken = self._read(rows)
        del self._read
        pa.default_memory_pool().release_unused()
        return taken


@dataclass(frozen=True)
class Problem:
    X: Any
    """The tidy frame or a sparse matrix; the raw frame if there is a `head`."""
    y: np.ndarray
    """As learners get it: class codes, or floats."""
    folds: list[Fold]
    shape: Shape
    metric: Metric
    constants: Constants = field(default_factory=dict)
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None
    """Labels of the rows that must stay together."""
    switches: frozenset[str] = frozenset()
    seed: int = 0
    sample: int = 0
    """How many rows the final fit has time for, or 0 for all."""
    in_logs: bool = False
    """Whether `y` is the logarithm of one more than the target."""
    other_folds: list[Fold] = field(default_factory=list)
    """By group or time, where the table looks as if it needed them and no flag said so."""
    head: Call | None = None
    """A first step that learns, and so is fitted in each fold."""
    without_head: Call | None = None
    """A step that drops the columns which `head` adds."""
    classes: np.ndarray | None = None
    """The label behind each class code."""
    paths: tuple[str, ...] = ()
    """Folders that `head` imports from."""

    @cached_property
    def validated(self) -> np.ndarray:
        """The rows that get an out-of-fold prediction, in the order of those predictions."""
        return np.concatenate([fold.valid for fold in self.folds])

    def training_on(self, rows: int) -> "Problem":
        """With about so many training rows in each fold, or all for 0. Samples nest."""

        def sampled(fold: Fold) -> Fold:
            train = fold.train[sample_rows(self.y[fold.train], rows)]
            return Fold(train, fold.valid, fold.train if self.head else None)

        if not rows:
            return self
        folds, others = (list(map(sampled, each)) for each in (self.folds, self.other_folds))
        return replace(self, folds=folds, other_folds=others)

    def target_of(self, rows: np.ndarray | slice) -> np.ndarray:
        return np.expm1(self.y[rows]) if self.in_logs else self.y[rows]

    def labels_of(self, rows: np.ndarray | slice) -> np.ndarray:
        """The target as the user spells it, which is how `head` will get it in a history."""
        return self.target_of(rows) if self.classes is None else self.classes[self.y[rows]]

    def weights_of(self, rows: np.ndarray | slice) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    def residuals(self, rows: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """What `penalty` needs of each prediction. A blend's is the blend of its members'."""
        if self.shape.has_classes:
            return true_class_probability(self.y[rows], predictions).reshape(len(rows), -1)
        return (predictions - self.y[rows]).reshape(len(rows), -1)

    def penalty(self, residuals: np.ndarray) -> np.ndarray:
        """A smooth loss. It picks blends better than a metric that moves in steps, and faster."""
        if self.shape.has_classes:
            return -np.log(residuals.clip(min=1e-6))
        return np.abs(residuals) if self.metric.name == "mae" else residuals**2

    def smooth_loss(self, rows: np.ndarray, predictions: np.ndarray) -> float:
        penalties = self.penalty(self.residuals(rows, predictions)).mean(axis=1)
        return float(np.average(penalties, weights=self.weights_of(rows)))

    def dummy_score(self) -> float:
        rows, classes = self.validated, self.y.max() + 1 if self.shape.has_classes else 0
        return self.metric.dummy_score(self.y[rows], classes, self.weights_of(rows))

    def dummy_predictions(self, fold: Fold) -> np.ndarray:
        """The training side's class shares or mean target, for each validation row."""
        y = self.y[fold.train]
        if self.shape.has_classes:
            y = y[..., None] == np.arange(self.y.max() + 1)
        mean = np.average(y, axis=0, weights=self.weights_of(fold.train))
        return np.broadcast_to(mean, (len(fold.valid), *mean.shape))
