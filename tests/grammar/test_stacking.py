import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from xgboost import XGBClassifier

from crowdlearn.program.helpers.stacking import Stacked
from crowdlearn.program.printer import build
from crowdlearn.program.settling import settle
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import split_last
from crowdlearn.search.grammar import load_grammar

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


def features_in(context_for, grammar_file, step, level, values):
    """What a step of a grammar makes of four copies of each row, and the copies' classes."""
    shape = Shape(1200, "binary", numbers=("a", "b"), steered=True)
    grammar = load_grammar(
        context_for(shape, grammar=grammar_file(f"START = sequence({step}, SVC())"))
    )
    switch = "weighted" if level == "weight" else "steered"
    program = settle(grammar.program(next(iter(grammar))), shape, 0, frozenset([switch]))
    index = pd.MultiIndex.from_arrays([values], names=[level])
    table, y = pd.DataFrame(np.tile(X, (4, 1)), index, ["a", "b"]), np.tile(NOISE, 4)
    return build(split_last(program)[0], shape.constants).fit_transform(table, y), y


@pytest.mark.parametrize("level", ["group", "order"])
@pytest.mark.parametrize(
    "step",
    [
        "{}",
        "StandardScaler(), parallel(passthrough, sequence(PCA(), {}))",
        "parallel(passthrough, {0}), {0}",
    ],
)
def test_stacking_in_a_grammar_keeps_groups_together(context_for, grammar_file, step, level):
    step = step.format("KNeighborsClassifier(n_neighbors=1)")
    features, y = features_in(context_for, grammar_file, step, level, np.tile(np.arange(300), 4))
    assert np.mean(features[:, -1] == y) < 0.6


def test_stacking_in_a_grammar_heeds_weights_where_the_learner_can(context_for, grammar_file):
    step = "PCA(), parallel(KNeighborsClassifier(), LogisticRegression())"
    features, _ = features_in(context_for, grammar_file, step, "weight", 1 + 9 * np.tile(NOISE, 4))
    assert features[:, 1].mean() < 0.6 < 0.85 < features[:, 3].mean()
