"""The unit of contribution: some raw columns, and what to do with them."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, TransformerMixin

from crowdlearn.errors import InputError, unknown
from crowdlearn.features.chain import Chain, Fault, Values, as_list
from crowdlearn.features.past import LookBack


class BrokenFeature(InputError):
    """An accepted feature fails, which is no fault of the one being judged."""


class Feature(TransformerMixin, BaseEstimator):
    """Turn raw columns into one or more columns of numbers.

    Parameters
    ----------
    input : str or list of str
        One column, which a function receives as a Series, or several, as a DataFrame.
    transformer : function, transformer or list of them, optional
        The steps, in order. Without any, the input is used as it is.
    name, description, author, source : str, optional
        What it is called, what it means, who wrote it and where the idea came from.
        In a project, the path `features/<author>/<name>.py` sets the author and the name.

    Examples
    --------
    >>> rows = pd.DataFrame({"area": [60.0, 90.0], "rooms": [2.0, 4.0]})
    >>> Feature(["area", "rooms"], lambda df: df.area / df.rooms, "room_size").fit_transform(rows)
       room_size
    0       30.0
    1       22.5
    """

    def __init__(
        self,
        input: str | list[str],
        transformer: Any = None,
        name: str = "",
        description: str = "",
        author: str = "",
        source: str = "",
    ) -> None:
        self.input = input
        self.transformer = transformer
        self.name = name
        self.description = description
        self.author = author
        self.source = source

    @property
    def label(self) -> str:
        return f"{self.author}/{self.name}" if self.author else self.name

    @property
    def columns(self) -> list[str]:
        """Every raw column that it reads."""
        return list(dict.fromkeys([*as_list(self.input), *Chain(self.transformer).reads]))

    @property
    def look_back(self) -> LookBack | None:
        """The first step, if that is a lag or a rolling window."""
        steps = as_list(self.transformer)
        return steps[0] if steps and isinstance(steps[0], LookBack) else None

    def select(self, X: pd.DataFrame) -> tuple[Values, pd.DataFrame]:
        """The input of the first step, and the rows that steps may consult."""
        columns = self.columns
        for column in columns:
            if column not in X:
                raise Fault(str(unknown("column", str(column), X.columns)))
        rows = (X if list(X) == columns else X[columns]).reset_index(drop=True)
        return rows[self.input if isinstance(self.input, str) else as_list(self.input)], rows

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> pd.DataFrame:
        values, rows = self.select(X)
        self.chain_ = Chain(self.transformer)
        y = None if y is None else np.asarray(y)
        with config_context(transform_output="default"):  # As in CI, whatever a notebook has set.
            output = pd.DataFrame(self.chain_.fit_transform(values, y, rows))
        self.outputs_ = list(output.columns)
        return self._as_numbers(output, X.index)

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        with config_context(transform_output="default"):
            output = pd.DataFrame(self.chain_.transform(*self.select(X)))
        if list(output.columns) != self.outputs_:
            raise Fault(
                "Its output columns depend on which rows come together. Use a transformer that "
                "fixes them when it is fitted, such as OneHotEncoder(handle_unknown='ignore')."
            )
        return self._as_numbers(output, X.index)

    def remember(self, X: pd.DataFrame) -> Self:
        """Add rows to the history of a fitted feature that looks back."""
        if self.look_back is not None:
            self.chain_.steps_[0].remember(*self.select(X))
        return self

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        name = self.name or "_".join(as_list(self.input))
        parts = self.outputs_
        if len(set(parts)) < len(parts):
            parts = list(range(len(parts)))
        names = [f"{name}:{part}" for part in parts] if len(parts) > 1 else [name]
        return np.array(names, dtype=object)

    def _as_numbers(self, output: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
        if not output.shape[1]:
            raise Fault("It gives no columns. Return at least one.")
        if any(dtype.kind in "mM" for dtype in output.dtypes):
            raise Fault("It gives dates, not numbers. Take a part, such as .dt.month or .dt.days.")
        try:
            numbers = output.astype(float).to_numpy()
        except (TypeError, ValueError):
            raise Fault(
                "It gives text or other objects, not only numbers. "
                "End it with OneHotEncoder(handle_unknown='ignore') or TargetEncoder()."
            ) from None
        return pd.DataFrame(numbers, index, self.get_feature_names_out())


def finite(values: pd.DataFrame, where: str = "") -> np.ndarray:
    """The values as an array, which must hold neither gaps nor infinities."""
    numbers: np.ndarray = values.to_numpy()
    if np.isinf(numbers).any():
        raise Fault(
            f"It gives infinite values{where}. Look for a division by zero or the log of zero: "
            "divide by x.where(x != 0), or use np.log1p."
        )
    if np.isnan(numbers).any():
        raise Fault(
            f"It gives missing values{where}. Make the transformer a list that ends with "
            "SimpleImputer(), from sklearn.impute."
        )
    return numbers


@contextmanager
def faults(where: str = "") -> Iterator[None]:
    """Turn whatever a contributor's code raises into a `Fault`."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Fault:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.startswith("features/")]
        line = f" at line {own[-1].lineno}" if own else ""
        said = str(error).partition("\n")[0].rstrip(".")
        advice = next((_ADVICE[sign] for sign in _ADVICE if sign in said), _ADVICE_OTHERWISE)
        reason = f"It raises {type(error).__name__}{line}{where}. {advice}"
        raise Fault(reason, f"The error reads: {said}." if said else "") from error


@contextmanager
def relied_on(label: str) -> Iterator[None]:
    """Stop all work if a feature that was accepted fails, rather than go on without it."""
    try:
        with faults():
            yield
    except Fault as fault:
        raise BrokenFeature(
            f"The accepted feature {label} is broken. {fault} "
            f"Revise it, or remove it with `crowdlearn project prune {label} --apply`."
        ) from fault


_ADVICE = {
    "unknown categories": "Give the encoder handle_unknown='ignore'.",
    "infinity": "Look for a division by zero or the log of zero.",
    "NaN": "Fill the gaps before that step, with SimpleImputer() or .fillna(...).",
    "No module named": "Ask a maintainer to add the library to pyproject.toml.",
}
_ADVICE_OTHERWISE = "To see the traceback, call feature.fit_transform(project.rows, project.y)."
