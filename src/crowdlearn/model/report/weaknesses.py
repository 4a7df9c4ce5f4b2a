"""The groups of rows on which the model errs most."""

from collections.abc import Sequence

import numpy as np

from crowdlearn.model.report.blocks import Bar, Row, Section, Table
from crowdlearn.model.report.evidence import Evidence
from crowdlearn.model.report.segments import cut
from crowdlearn.model.report.wording import counted, figure, percent, shortened
from crowdlearn.table.roles import Column

TITLE = "Where it is weakest"
MOST_SEARCHED, MOST_LISTED = 25, 6
NOTABLE = 1.15
"""How many times the overall error a segment's must be."""


def weaknesses(evidence: Evidence, ranked: Sequence[tuple[Column, float]]) -> Section:
    cuts = [cut(column, evidence) for column, _ in ranked[:MOST_SEARCHED] if column.role != "text"]
    cuts = [segments for segments in cuts if len(segments.places) > 1]
    if not cuts:
        return Section(TITLE, ["No column divides the rows into groups large enough to compare."])
    heading, errors = _errors(evidence)
    overall = evidence.mean(errors)
    spread = np.sqrt(evidence.mean((errors - overall) ** 2))
    # The worst of many segments looks bad by chance alone: about this many standard errors.
    chance = np.sqrt(2 * np.log(sum(len(segments.places) for segments in cuts))) + 0.5
    found = []
    for segments in cuts:
        weights = [evidence.weights[places] for places in segments.places]
        sizes = np.array([part.sum() ** 2 / (part**2).sum() for part in weights])
        means = segments.means(errors)
        excess = means - overall - chance * spread / np.sqrt(sizes)
        if excess[worst := excess.argmax()] > 0 and means[worst] > NOTABLE * overall:
            found.append((excess[worst], means[worst], segments, worst))
    searched = counted(len(cuts), "column")
    if not found:
        text = f"Across {searched}, no group of rows does clearly worse than the rest."
        return Section(TITLE, [text])
    found = sorted(sorted(found, key=lambda one: -one[0])[:MOST_LISTED], key=lambda one: -one[1])
    spell, largest = percent if evidence.has_classes else lambda x: figure(x, 3), found[0][1]
    rows: list[Row] = [
        [
            f"{shortened(segments.column.name)}: {segments.labels[place]}",
            f"{len(segments.places[place]):,}",
            Bar(spell(error), error / largest),
        ]
        for _, error, segments, place in found
    ]
    rows.append(
        ["All rows", f"{len(errors):,}", Bar(spell(overall), overall / largest, None, True)]
    )
    note = f"The worst group of a column, among {searched}, where chance does not explain it."
    text = "Take more care with predictions for rows like these. The groups may overlap."
    return Section(TITLE, [text], [Table("", ["Group", "Rows", heading], rows, note)])


def _errors(evidence: Evidence) -> tuple[str, np.ndarray]:
    if evidence.task == "multiclass":
        return "Wrong answers", evidence.misses.any(axis=1).astype(float)
    errors = (evidence.misses / evidence.scales).mean(axis=1)
    if evidence.has_classes:
        return "Wrong answers", errors
    return "Average miss" + ", in standard deviations" * (len(evidence.names) > 1), errors
