import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from xgboost import XGBClassifier

from crowdlearn.program.helpers.stacking import Stacked

X = np.random.default_rng(0).normal(size=(300, 2))
NOISE = np.random.default_rng(1).integers(2, size=300)


def test_training_rows_are_predicted_out_of_fold():
    stacked = Stacked(KNeighborsClassifier(1))
    features = stacked.fit_transform(X, NOISE)
    assert np.mean(features[:, 1] == NOISE) < 0.6
    assert np.array_equal(stacked.transform(X)[:, 1], NOISE)
    assert np.array_equal(features, stacked.fit_transform(X, NOISE))


def test_each_target_gets_its_columns():
    features = Stacked(KNeighborsRegressor()).fit_transform(X, X)
    assert np.mean(np.abs(features - X)) < 0.2
    labels = (X > 0).astype(int)
    assert Stacked(LogisticRegression()).fit_transform(X, labels).shape == (300, 4)


@pytest.mark.parametrize("model", [LogisticRegression(), XGBClassifier(n_estimators=2, n_jobs=1)])
@pytest.mark.parametrize("others", [np.ones(299, dtype=int), NOISE[1:] + 1])
def test_a_class_may_have_one_row(model, others):
    y = np.r_[0, others]
    assert Stacked(model).fit_transform(X, y).shape == (300, y.max() + 1)


@pytest.mark.parametrize("level", ["group", "order"])
def test_rows_of_one_group_or_time_are_held_out_together(level):
    index = pd.MultiIndex.from_arrays([np.tile(np.arange(300), 4)], names=[level])
    copies, y = pd.DataFrame(np.tile(X, (4, 1)), index), np.tile(NOISE, 4)

    def accuracy(**options):
        return np.mean(
            Stacked(KNeighborsClassifier(1), **options).fit_transform(copies, y)[:, 1] == y
        )

    assert accuracy(steered=True) < 0.6 < 0.9 < accuracy()
