"""How far off predicted numbers are: predicted against actual, and the residuals."""

import numpy as np

from crowdlearn.model.report.blocks import Section, Table
from crowdlearn.model.report.charts import Axis, Chart, percents
from crowdlearn.model.report.evidence import FEWEST_ROWS, Evidence
from crowdlearn.model.report.wording import figure, shortened

MOST_DRAWN, MOST_LISTED = 3, 30
SHADES = 6


def amount_quality(evidence: Evidence) -> Section:
    text = (
        "Each row here was predicted by a model that had not seen it. A miss (residual) is the "
        "actual value less the prediction, so above zero the model said too little."
    )
    if len(evidence.names) > MOST_DRAWN:
        text += f" The charts are for the first {MOST_DRAWN} targets."
    blocks: list[Table | Chart] = [_by_target(evidence)]
    for output, name in enumerate(evidence.names[:MOST_DRAWN]):
        rows = evidence.predicted[:, output], evidence.actual[:, output], evidence.weights
        for chart in _density(*rows), _residuals(*rows), _histogram(*rows):
            chart.title += f": {shortened(name)}" * (len(evidence.names) > 1)
            blocks.append(chart)
    return Section("How far off it is", [text], blocks)


def quantiles(values: np.ndarray, shares: list[float], weights: np.ndarray) -> np.ndarray:
    return np.quantile(values, shares, weights=weights, method="inverted_cdf")


def explained(evidence: Evidence) -> np.ndarray:
    """R² for each target."""
    variances = evidence.mean((evidence.actual - evidence.mean(evidence.actual)) ** 2)
    return 1 - evidence.mean(evidence.misses**2) / variances


def _by_target(evidence: Evidence) -> Table:
    rows = [
        [
            shortened(name),
            figure(evidence.mean(misses), 3),
            *(figure(miss, 3) for miss in quantiles(misses, [0.5, 0.9], evidence.weights)),
            f"{r2:.3f}" if np.isfinite(r2) else "n/a",
        ]
        for name, misses, r2 in zip(
            evidence.names[:MOST_LISTED], evidence.misses.T, explained(evidence), strict=False
        )
    ]
    header = ["Target", "Average miss", "Half are within", "9 in 10 are within", "R²"]
    return Table("The size of the misses", header, rows)


def _bulk(values: np.ndarray) -> np.ndarray:
    """The range without the few outliers that would squeeze all else into a corner."""
    return np.quantile(values, [0.005, 0.995])


def _bins(axis: Axis, rows: int) -> np.ndarray:
    return np.linspace(axis.low, axis.high, int(np.clip(rows**0.5, 4, 30)) + 1)


def _density(predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> Chart:
    span = np.r_[_bulk(predicted), _bulk(actual)]
    note = "The darker a square, the more rows it holds. On the dashed line they are exact."
    x, y = Axis.around("Predicted", span), Axis.around("Actual", span)
    chart, edges = Chart("Predicted against actual", x, y, note), _bins(x, len(actual))
    said, real = (values.clip(x.low, x.high) for values in (predicted, actual))
    counts = np.histogram2d(said, real, [edges, edges], weights=weights)[0]
    shades = np.ceil(SHADES * np.log1p(counts) / np.log1p(counts.max()))
    for shade in np.unique(shades[shades > 0]):
        across, up = (np.c_[edges[at], edges[at + 1]] for at in np.nonzero(shades == shade))
        chart.boxes(across, up, round((shade / SHADES) ** 1.3, 2))
    chart.line([x.low, x.high], [x.low, x.high], "guide")
    return chart


def _residuals(predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> Chart:
    count = int(np.clip(len(actual) // (3 * FEWEST_ROWS), 1, 15))
    parts = np.array_split(np.argsort(predicted), count)
    x = np.array([np.average(predicted[part], weights=weights[part]) for part in parts])
    spreads = [quantiles((actual - predicted)[p], [0.1, 0.5, 0.9], weights[p]) for p in parts]
    if count == 1:
        x, spreads = _bulk(predicted), spreads * 2
    low, middle, high = np.transpose(spreads)
    axes = Axis.around("Predicted", x), Axis.around("Miss", np.r_[low, high, 0])
    chart = Chart("Misses by prediction", *axes, "Where the band is wide, trust a number less.")
    chart.band(x, low, high, "8 rows in 10")
    chart.line([chart.x.low, chart.x.high], [0, 0], "guide")
    chart.line(x, middle, label="Median")
    return chart


def _histogram(predicted: np.ndarray, actual: np.ndarray, weights: np.ndarray) -> Chart:
    x = Axis.around("Miss", np.r_[_bulk(actual - predicted), 0])
    edges = _bins(x, len(actual))
    counts = np.histogram((actual - predicted).clip(x.low, x.high), edges, weights=weights)[0]
    shares = counts / counts.sum()
    y = Axis.around("Share of rows", [0, shares.max()], percents)
    chart = Chart("How the misses are spread", x, y, "The outermost bars include all beyond them.")
    chart.boxes(np.c_[edges[:-1], edges[1:]], np.c_[0 * shares, shares])
    chart.line([0, 0], [0, y.high], "guide")
    return chart
