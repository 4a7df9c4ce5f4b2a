"""Cut a column into a few groups of rows, each too large to give a row away."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from crowdlearn.model.report.evidence import FEWEST_ROWS, Evidence
from crowdlearn.model.report.wording import figure, figures, shortened
from crowdlearn.table.roles import Column

MOST_SEGMENTS = 12
RANKED_CELLS = 50_000
EMPTY = "(empty)"


@dataclass(frozen=True)
class Segments:
    """Ranges from low to high or categories from common to rare, and then the gaps."""

    column: Column
    evidence: Evidence
    places: list[np.ndarray]
    """For each segment, positions in `evidence.rows`, in the order of their values."""

    @cached_property
    def typical_rows(self) -> np.ndarray:
        return self.evidence.rows[[places[len(places) // 2] for places in self.places]]

    @cached_property
    def labels(self) -> list[str]:
        values = self.column.values[self.typical_rows]
        filled = int(np.isfinite(values).sum())
        if self.column.is_ordered:
            labels = self._ranges(self.places[:filled])
        else:
            cells = self.evidence.prepared.X[self.column.name].iloc[self.typical_rows[:filled]]
            labels = [shortened(cell) for cell in cells]
        return labels + [EMPTY] * (len(values) - filled)

    def means(self, values: np.ndarray) -> np.ndarray:
        return np.array([self.evidence.mean(values, places) for places in self.places])

    def spell(self, values: Sequence[float]) -> list[str]:
        if not self.column.date_spelling:
            return figures(values)
        dates = pd.DatetimeIndex((np.array(values) * 86400).round().astype("datetime64[s]"))
        form = "%Y-%m-%d" if "dates" in self.column.fields else "%H:%M"
        if {"dates", "times"} <= set(self.column.fields) and max(values) - min(values) < 3:
            form = "%m-%d %H:%M"
        return list(dates.strftime(form))

    def _ranges(self, parts: list[np.ndarray]) -> list[str]:
        """The lowest and the highest value are single rows' own, so the ends stay open."""
        labels = []
        for place, part in enumerate(parts):
            ends = self.column.values[self.evidence.rows[part[[0, -1]]]].tolist()
            low, high = self.spell(ends)
            if ends[0] == ends[1]:
                labels.append(low if self.column.date_spelling else figure(ends[0], 10))
            elif len(parts) == 1:
                labels.append("(filled in)")
            elif place in (0, len(parts) - 1):
                labels.append(f"from {low}" if place else f"up to {high}")
            else:
                labels.append(f"{low} to {high}")
        return labels


def cut(column: Column, evidence: Evidence, most_rows: int | None = None) -> Segments:
    """With `most_rows`, of an evenly spaced sample."""
    rows = len(evidence.rows)
    places = np.arange(0, rows, -(-rows // (most_rows or rows)))
    values = column.values[evidence.rows[places]]
    order = np.argsort(values)
    filled, gaps = np.split(places[order], [np.isfinite(values).sum()])
    counts = np.unique(values[order[: len(filled)]], return_counts=True)[1]
    starts = np.r_[0, counts.cumsum()]
    if column.is_ordered:
        parts = np.split(filled, _borders(counts))
    else:
        commonest = np.argsort(-counts, kind="stable")[:MOST_SEGMENTS]
        parts = [filled[starts[level] : starts[level + 1]] for level in commonest]
    return Segments(column, evidence, [p for p in [*parts, gaps] if len(p) >= FEWEST_ROWS])


def _borders(counts: np.ndarray) -> list[int]:
    """Ranges of about equal size. A value that fills most rows leaves ranges for the others."""
    total, ends = counts.sum(), counts.cumsum()
    if len(counts) > MOST_SEGMENTS:
        mass = np.minimum(counts, total / MOST_SEGMENTS)
        middles = (mass.cumsum() - mass / 2) / mass.sum()
        ends = ends[np.flatnonzero(np.diff((middles * MOST_SEGMENTS).astype(int)))]
    borders, fewest = [0], max(FEWEST_ROWS, min(30, total // 5))
    for end in ends.tolist():
        if min(end - borders[-1], total - end) >= fewest:
            borders.append(end)
    return borders[1:]


def by_association(evidence: Evidence) -> list[tuple[Column, float]]:
    """The model's columns, by how far the predictions differ between their segments."""
    schema = evidence.prepared.schema
    columns = [schema.columns[name] for name in evidence.run["needed"]] if schema else []
    most_rows = int(np.clip(RANKED_CELLS / max(len(columns), 1), 200, 2000))
    outputs = (evidence.predicted - evidence.mean(evidence.predicted)) / evidence.scales

    def spread(column: Column) -> float:
        if column.role == "text":
            return np.inf  # It has no segments to tell by, so it is never passed over.
        parts = cut(column, evidence, most_rows).places
        squares = sum((outputs[p].sum(axis=0) ** 2).sum() / len(p) for p in parts)
        return float(np.sqrt(squares / max(sum(map(len, parts)), 1)))

    return sorted(((column, spread(column)) for column in columns), key=lambda pair: -pair[1])
