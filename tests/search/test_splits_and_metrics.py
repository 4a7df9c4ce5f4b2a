import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from crowdlearn.errors import InputError
from crowdlearn.table.metrics import METRICS, scorer_metric
from crowdlearn.table.splits import copies, make_folds

RNG = np.random.default_rng(0)


@given(st.integers(0, 1000), st.integers(30, 200), st.integers(2, 6))
def test_folds_keep_groups_apart_and_every_class_in_training(seed, rows, classes):
    rng = np.random.default_rng(seed)
    y = np.append(np.arange(rows - 1) % (classes - 1), classes - 1)  # The last has one row.
    groups = rng.integers(rows // 3, size=rows)
    folds = make_folds(y, groups, seed=seed)
    validated = np.concatenate([fold.valid for fold in folds])
    assert len(set(validated)) == len(validated) > 0.7 * rows
    for fold in folds:
        assert not set(groups[fold.train]) & set(groups[fold.valid])
        assert set(y[fold.train]) == set(y)


@pytest.mark.parametrize("horizon", [0, 3])
def test_ordered_folds_train_on_the_past_alone(horizon):
    order = RNG.integers(50, size=600).astype(float)
    folds = make_folds(RNG.normal(size=600), order=order, horizon=horizon)
    assert order[folds[0].valid].max() == order.max()
    assert all(order[f.train].max() + horizon + 1 == order[f.valid].min() for f in folds)


def test_too_few_rows_are_a_clear_error():
    with pytest.raises(InputError, match="cannot be split"):
        make_folds(np.array([0, 1]))


def test_copies_are_found_and_coincidences_are_not():
    table = pd.DataFrame(RNG.normal(size=(100, 3)))
    assert list(copies(pd.concat([table, table]))) == 2 * list(range(100))
    assert copies(table) is None
    assert copies(pd.DataFrame(RNG.integers(2, size=(500, 3)))) is None


def test_copies_in_a_sparse_matrix_are_found():
    matrix = sparse.random(100, 200, density=0.1, random_state=0)
    assert list(copies(sparse.vstack([matrix, matrix]).tocsr())) == 2 * list(range(100))


def test_a_row_that_all_groups_share_neither_joins_them_nor_crosses_a_fold():
    groups, repeats = np.arange(200) // 5, np.arange(200) * (np.arange(200) % 5 > 0)
    folds = make_folds(RNG.normal(size=200), groups, repeats=repeats)
    assert [len(fold.valid) for fold in folds] == [40] * 5
    assert not any(set(repeats[fold.train]) & set(repeats[fold.valid]) for fold in folds)


def test_rows_of_weight_zero_are_in_no_fold():
    order = np.arange(200.0)
    folds = make_folds(RNG.normal(size=200), order=order, weights=1.0 * (order < 150))
    assert max(fold.valid.max() for fold in folds) == 149


def test_a_class_that_appears_late_lends_only_its_earliest_row():
    order = np.arange(200.0)[::-1]
    for fold in make_folds((order >= 170).astype(int), order=order):
        assert set(order[fold.train][order[fold.train] > order[fold.valid].min()]) <= {170}


def test_the_dummy_is_the_best_constant_for_the_metric():
    assert METRICS["f1"].for_task("binary", 1).dummy_score(np.array([0, 0, 0, 1]), 2) == 0.4
    assert METRICS["mae"].dummy_score(np.array([0.0, 0.0, 9.0]), 0) == 3


def test_a_named_scorer_follows_the_positive_class():
    y, p = RNG.integers(2, size=100), RNG.dirichlet([1, 1], size=100)
    metric = scorer_metric("recall", np.array(["no", "yes"])).for_task("binary", 0)
    assert metric.score(y, p) == pytest.approx(np.mean(p[y == 0, 0] > 0.5))


def test_a_scorer_that_does_not_suit_the_target_is_a_clear_error():
    with pytest.raises(InputError, match="cannot score"):
        scorer_metric("precision", np.arange(3)).dummy_score(np.arange(9) % 3, 3)


@pytest.mark.parametrize("shape, classes", [((200,), 2), ((200,), 4), ((200, 3), 2)])
def test_metrics_for_classes_agree_with_scikit_learn(shape, classes):
    y, p = RNG.integers(classes, size=shape), RNG.dirichlet(np.ones(classes), size=shape)
    weights, labels = RNG.random(200), p.argmax(axis=-1)
    task = "multilabel" if y.ndim == 2 else "binary" if classes == 2 else "multiclass"
    ranks = p if task == "multiclass" else p[..., 1]
    average = {"binary": "binary", "multiclass": "macro", "multilabel": "micro"}[task]
    given = {"sample_weight": weights}
    expected = {
        "roc_auc": metrics.roc_auc_score(y, ranks, multi_class="ovr", **given),
        "average_precision": metrics.average_precision_score(y, ranks, **given),
        "accuracy": metrics.accuracy_score(y, labels, **given),
        "f1": metrics.f1_score(y, labels, average=average, **given),
        "f1_macro": metrics.f1_score(y, labels, average="macro", **given),
    }
    if y.ndim == 1:
        expected["log_loss"] = metrics.log_loss(y, p, **given)
        expected["balanced_accuracy"] = metrics.balanced_accuracy_score(y, labels, **given)
    for name, score in expected.items():
        metric = METRICS[name].for_task(task, 1 if task == "binary" else None)
        assert metric.score(y, p, weights) == pytest.approx(score), name


def test_a_scorer_sees_the_users_labels():
    y, p = RNG.integers(2, size=100), RNG.dirichlet([1, 1], size=100)
    scorer = metrics.make_scorer(metrics.recall_score, pos_label="no")
    metric = scorer_metric(scorer, np.array(["no", "yes"]))
    assert metric.needs_threshold
    assert metric.score(y, p) == pytest.approx(np.mean(p[y == 0, 0] > 0.5))
