"""Checks of how a feature behaves. Each raises a `Fault` that says what to try."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from crowdlearn.features.chain import Chain, Fault, as_list
from crowdlearn.features.config import Config
from crowdlearn.features.feature import Feature, faults, finite
from crowdlearn.features.past import LookBack
from crowdlearn.features.sample import Sample

MOST_ROWS = 2000
PROBED_COLUMNS = 10
NEW_CATEGORY = "never seen before"


def examine(feature: Feature, sample: Sample, config: Config) -> None:
    """Fit the feature to some rows, and try it on others."""
    with faults():
        check_columns(feature, config)
        check_looking_back(feature, config, sample.rows)
        fold = sample.folds[-1]
        train, unseen = (sample.take(at[-MOST_ROWS:]) for at in (fold.train, fold.valid))
        fitted = clone(feature)
        finite(fitted.fit_transform(train.rows, train.y))
        probes = check_new_rows(fitted.remember(sample.rows), unseen.rows)
        check_input_is_kept(feature, train, probes)
        check_repeatable(feature, train, probes)
        check_batches(fitted, probes)
        check_own_target(feature, train)
        check_target_copy(fitted, unseen)


def check_columns(feature: Feature, config: Config) -> None:
    for column in feature.columns:
        if column in config.barred:
            raise Fault(f"It reads {column!r}, which is {config.barred[column]}. Do without it.")
    reads_target = config.target in as_list(feature.input) and feature.look_back is None
    if reads_target or config.target in Chain(feature.transformer).reads:
        raise Fault(
            f"It reads the target {config.target!r}, which leaks: new rows will not have it. Use "
            "TargetEncoder() or OutOfFold(...), or begin with a Lag or Rolling of the target."
        )


def check_looking_back(feature: Feature, config: Config, rows: pd.DataFrame) -> None:
    first = feature.look_back
    if any(
        isinstance(step, LookBack) and step is not first for step in _steps(feature.transformer)
    ):
        raise Fault("Lag and Rolling read raw history, so they must be the first step. Move it.")
    if first is None:
        return
    if first.order_by != config.order_by:
        raise Fault(
            f"It looks back along {first.order_by!r}, but the project is not validated in that "
            "order, so the future would leak. Use the `order_by` of crowdlearn.toml."
        )
    if first.lag < (least := first.least_lag(config.horizon, rows)):
        raise Fault(
            f"Its lag is {first.lag}, but rows are predicted {config.horizon} steps ahead, when "
            f"that is not yet known. Use lag={least} or more."
        )


def _steps(transformer: object) -> list[object]:
    """Every step, including those inside others."""
    steps = as_list(transformer)
    inner = [getattr(step, slot, None) for step in steps for slot in ("transformer", "then")]
    return steps + [step for nested in inner if nested is not None for step in _steps(nested)]


def check_input_is_kept(feature: Feature, train: Sample, probes: pd.DataFrame) -> None:
    (known, known_rows), (new, new_rows) = feature.select(train.rows), feature.select(probes)
    copies = known.copy(), new.copy()
    Chain(feature.transformer).fit(known, train.y, known_rows).transform(new, new_rows)
    if not (known.equals(copies[0]) and new.equals(copies[1])):
        raise Fault("It changes its input. Return new values; drop `inplace=True` and assignments.")


def check_new_rows(fitted: Feature, unseen: pd.DataFrame) -> pd.DataFrame:
    """Try unseen rows, gaps and new categories, and return all the rows that were tried."""
    rows = fitted.select(unseen)[1]
    rows = rows.astype(dict.fromkeys(rows.select_dtypes(int), float))  # Class codes get gaps too.
    first = rows.iloc[:1]
    gap = first.mask(np.ones(first.shape, dtype=bool)).astype(rows.dtypes)
    probes = {" on rows that it was not fitted to": rows}
    for name in rows.columns[:PROBED_COLUMNS]:
        probes[f" when {name!r} has a gap"] = first.assign(**{name: gap[name]})
        if rows[name].dtype == "str":
            probes[f" when {name!r} has a new value"] = first.assign(**{name: NEW_CATEGORY})
    probes[" when all its columns have gaps"] = gap
    for where, probe in probes.items():
        with faults(where):
            # Among ordinary rows, so that a fault of the batch is not blamed on the gap.
            batch = rows if probe is rows else pd.concat([rows.iloc[:50], probe])
            finite(fitted.transform(batch), where)
    return pd.concat(probes.values(), ignore_index=True)


def check_repeatable(feature: Feature, train: Sample, probes: pd.DataFrame) -> None:
    first, second = (
        pd.concat([fitted.fit_transform(train.rows, train.y), fitted.transform(probes)])
        for fitted in (clone(feature), clone(feature))
    )
    if not _same(first, second):
        raise Fault("It is not deterministic: two runs differ. Fix its seed, or drop the chance.")


def check_batches(fitted: Feature, probes: pd.DataFrame) -> None:
    together = fitted.transform(probes)
    everyone = np.arange(len(probes))
    extremes = [together.iloc[:, 0].argmin(), together.iloc[:, 0].argmax()]
    alone = [[place] for place in {0, *extremes, *everyone[-5:]}]
    for batch in [everyone[::-1], everyone[::2], *alone]:
        with faults(" on a few rows alone"):
            apart = fitted.transform(probes.iloc[batch])
        if not _same(apart, together.iloc[batch]):
            raise Fault(
                "A row's value depends on the other rows in its batch, as with .mean(), .rank() "
                "or .shift(). Learn such things with a transformer: StandardScaler, "
                "SimpleImputer, GroupStatistic or Lag."
            )


def check_own_target(feature: Feature, train: Sample) -> None:
    """A training row's value must not come from a fit that saw that row's target."""
    shuffled = np.random.default_rng(0).permutation(train.y)
    misled = clone(feature)
    values = misled.fit_transform(train.rows, shuffled)
    again = misled.transform(train.rows)
    if _same(again, clone(feature).fit(train.rows, train.y).transform(train.rows)):
        return
    # A shuffled target is noise, so only a leak can follow it by six standard errors.
    echo = values.corrwith(pd.Series(shuffled)).abs().max() * np.sqrt(len(values))
    if _same(values, again) or echo > 6:
        raise Fault(
            "The target leaks: each training row's value is learned from that row's own target. "
            "Use TargetEncoder(), or wrap the step in OutOfFold(...)."
        )


def check_target_copy(fitted: Feature, unseen: Sample) -> None:
    ranks = fitted.transform(unseen.rows).rank()
    if len(ranks) >= 50 and ranks.corrwith(pd.Series(unseen.y).rank()).abs().max() > 0.9999:
        raise Fault(
            "The target leaks: the feature reproduces it exactly on unseen rows. "
            "Leave out the columns that are only known once the target is."
        )


def _same(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    return first.shape == second.shape and np.allclose(first, second, rtol=1e-6, equal_nan=True)
