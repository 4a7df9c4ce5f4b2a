"""Ask the final model what it would predict if one cell of a row were different."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import time

import numpy as np

from crowdlearn.model.report.evidence import Evidence
from crowdlearn.model.report.segments import Segments

FEWEST_SECONDS, COLUMN_SECONDS = 0.1, 3e-4
"""With less time than this, and so much for each column, the model is asked nothing."""
FIRST_ROWS = 20
MOST_ROWS = 300
FEWEST_SHUFFLED, FEWEST_VARIED = 30, 10
"""Rows for each column's importance, and for each point of a main effect."""
MOST_BATCH_ROWS, MOST_BATCH_CELLS = 2000, 1_000_000
OVERHEAD = 0.8
"""The share of the quickest call that any call is taken to cost, however few its rows."""


@dataclass(frozen=True)
class Importance:
    shifts: dict[str, float]
    """For each column, how far shuffling it moves a prediction on average, the largest first."""
    rows: int


@dataclass
class Prober:
    """A call has a high fixed cost, so each question is one batch, sized by the calls before."""

    evidence: Evidence
    deadline: float
    _calls: list[tuple[int, float]] = field(default_factory=list)

    def importance(self, names: Sequence[str]) -> Importance | None:
        """For as many of the first `names` as there is time."""
        width = self.evidence.prepared.X.shape[1]
        if self.deadline - time() < FEWEST_SECONDS + COLUMN_SECONDS * width:
            return None
        self._predict(self._spread(FIRST_ROWS))
        if not (affordable := self._affordable(calls=2, share=0.2)):
            return None
        rows = self._spread(min(max(affordable, 2 * FEWEST_SHUFFLED), MOST_ROWS))
        before = self._predict(rows)
        affordable = self._affordable(calls=2, share=0.6)
        if affordable < FEWEST_SHUFFLED * min(len(names), 10):  # The effects give way.
            affordable = self._affordable(calls=1, share=1)
        tested = names[: affordable // min(FEWEST_SHUFFLED, len(rows))]
        if len(tested) < min(3, len(names)):
            return None
        kept = _evenly(len(rows), affordable // len(tested))
        generator, count = np.random.default_rng(0), len(kept)
        donors = {name: generator.permutation(rows[kept]) for name in tested}
        after = self._predict(np.tile(rows[kept], len(tested)), donors)
        moves = np.abs(after.reshape(len(tested), count, -1) - before[kept]) / self.evidence.scales
        # What one class gains, others lose.
        shifts = moves.sum(axis=2) / 2 if self.evidence.task == "multiclass" else moves.mean(axis=2)
        pairs = zip(tested, shifts.mean(axis=1).tolist(), strict=True)
        return Importance(dict(sorted(pairs, key=lambda pair: -pair[1])), count)

    def effects(self, columns: Sequence[Segments]) -> dict[str, np.ndarray]:
        """The mean outputs when every row is given each segment's typical cell."""
        affordable = self._affordable(calls=1, share=1)
        points = np.cumsum([len(segments.places) for segments in columns])
        columns = columns[: int(np.sum(points * FEWEST_VARIED <= affordable))]
        if not columns:
            return {}
        total = int(points[len(columns) - 1])
        rows = self._spread(min(affordable // total, MOST_ROWS))
        donors = {one.column.name: np.repeat(one.typical_rows, len(rows)) for one in columns}
        means = self._predict(np.tile(rows, total), donors).reshape(total, len(rows), -1).mean(1)
        return dict(zip(donors, np.split(means, points[: len(columns) - 1]), strict=True))

    def _spread(self, count: int) -> np.ndarray:
        """Rows from the lowest prediction to the highest, which stand for all better than any."""
        evidence = self.evidence
        order = np.argsort(evidence.predicted[:, evidence.predicted.std(axis=0).argmax()])
        mass = evidence.weights[order].cumsum()
        count = min(count, len(order))
        return evidence.rows[order[mass.searchsorted((np.arange(count) + 0.5) * mass[-1] / count)]]

    def _affordable(self, calls: int, share: float) -> int:
        """Rows for the next of so many calls, if it gets a share of what their overhead leaves."""
        most = min(MOST_BATCH_ROWS, MOST_BATCH_CELLS // self.evidence.prepared.X.shape[1])
        overhead = OVERHEAD * min(seconds for _, seconds in self._calls)
        rows, seconds = max(self._calls)
        spare = share * (self.deadline - time() - calls * overhead)
        return int(np.clip(spare * rows / max(seconds - overhead, 1e-6), 0, most))

    def _predict(self, rows: np.ndarray, donors: dict[str, np.ndarray] | None = None) -> np.ndarray:
        """One run of the rows after another takes a column's cells from that column's donors."""
        X, started, start = self.evidence.prepared.X, time(), 0
        table = X.iloc[rows].reset_index(drop=True)
        for name, others in (donors or {}).items():
            sources = np.r_[rows[:start], others, rows[start + len(others) :]]
            table[name] = X[name].iloc[sources].set_axis(table.index)
            start += len(others)
        outputs = self.evidence.predict(table)
        self._calls.append((len(rows), time() - started))
        return outputs


def _evenly(size: int, count: int) -> np.ndarray:
    count = min(count, size)
    return ((np.arange(count) + 0.5) * size / count).astype(int)
