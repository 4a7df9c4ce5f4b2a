import doctest

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from crowdlearn import Feature, InputError
from crowdlearn.features import (
    ByGroup,
    GroupStatistic,
    Lag,
    NearResiduals,
    OutOfFold,
    Rolling,
    When,
    feature,
)

ROWS = pd.DataFrame(
    {"size": [1.0, 3.0, np.nan, 10.0, 30.0, np.nan], "town": list("aaabbb")},
    index=[9, 8, 7, 7, 5, 4],
)
NEW = pd.DataFrame({"size": [np.nan, np.nan], "town": ["b", "elsewhere"]})


def column(frame):
    return frame.iloc[:, 0].tolist()


def test_the_docstring_example_runs():
    results = doctest.testmod(feature)
    assert results.attempted and not results.failed


def test_functions_and_transformers_mix_and_the_index_is_kept():
    steps = [SimpleImputer(strategy="constant", fill_value=0), lambda size: size.gt(2)]
    values = Feature("size", steps, name="big").fit_transform(ROWS)
    assert values.to_dict("list") == {"big": [0, 1, 0, 1, 1, 0]}
    assert values.index.equals(ROWS.index)


def test_several_outputs_are_named_after_the_feature():
    values = Feature("town", OneHotEncoder(), name="where").fit_transform(ROWS)
    assert list(values) == ["where:town_a", "where:town_b"]


def test_a_notebook_that_asks_for_frames_changes_no_feature():
    feature = Feature("town", OneHotEncoder())
    with config_context(transform_output="pandas"):
        values = feature.fit(ROWS).transform(ROWS)
    assert values.equals(feature.fit_transform(ROWS))


def test_a_result_in_another_order_goes_back_to_its_rows():
    values = Feature("size", lambda size: size.fillna(0).sort_values()).fit_transform(ROWS)
    assert column(values) == [1, 3, 0, 10, 30, 0]


def test_wide_text_must_be_narrowed():
    rows = pd.DataFrame({"note": [f"word{n} common" for n in range(1500)] + [None]})
    assert Feature("note", [CountVectorizer(), TruncatedSVD(3)]).fit_transform(rows).shape[1] == 3
    with pytest.raises(InputError, match="limit is 1000"):
        Feature("note", CountVectorizer()).fit(rows)


def test_whole_amounts_are_not_taken_for_classes():
    encoded = Feature("town", TargetEncoder(cv=2)).fit_transform(ROWS, np.arange(6.0))
    assert encoded.shape == (6, 1)


def test_by_group_fits_each_group_and_falls_back_on_all_rows():
    filled = Feature("size", ByGroup("town", SimpleImputer(), min_rows=2))
    assert column(filled.fit_transform(ROWS)) == [1, 3, 2, 10, 30, 20]
    assert column(filled.transform(NEW)) == [20, 11]
    assert filled.columns == ["size", "town"]


def test_group_statistics_come_from_the_training_rows():
    assert column(Feature("size", GroupStatistic("town")).fit(ROWS).transform(NEW)) == [20, 11]
    assert column(Feature("size", GroupStatistic("town", "size")).fit(ROWS).transform(NEW)) == [
        3,
        0,
    ]
    above = Feature("size", GroupStatistic("town", relative=True)).fit_transform(ROWS)
    assert column(above.dropna()) == [-1, 1, -10, 10]


def test_when_fits_only_the_chosen_rows():
    steps = [SimpleImputer(), StandardScaler(with_std=False)]
    chosen = Feature("size", When("town", lambda town: town == "b", steps, otherwise=-1))
    assert column(chosen.fit_transform(ROWS)) == [-1, -1, -1, -10, 10, 0]
    assert column(chosen.transform(NEW.tail(1))) == [-1]


def test_out_of_fold_never_shows_a_row_its_own_target():
    rows, y = pd.DataFrame({"x": np.arange(20.0)}), np.arange(20.0)
    nearest = Feature("x", OutOfFold(KNeighborsRegressor(1)))
    assert not np.any(column(nearest.fit_transform(rows, y)) == y)
    assert np.all(column(nearest.transform(rows)) == y)


def test_near_residuals_find_the_premium_of_a_place_within_its_group():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.random((600, 2)), columns=["size", "mile"]).assign(
        road=list("ab") * 300
    )
    premium = np.sin(12 * rows["mile"]) * np.where(rows["road"] == "a", 1, -1)
    y = (10 * rows["size"] + premium).to_numpy()
    near = Feature("size", NearResiduals("mile", by="road"), name="n").fit(rows[:500], y[:500])
    values = near.transform(rows[500:])
    assert values["n:near_8"].corr(premium) > 0.95
    assert np.abs(values["n:estimate"] - y[500:]).mean() < 0.4
    assert not near.transform(rows[:5].assign(road="new")).filter(like="near").any(axis=None)
    with pytest.raises(InputError, match="two classes"):
        near.fit(rows, np.arange(600) % 3)


@settings(max_examples=20)
@given(st.integers(0, 99), st.integers(1, 4), st.integers(1, 4), st.sampled_from(["mean", "max"]))
def test_windows_match_pandas_despite_shuffled_and_absent_rows(seed, lag, window, statistic):
    rng = np.random.default_rng(seed)
    months = pd.date_range("2001-01-01", periods=40, freq="MS", name="month")
    wide = pd.DataFrame(rng.normal(size=(40, 2)), months).mask(rng.random((40, 2)) < 0.1)
    expected = wide.shift(lag).rolling(window, min_periods=1).agg(statistic).stack()
    rows = wide.rename_axis(columns="shop").stack().dropna().sample(frac=1, random_state=seed)
    step = Rolling(window, statistic, order_by="month", by="shop", lag=lag)
    values = Feature("sales", step).fit_transform(rows.reset_index(name="sales"))
    np.testing.assert_allclose(column(values), expected[rows.index])


def test_a_lag_reads_history_and_never_its_batch():
    rows = pd.DataFrame({"day": np.arange(8.0), "sales": np.arange(8.0) * 10})
    lag = Feature("sales", Lag(2, order_by="day")).fit(rows[:4])
    assert column(lag.transform(rows[4:])) == [20, 30, 30, 30]
    assert column(lag.remember(rows).transform(rows[4:])) == [20, 30, 40, 50]
