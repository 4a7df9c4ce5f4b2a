import numpy as np
import pandas as pd
import pytest

from crowdlearn.program.helpers.blend import sample_rows
from crowdlearn.program.helpers.target_means import TargetMeans
from crowdlearn.program.inlining import excerpt
from crowdlearn.program.settling import settle
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import call


def towns(**levels):
    table = pd.DataFrame({"town": np.resize(list("abcde"), 200)})
    return table.set_index(pd.MultiIndex.from_frame(pd.DataFrame(levels))) if levels else table


def moved_rows(encoder, X, row):
    """The training rows whose encoding depends on the target of `row`."""
    y = np.random.default_rng(0).normal(size=len(X))
    changed = y.copy()
    changed[[row, 1]] += [5, -5]  # Row 1 is in another town, and keeps the overall mean.
    differs = ~np.isclose(encoder.fit_transform(X, y), encoder.fit_transform(X, changed))
    return set(np.flatnonzero(differs.any(axis=1) & (X["town"] == X["town"].iloc[row])))


def test_no_row_is_encoded_with_its_own_target():
    moved = moved_rows(TargetMeans(), towns(), 100)
    assert moved and 100 not in moved


def test_no_row_is_encoded_with_a_target_of_its_group():
    moved = moved_rows(TargetMeans(steered=True), towns(group=np.arange(200) // 20), 100)
    assert moved and not moved & set(range(100, 120))


def test_no_row_is_encoded_with_a_target_of_its_own_time_or_later():
    moved = moved_rows(TargetMeans(steered=True), towns(order=np.arange(200.0) // 20), 100)
    assert min(moved) == 120


def test_a_row_of_weight_zero_is_in_no_encoding():
    weights = np.ones(200)
    weights[100] = 0
    assert not moved_rows(TargetMeans(weighted=True), towns(weight=weights), 100)


def test_crosses_see_what_single_columns_do_not():
    X = pd.DataFrame(np.random.default_rng(0).choice(["x", "y"], (400, 2)), columns=["a", "b"])
    y = (X["a"] == X["b"]).to_numpy().astype(int)
    means = TargetMeans(crosses=2).fit(X, y).transform(X)[:, ::2]
    assert [abs(np.corrcoef(column, y)[0, 1]) > 0.9 for column in means.T] == [False, False, True]


def test_a_sample_keeps_a_class_of_one_row():
    y = np.zeros(1000, dtype=int)
    y[777] = 1
    assert 777 in sample_rows(y, 10)


@pytest.mark.parametrize("options", [set(), {"steered"}])
def test_only_the_options_in_use_are_printed(options):
    printed = excerpt(TargetMeans.__module__, frozenset({"TargetMeans"}), frozenset(options))
    assert ("steered" in printed.definitions[0]) == bool(options)
    assert "combinations" not in "".join(printed.imports)


def test_settling_seeds_and_drops_defaults_but_tells_1_from_1_point_0():
    shape, path = Shape(100, "regression"), "sklearn.ensemble.ExtraTreesRegressor"
    assert settle(call(path, max_features=1.0), shape, 7, frozenset()) == call(path, random_state=7)
    assert settle(call(path, max_features=1), shape, 7, frozenset()).get("max_features") == 1
