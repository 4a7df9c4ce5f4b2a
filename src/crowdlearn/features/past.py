"""Lags and rolling windows. They read stored history, never the rows that come with a row."""

from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.features.chain import Fault, Names, RowStep, Values, as_list
from crowdlearn.features.transformers import COUNTS, group_keys, seconds


class LookBack(RowStep):
    """A statistic of the `window` steps that end `lag` steps before a row.

    A step is the usual time between the rows of a series, and times are rounded to the nearest
    step, so a missing week does not shift the others. A row that lies further ahead than the
    history reaches gets the latest window there is.
    """

    lag: int
    window: int
    statistic: str
    order_by: str
    by: Names
    step: str | float | None

    @property
    def reads(self) -> list[str]:
        return [self.order_by, *as_list(self.by)]

    def fit_transform(self, values: Values, y: Any, rows: pd.DataFrame) -> Values:
        if self.lag < 1 or self.window < 1:
            raise Fault(f"{self!r} does not look into the past. Use a lag and window of 1 or more.")
        self.history_ = self._indexed(values, rows)
        self.step_ = self._step()
        return self.transform(values, rows)

    def remember(self, values: Values, rows: pd.DataFrame) -> None:
        """Add rows to the history. They replace what was stored for their series and time."""
        new = self._indexed(values, rows).dropna(how="all")
        kept = self.history_[~self.history_.index.isin(new.index)]
        self.history_ = pd.concat([kept, new]).sort_index(kind="stable")

    def transform(self, values: Values, rows: pd.DataFrame) -> Values:
        bounds, window_of_row = np.unique(self._bounds(rows), axis=0, return_inverse=True)
        sizes = bounds[:, 1] - bounds[:, 0]
        windows = np.repeat(np.arange(len(bounds)), sizes)
        members = np.arange(sizes.sum()) + np.repeat(bounds[:, 1] - sizes.cumsum(), sizes)
        summary = self.history_.iloc[members].groupby(windows).agg(self.statistic)
        empty = 0 if self.statistic in COUNTS else np.nan
        output = summary.reindex(window_of_row, fill_value=empty).set_axis(values.index)
        return output.iloc[:, 0] if values.ndim == 1 else output

    def beyond_history(self, rows: pd.DataFrame) -> np.ndarray:
        """Which rows would need a later history than the stored one."""
        return self._window_ends(rows) > self._history_end() + self.step_ / 2

    def least_lag(self, horizon: int, rows: pd.DataFrame) -> int:
        """The shortest lag that reads nothing newer than `horizon` of the table's own steps."""
        if self.step is None or horizon < 2:
            return horizon
        own_step = _usual(pd.Series(np.unique(self._times(rows))).diff())
        return int((horizon - 1) * own_step / self._step() + 0.5) + 1

    def _bounds(self, rows: pd.DataFrame) -> np.ndarray:
        """Where in the history each row's window starts and stops."""
        ends = np.minimum(self._window_ends(rows), self._history_end())
        edges = np.column_stack([ends - self.window * self.step_, ends])
        times = self.history_.index.get_level_values("time").to_numpy()
        series = self.history_.groupby(level="key").indices
        bounds = np.zeros(edges.shape, dtype=int)
        for key, at in rows.groupby(group_keys(rows, self.by)).indices.items():
            if key in series:
                bounds[at] = series[key][0] + times[series[key]].searchsorted(edges[at])
        return bounds

    def _indexed(self, values: Values, rows: pd.DataFrame) -> pd.DataFrame:
        times = self._times(rows)
        index = pd.MultiIndex.from_arrays([group_keys(rows, self.by), times], names=["key", "time"])
        history = pd.DataFrame(values).astype(float).set_axis(index)
        return history[~np.isnan(times)].sort_index(kind="stable")

    def _times(self, rows: pd.DataFrame) -> np.ndarray:
        times = rows[self.order_by]
        return (seconds(times) if times.dtype.kind == "M" else times).to_numpy(float)

    def _window_ends(self, rows: pd.DataFrame) -> np.ndarray:
        return self._times(rows) - (self.lag - 0.5) * self.step_

    def _history_end(self) -> float:
        return self.history_.index.get_level_values("time").max() + self.step_ / 2

    def _step(self) -> float:
        if self.step is not None:
            is_duration = isinstance(self.step, str)
            return pd.Timedelta(self.step).total_seconds() if is_duration else float(self.step)
        gaps = self.history_.index.to_frame(index=False).groupby("key")["time"].diff()
        if not (gaps > 0).any():
            raise Fault(
                f"No series has two values of {self.order_by!r}. Check `by` and `order_by`."
            )
        return _usual(gaps)


def _usual(gaps: pd.Series) -> float:
    """The mean of the ordinary gaps makes a month 30.4 days, so long lags do not drift."""
    middle = gaps[gaps > 0].quantile(0.5, interpolation="lower")
    return gaps[gaps.between(middle / 1.5, middle * 1.5)].mean()


class Lag(LookBack):
    """The input's value `lag` steps earlier in the same series, which `by` names.

    `step` is a duration such as "7D", or a number; by default it is found from the rows.
    """

    window = 1
    statistic = "mean"

    def __init__(
        self, lag: int, *, order_by: str, by: Names = None, step: str | float | None = None
    ) -> None:
        self.lag = lag
        self.order_by = order_by
        self.by = by
        self.step = step


class Rolling(LookBack):
    """A statistic ("mean", "sum", "max", "std", "count" and so on) of the last `window` steps.

    The window ends `lag` steps before the row. The other parameters are those of `Lag`.
    """

    def __init__(
        self,
        window: int,
        statistic: str = "mean",
        *,
        order_by: str,
        by: Names = None,
        lag: int = 1,
        step: str | float | None = None,
    ) -> None:
        self.window = window
        self.statistic = statistic
        self.order_by = order_by
        self.by = by
        self.lag = lag
        self.step = step
