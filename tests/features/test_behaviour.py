import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.preprocessing import OneHotEncoder, StandardScaler, TargetEncoder

from crowdlearn import Feature
from crowdlearn.features import ByGroup, GroupStatistic, Lag, NearResiduals, OutOfFold, Rolling

FILL = SimpleImputer()


class MeanTarget(BaseEstimator):
    def fit(self, X, y):
        self.means_ = pd.Series(y).groupby(X.iloc[:, 0].to_numpy()).mean()
        return self

    def transform(self, X):
        return X.iloc[:, 0].map(self.means_).fillna(0)


class Echo(MeanTarget):
    def fit_transform(self, X, y):
        return self.fit(X, y).transform(X) + y


def scribble(frame):
    frame["width"] = frame["width"].fillna(0)
    return frame


@pytest.fixture(scope="module")
def project(pristine):
    return pristine.project


@pytest.mark.parametrize(
    ("input", "steps", "reason"),
    [
        ("widht", FILL, "Did you mean 'width'"),
        ("age", None, "missing values. Make the transformer a list"),
        ("width", np.log, "missing values when 'width' has a gap"),
        ("width", lambda width: 1 / (width * 0), "infinite"),
        ("town", None, "not only numbers"),
        ("built", None, "dates, not numbers"),
        ("town", OneHotEncoder(), "when 'town' has a gap.*handle_unknown"),
        ("town", pd.get_dummies, "output columns depend"),
        ("age", lambda age: age.dropna(), "one value, or one row"),
        ("width", SimpleImputer, r"Write SimpleImputer\(\)"),
        ("width", Ridge(), "OutOfFold"),
        ("width", lambda width: exit(), "raises SystemExit"),
        ("width", lambda width: np.random.default_rng().random(len(width)), "not deterministic"),
        (["width"], scribble, "changes its input"),
        ("width", [FILL, lambda width: width - width.mean()], "other rows in its batch"),
        ("width", [FILL, lambda width: width.clip(upper=width.quantile(0.99))], "its batch"),
        ("width", lambda width: width.shift().fillna(0), "its batch"),
        ("width", lambda width: width.fillna(width.median()), "its batch|missing"),
        ("price", FILL, "reads the target"),
        ("width", [GroupStatistic("price"), FILL], "reads the target"),
        ("town", MeanTarget(), "target leaks"),
        ("town", Echo(), "target leaks"),
        ("width", [Lag(1, order_by="built"), FILL], "future would leak"),
        ("width", ByGroup("town", Lag(1, order_by="built")), "must be the first step"),
    ],
)
def test_a_fault_is_named_and_costs_no_bid(project, input, steps, reason):
    verdict = project.check(Feature(input, steps))
    assert not verdict and verdict.bid is None
    assert re.search(reason, verdict.reason), verdict.reason


def test_a_lookup_of_the_target_is_a_leak(project):
    prices = project.rows.groupby(["width", "depth"])["price"].mean()
    steps = [lambda df: prices.reindex(pd.MultiIndex.from_frame(df)).to_numpy(), FILL]
    assert "reproduces it exactly" in project.check(Feature(["width", "depth"], steps)).reason


@pytest.mark.parametrize(
    ("input", "steps"),
    [
        ("depth", [FILL, StandardScaler()]),
        ("town", TargetEncoder()),
        ("town", OutOfFold(MeanTarget())),
        (["width", "depth"], [FILL, OutOfFold(Ridge())]),
        (["width", "age", "town"], NearResiduals(["depth", "built"])),
    ],
)
def test_sound_and_useful_features_pass(project, input, steps):
    verdict = project.check(Feature(input, steps))
    assert verdict, verdict.reason


def test_columns_arrive_typed_and_some_rows_are_withheld(project):
    assert [dtype.kind for dtype in project.rows.dtypes] == list("fffOMf")
    assert len(project.rows) == 480


def test_looking_back_must_respect_the_horizon(blank, weeks):
    options = ["--target", "cases", "--group", "city", "--order-by", "week", "--horizon", 2]
    project = blank.init(weeks, *options).project
    early, fair = (
        project.check(Feature("cases", [Rolling(2, order_by="week", by="city", lag=lag), FILL]))
        for lag in (1, 2)
    )
    assert "Use lag=2 or more" in early.reason
    assert fair, fair.reason
    in_days = Rolling(7, order_by="week", by="city", lag=7, step="1D")  # That is last week.
    assert "Use lag=8 or more" in project.check(Feature("cases", [in_days, FILL])).reason
    assert project.rows["week"].max() < pd.Timestamp(weeks["week"].iloc[-99])


def test_a_class_can_be_lagged(blank, weeks):
    table = weeks.assign(cases=np.where(weeks["cases"] > 100, "many", "few"))
    project = blank.init(table, "--target", "cases", "--order-by", "week").project
    verdict = project.check(Feature("cases", [Lag(1, order_by="week", by="city"), FILL]))
    assert verdict, verdict.reason
