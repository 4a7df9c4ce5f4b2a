"""How a classifier is right and wrong: confusion, curves, calibration and thresholds."""

import numpy as np

from crowdlearn.model.report.blocks import Row, Section, Shaded, Table
from crowdlearn.model.report.charts import COLOURS, Axis, Chart
from crowdlearn.model.report.evidence import Evidence
from crowdlearn.model.report.wording import percent, quoted, shortened

MOST_CONFUSED, MOST_LISTED = 10, 30
CURVE_POINTS = 80
THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)


def class_quality(evidence: Evidence) -> Section:
    commonest = np.argsort(-evidence.mean(evidence.actual), kind="stable")
    tables = [] if evidence.task == "multilabel" else [_confusion(evidence)]
    if evidence.task != "binary":
        tables.append(_by_output(evidence, commonest))
    varied = [k for k in commonest if 0 < evidence.actual[:, k].sum() < len(evidence.rows)]
    charts = _curves(evidence, varied[:COLOURS]) if varied else []
    thresholds = _confidence if evidence.task == "multiclass" else _thresholds
    text = "Each row here was predicted by a model that had not seen it."
    if len(varied) > COLOURS:
        text += f" The curves are for the {COLOURS} commonest outcomes."
    return Section("How it is right and wrong", [text], [*tables, *charts, thresholds(evidence)])


def _confusion(evidence: Evidence) -> Table:
    classes, y = evidence.model.pipeline.classes_, evidence.prepared.problem.y[evidence.rows]
    sizes = np.bincount(y, evidence.weights, len(classes))
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_CONFUSED])
    names = [shortened(label) for label in classes[shown]]
    places = np.full(len(classes), len(shown))
    places[shown] = np.arange(len(shown))
    counts = np.zeros((len(shown) + 1, len(shown) + 1))
    np.add.at(counts, (places[y], places[evidence.answers]), evidence.weights)
    header = [*names, *["(others)"] * (len(shown) < len(classes))]
    rows: list[Row] = [
        [name, *(Shaded(f"{n:,.0f}", n / (line.sum() or 1), j == i) for j, n in enumerate(line))]
        for i, (name, line) in enumerate(zip(names, counts[:, : len(header)], strict=False))
    ]
    note = "Rows, by what they are (left) and what the model answers (top). Blue is right."
    return Table("Confusion matrix", ["Actual", *header], rows, note)


def _by_output(evidence: Evidence, commonest: np.ndarray) -> Table:
    actual, decided = evidence.actual, evidence.decided
    hits, shares, answered = (evidence.mean(flags) for flags in (actual & decided, actual, decided))
    rows = [
        [
            shortened(evidence.names[k]),
            *map(percent, (shares[k], hits[k] / shares[k], hits[k] / answered[k])),
        ]
        for k in commonest[:MOST_LISTED]
    ]
    noun = "class" if evidence.task == "multiclass" else "label"
    header = [noun.title(), "Share of rows", "Found (recall)", "Right when answered (precision)"]
    note = f"The {MOST_LISTED} commonest of {len(commonest):,}." * (len(commonest) > MOST_LISTED)
    return Table(f"Each {noun}", header, rows, note)


def _curves(evidence: Evidence, outputs: list[int]) -> list[Chart]:
    found = Axis.of_shares("Cases found (recall)")
    roc = Chart(
        "ROC curve",
        Axis.of_shares("Other rows flagged by mistake"),
        found,
        "The nearer the top left, the better. The dashed line is a guess.",
    )
    precision = Chart(
        "Precision and recall",
        found,
        Axis.of_shares("Flags that are right (precision)"),
        "What finding more cases costs in false alarms.",
    )
    calibration = Chart(
        "Calibration",
        Axis.of_shares("Predicted chance"),
        Axis.of_shares("How often it happened"),
        "On the dashed line, a chance can be taken at its word.",
    )
    for chart in roc, calibration:
        chart.line([0, 1], [0, 1], "guide")
    for colour, output in enumerate(outputs):
        style, label = f"c{colour}", shortened(evidence.names[output])
        chances, actual = evidence.predicted[:, output], evidence.actual[:, output]
        hits, alarms = _running_counts(chances, actual, evidence.weights)
        recall, precisions = np.r_[0, hits / hits[-1]], hits / (hits + alarms)
        roc.line(np.r_[0, alarms / alarms[-1]], recall, style, label)
        precision.line(recall, np.r_[precisions[0], precisions], style, label)
        points = _calibration(chances, actual, evidence.weights)
        calibration.line(*points, style, label)
        calibration.dots(*points, style)
    return [roc, precision, calibration]


def _running_counts(
    chances: np.ndarray, actual: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Right and wrong flags at falling thresholds, which are evenly spaced along the curve."""
    order = np.argsort(-chances)
    ends = np.r_[np.flatnonzero(np.diff(chances[order])), len(order) - 1]
    hits, alarms = ((weights * flags)[order].cumsum()[ends] for flags in (actual, ~actual))
    way = hits / hits[-1] + alarms / alarms[-1]
    kept = np.unique(way.searchsorted(np.linspace(0, way[-1], CURVE_POINTS)[1:]))
    return hits[kept], alarms[kept]


def _calibration(
    chances: np.ndarray, actual: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    count = int(np.clip(len(chances) // 50, 2, 10))
    bins = np.minimum(chances * count, count - 1).astype(int)
    rows = np.bincount(bins)
    enough = rows >= min(20, rows.max())
    sizes, said, happened = (np.bincount(bins, weights * v)[enough] for v in (1, chances, actual))
    return said / sizes, happened / sizes


def _thresholds(evidence: Evidence) -> Table:
    """With several labels, all their chances are pooled."""
    actual, share = evidence.actual, evidence.mean(evidence.actual).mean()
    # A rare outcome seldom gets a chance of a tenth.
    cuts = [*(cut for cut in (0.002, 0.01, 0.02, 0.05) if cut >= share / 2), *THRESHOLDS]
    options = [(f"≥ {100 * cut:g}%", evidence.predicted >= cut) for cut in cuts]
    rows: list[Row] = []
    for name, flags in [("As the model answers", evidence.decided), *options]:
        flagged, hits, right = (
            evidence.mean(cells).mean() for cells in (flags, flags & actual, flags == actual)
        )
        if flagged or not rows:
            rows.append([name, *map(percent, (flagged, hits / flagged, hits / share, right))])
    subject = quoted(evidence.names[0]) if evidence.task == "binary" else "a label"
    header = ["Flag at a chance of", "Flagged", "Flags that are right", "Cases found", "Accuracy"]
    note = f"A lower threshold finds more cases of {subject}, and raises more false alarms."
    return Table("Choosing a threshold", header, rows, note, marked=0)


def _confidence(evidence: Evidence) -> Table:
    chances, right = evidence.predicted[evidence.decided], ~evidence.misses.any(axis=1)
    rows = [
        [
            f"≥ {cut:.0%}" if cut else "Any",
            percent(evidence.mean(chances >= cut)),
            percent(evidence.mean(right, chances >= cut)),
        ]
        for cut in (0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)
        if (chances >= cut).any()
    ]
    header = ["Accept at a chance of", "Rows answered", "Answers that are right"]
    note = "Accept only the answers that the model is sure of, and leave the rest to a person."
    return Table("Choosing a threshold", header, rows, note, marked=0)
