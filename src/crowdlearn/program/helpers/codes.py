"""Categories as numbers."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin


class Codes(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Each category's place in the alphabet, or -1: a far quicker OrdinalEncoder."""

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        columns = (sorted(X[name].unique()) for name in X)
        self.codes_ = [{cell: i for i, cell in enumerate(cells)} for cells in columns]
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        columns = []
        for name, codes in zip(X, self.codes_, strict=True):
            places, cells = X[name].array.factorize(use_na_sentinel=False)
            found = [codes.get(cell, -1) for cell in cells.to_numpy()]
            columns.append(np.array(found, dtype=float)[places])
        return np.column_stack(columns)
