"""What a report is made from: the run, and the validated rows with their predictions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from crowdlearn.model.out_of_fold import amounts
from crowdlearn.model.preparing import Prepared
from crowdlearn.model.report.wording import figure, percent, quoted
from crowdlearn.model.saved import Model
from crowdlearn.search.blending import Estimate
from crowdlearn.search.standings import Standings

FEWEST_ROWS = 10
"""No category, word or range of values is named unless this many rows share it."""


@dataclass(frozen=True)
class Evidence:
    """Every task is put as *outputs*: the positive class, each class, label or target."""

    model: Model
    prepared: Prepared
    standings: Standings
    estimate: Estimate

    @property
    def run(self) -> dict[str, Any]:
        return self.model.run

    @property
    def task(self) -> str:
        return self.prepared.target.task

    @property
    def has_classes(self) -> bool:
        return self.task != "regression"

    @cached_property
    def rows(self) -> np.ndarray:
        """The validated rows that count, as positions in `prepared.X`."""
        return self.prepared.problem.validated[self._counted]

    @cached_property
    def weights(self) -> np.ndarray:
        """With a mean of 1, so that their sums read as rows."""
        weights = self.prepared.problem.weights_of(self.rows)
        return np.ones(len(self.rows)) if weights is None else weights / weights.mean()

    @cached_property
    def names(self) -> list[str]:
        if self.task in ("binary", "multiclass"):
            return [str(label) for label in self.model.pipeline.classes_[self._classes]]
        targets = self.prepared.target.names
        if self.task == "multilabel":
            labels = (classes[1] for classes in self.model.pipeline.classes_)
            return [f"{target}: {label}" for target, label in zip(targets, labels, strict=True)]
        return list(targets)

    @cached_property
    def actual(self) -> np.ndarray:
        """Rows by outputs, as are `predicted`, `decided` and `misses`."""
        return self._as_outputs(self.prepared.problem.target_of(self.rows))

    @cached_property
    def predicted(self) -> np.ndarray:
        """Chances or amounts, each by a model that had not seen the row."""
        predictions = self.estimate.predictions[self._counted]
        if self.task == "multilabel":
            return predictions[:, :, 1]
        if self.has_classes:
            return predictions[:, self._classes]
        return self._as_outputs(amounts(self.model.pipeline, predictions))

    @cached_property
    def answers(self) -> np.ndarray:
        """The code of the class that the model answers."""
        return self.estimate.decisions[self._counted].argmax(axis=-1)

    @cached_property
    def decided(self) -> np.ndarray:
        return self._as_outputs(self.answers)

    @cached_property
    def misses(self) -> np.ndarray:
        if self.has_classes:
            return self.decided != self.actual
        return np.abs(self.predicted - self.actual)

    @cached_property
    def scales(self) -> np.ndarray:
        """What makes targets in different units comparable."""
        if self.has_classes or len(self.names) == 1:
            return np.ones(len(self.names))
        return np.maximum(self.actual.std(axis=0), 1e-12)

    def mean(self, values: Any, among: Any = slice(None)) -> Any:
        return np.average(values[among], axis=0, weights=self.weights[among])

    def predict(self, table: Any) -> np.ndarray:
        """The outputs of the final model."""
        pipeline = self.model.pipeline
        if not self.has_classes:
            return self._as_outputs(pipeline.predict(table))
        return pipeline.predict_proba(table)[:, self._classes]

    def subject(self, output: int) -> str:
        name = quoted(self.names[output])
        return f"Chance of {name}" if self.has_classes else f"Predicted {name}"

    def amount(self, value: float) -> str:
        return percent(value) if self.has_classes else figure(value, 3)

    @cached_property
    def _counted(self) -> Any:
        weights = self.prepared.problem.weights_of(self.prepared.problem.validated)
        return slice(None) if weights is None else weights > 0

    @property
    def _classes(self) -> Any:
        return [self.prepared.metric.positive] if self.task == "binary" else slice(None)

    def _as_outputs(self, values: np.ndarray) -> np.ndarray:
        if self.task in ("binary", "multiclass"):
            return values[:, None] == np.arange(len(self.model.pipeline.classes_))[self._classes]
        return values.reshape(len(values), -1).astype(bool if self.has_classes else float)
