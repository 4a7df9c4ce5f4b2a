import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder

from crowdlearn.program.helpers.blend import BlendMultilabel, BlendRegressor, sample_rows
from crowdlearn.program.helpers.codes import Codes
from crowdlearn.program.helpers.interactions import Interactions
from crowdlearn.program.helpers.network import NetworkClassifier, NetworkRegressor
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


@pytest.mark.parametrize("seed", range(5))
def test_codes_are_those_of_the_ordinal_encoder(seed):
    rng, words = np.random.default_rng(seed), ["", "a", "B", "é", "10", "9", "a b", "東", "z"]
    train, new = (pd.DataFrame(rng.choice(words, (8, 3)), columns=list("xyz")) for _ in "12")
    library = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1).fit(train)
    assert (library.transform(new) == -1).any()
    np.testing.assert_array_equal(Codes().fit(train).transform(new), library.transform(new))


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


def test_a_category_has_the_same_count_in_training_and_afterwards():
    X = towns(weight=np.random.default_rng(0).random(200))
    encoder = TargetMeans(weighted=True)
    counts = encoder.fit_transform(X, np.arange(200.0))[:, 1]
    np.testing.assert_array_equal(encoder.transform(X)[:, 1], counts)


@pytest.mark.parametrize(
    ("blend", "learner"),
    [(BlendMultilabel, KNeighborsClassifier), (BlendRegressor, KNeighborsRegressor)],
)
def test_a_batch_that_is_shared_among_cores_keeps_its_rows_and_targets(blend, learner):
    X = np.random.default_rng(0).normal(size=(1500, 3))
    y = (X > 0).astype(int)
    model = blend({"all": FunctionTransformer()}, [(1.0, "all", learner(1))]).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), y)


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


@pytest.mark.parametrize(
    "network", [NetworkClassifier(width=5), NetworkRegressor(width=5, depth=3)]
)
def test_the_networks_slopes_are_those_of_its_loss(network):
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=(20, 2)), rng.integers(2, size=20)]
    y = network.encode(rng.integers(3, size=20))
    weights = [array for array, *_ in network.start(X, y.shape[1], rng)]
    weights = [array + rng.normal(0, 0.1, array.shape) for array in weights]  # Off ReLU's corner.

    def loss():
        guess = network.forward(X, weights)[0]
        return -np.log(guess[y]).sum() if y.dtype == bool else ((guess - y) ** 2).sum() / 2

    guess, backward = network.forward(X, weights)
    for array, slope in zip(weights, backward(guess - y), strict=True):
        before, direction = loss(), rng.normal(size=array.shape)
        array += 1e-8 * direction
        assert (loss() - before) / 1e-8 == pytest.approx(slope.ravel() @ direction.ravel(), 1e-3)


def test_the_networks_waves_follow_a_wiggle_that_a_plain_one_misses():
    X = np.random.default_rng(0).uniform(-2, 2, (1000, 1))
    y = np.sin(12 * X[:, 0])
    waved, plain = (NetworkRegressor(pitch=p, max_iter=10).fit(X, y).score(X, y) for p in (4, 0))
    assert waved > 0.9 > 0.5 > plain


def test_the_network_follows_weights_and_takes_a_sparse_matrix():
    X, y = sparse.csr_array(np.ones((200, 2))), np.arange(200) % 2
    network = NetworkClassifier(max_iter=20).fit(X, y, sample_weight=1.0 + 8 * y)
    assert network.predict_proba(X[:1])[0, 1] == pytest.approx(0.9, abs=0.03)


@pytest.mark.parametrize("has_classes", [False, True])
def test_interactions_find_a_ratio_among_noise_and_gaps(has_classes):
    rng = np.random.default_rng(0)
    X = rng.lognormal(size=(2000, 8))
    y = np.sin(3 * np.log(X[:, 2] / X[:, 5])) + 0.3 * np.log(X[:, 2] * X[:, 5])
    X[rng.random(X.shape) < 0.02] = np.nan
    pairs = Interactions().fit(X, (y > 0).astype(int) if has_classes else y).pairs_
    assert pairs[0] in [(2, "/", 5), (5, "/", 2)]


def test_a_group_statistic_comes_from_the_training_rows_alone():
    rng = np.random.default_rng(0)
    shop = rng.integers(10, size=1000)
    X = np.c_[10 * shop + rng.normal(size=1000), shop]
    step = Interactions().fit(X, X[:, 0] - 10 * shop)
    new = step.transform([[32.0, 3], [90.0, 3], [5.0, 77]])[
        :, 2 + step.pairs_.index((0, "within", 1))
    ]
    np.testing.assert_allclose(new, [2, 60, np.nan], atol=0.3)


@pytest.mark.parametrize("rows", [2, 7, 40])
def test_interactions_bear_tiny_and_constant_tables(rows):
    X = np.c_[np.arange(rows), np.ones(rows), np.full(rows, np.nan), np.arange(rows) % 7]
    np.testing.assert_equal(Interactions().fit_transform(X, np.zeros(rows))[:, :4], X)
