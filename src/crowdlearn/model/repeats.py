"""Spare a fitted pipeline from reading the same text again and again."""

from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline


def sparing_repeats(step: Any) -> Any:
    """A shallow copy that gives the same outputs, and transforms each distinct text once."""
    if isinstance(step, Pipeline):
        return _with(step, steps=[(name, sparing_repeats(part)) for name, part in step.steps])
    if isinstance(step, FeatureUnion):
        branches = [(name, sparing_repeats(part)) for name, part in step.transformer_list]
        return _with(step, transformer_list=branches)
    if isinstance(step, ColumnTransformer):
        routes = [
            (name, _OncePerCell(part) if _is_text_route(part, columns) else part, columns)
            for name, part, columns in step.transformers_
        ]
        return _with(step, transformers_=routes)
    if isinstance(views := getattr(step, "features_", None), dict):  # The printed blend.
        return _with(step, features_={name: sparing_repeats(view) for name, view in views.items()})
    return step


@dataclass
class _OncePerCell:
    step: Any

    def transform(self, cells: pd.Series) -> Any:
        places, distinct = cells.factorize(use_na_sentinel=False)
        output = self.step.transform(pd.Series(distinct, name=cells.name))
        if isinstance(output, pd.DataFrame):  # From an edited program, which may rely on it.
            return output.iloc[places].set_axis(cells.index)
        return (output.tocsr() if issparse(output) else np.asarray(output))[places]


def _is_text_route(step: Any, columns: Any) -> bool:
    return isinstance(columns, str) and hasattr(step, "transform")


def _with(step: Any, **attributes: Any) -> Any:
    vars(changed := copy(step)).update(attributes)
    return changed
