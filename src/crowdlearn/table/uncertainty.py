"""How much a score owes to the chance of which rows were scored."""

import numpy as np
import pandas as pd

from crowdlearn.table.metrics import METRICS, Metric

RESAMPLES = 30
MOST_DRAWS = 50_000
"""More groups than this are resampled in part, and the spread is scaled to all of them."""


def score_interval(
    metric: Metric,
    y: np.ndarray,
    decisions: np.ndarray,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
) -> tuple[float, float]:
    """The 95% interval, from a bootstrap in which the rows of a group stay together."""
    score = metric.score(y, decisions, weights)
    margin = 1.96 * _standard_error(metric, y, decisions, weights, groups)
    low, high = score - margin, score + margin
    if metric.name in METRICS:
        low = low if metric.name == "r2" else max(low, 0.0)
        high = min(high, 1.0) if metric.higher_is_better else high
    return low, high


def finite(number: float) -> float | None:
    """JSON has no NaN, which a metric is when, say, one class alone was scored."""
    return float(number) if np.isfinite(number) else None


def _standard_error(
    metric: Metric,
    y: np.ndarray,
    decisions: np.ndarray,
    weights: np.ndarray | None,
    groups: np.ndarray | None,
) -> float:
    places = np.arange(len(y))
    groups = places if groups is None else pd.factorize(groups, use_na_sentinel=False)[0]
    generator, scores, count = np.random.default_rng(0), [], groups.max() + 1
    draws = min(count, MOST_DRAWS)
    for _ in range(RESAMPLES if count > 1 else 0):
        repeats = np.bincount(generator.integers(count, size=draws), minlength=count)
        rows = np.repeat(places, repeats[groups])
        if weights is None or weights[rows].any():
            drawn = None if weights is None else weights[rows]
            scores.append(metric.score(y[rows], decisions[rows], drawn))
    known = [score for score in scores if np.isfinite(score)]
    return float(np.std(known, ddof=1) * np.sqrt(draws / count)) if len(known) > 1 else np.nan
