import json
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.datasets import make_multilabel_classification
from sklearn.metrics import f1_score, make_scorer, roc_auc_score
from sklearn.utils import estimator_checks

from crowdlearn import AutoClassifier, AutoRegressor, InputError, load
from crowdlearn.table.metrics import METRICS

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 4))
SIGNAL = X[:, 0] + X[:, 1] + RNG.normal(0, 0.5, 300)


@estimator_checks.parametrize_with_checks([AutoClassifier(trials=1), AutoRegressor(trials=1)])
def test_the_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check", ["pandas_series", "not_an_array", "list", "shape", "not_overwritten"]
)
def test_the_scikit_learn_contract_for_weights(check):
    getattr(estimator_checks, f"check_sample_weights_{check}")("Auto", AutoClassifier(trials=1))


@pytest.mark.parametrize(
    "convert", [pd.DataFrame, pl.DataFrame, sparse.csr_array, np.ndarray.tolist]
)
def test_every_kind_of_table_is_learned_from_and_saved(convert, tmp_path):
    model = AutoRegressor(trials=4).fit(convert(X[:200]), SIGNAL[:200])
    assert model.score(convert(X[200:]), SIGNAL[200:]) > 0.75
    model.save(tmp_path / "model")
    for twin in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(twin.predict(convert(X)), model.predict(convert(X)))
        assert twin.source_ == model.source_
        assert twin.leaderboard_["weight"].sum() == pytest.approx(1)


def test_a_loaded_model_does_not_ask_for_the_weights_and_groups_of_its_fit(tmp_path):
    model = AutoRegressor(trials=1)
    model.fit(X, SIGNAL, sample_weight=np.arange(300) % 3 + 1, groups=np.arange(300) // 5)
    model.save(tmp_path / "model")
    np.testing.assert_array_equal(load(tmp_path / "model").predict(X), model.predict(X))


def test_a_notebook_may_ask_every_transformer_for_frames(customers):
    rows = customers("bill")
    y = rows.pop("bill")
    with config_context(transform_output="pandas"):
        model = AutoRegressor(trials=4).fit(rows, y)
        predicted, reasons = model.predict(rows), model.explain(rows[:3])
        retrained = clone(model.pipeline_).fit(rows, y).predict(rows)
    assert "TfidfVectorizer" in model.source_
    np.testing.assert_allclose([predicted, retrained], [model.predict(rows)] * 2)
    pd.testing.assert_frame_equal(reasons, model.explain(rows[:3]))


@pytest.mark.parametrize("name", METRICS)
def test_every_metric_beats_the_dummy(name):
    metric = METRICS[name]
    kind, y = (
        (AutoClassifier, SIGNAL > 0.8)
        if metric.for_classes
        else (AutoRegressor, np.exp(SIGNAL / 2))
    )
    run = kind(trials=2, metric=name).fit(X, y).run_
    assert metric.loss(run["score"]) < 0.8 * metric.loss(run["dummy_score"])


def test_a_tuned_threshold_reaches_the_predictions():
    y = SIGNAL + RNG.normal(size=300) > 2
    model = AutoClassifier(trials=2, metric="balanced_accuracy").fit(X, y)
    assert model.predict(X).sum() > (model.predict_proba(X)[:, 1] > 0.5).sum()


def test_multilabel():
    X, y = make_multilabel_classification(400, 10, n_classes=3, random_state=0)
    model = AutoClassifier(trials=4, metric="f1").fit(X[:300], y[:300])
    assert model.predict_proba(X).shape == y.shape
    assert f1_score(y[300:], model.predict(X[300:]), average="micro") > 0.7


@pytest.mark.parametrize("dtype", ["object", "string", "category"])
def test_rare_classes_and_gaps_keep_the_users_labels(dtype):
    y = pd.Series(["one", "two", "two", None, *np.where(SIGNAL[4:] > 0, "1", "NA")], dtype=dtype)
    model = AutoClassifier(trials=5).fit(X, y)
    assert list(model.classes_) == ["1", "NA", "one", "two"]
    assert model.predict_proba(X).shape == (300, 4)
    assert model.predict(X[:0]).shape == (0,)
    assert model.run_["rows"] == 299


def test_weights_go_by_position_and_the_callers_state_is_untouched():
    frame = pd.DataFrame(np.vstack([X, X + 0.01]), index=RNG.integers(9, size=600))
    y, weights = (
        np.append(SIGNAL, -SIGNAL),
        pd.Series([1.0] * 300 + [1e-6] * 300, index=range(600, 0, -1)),
    )
    before, state = frame.copy(), np.random.get_state()[1].copy()
    model = AutoRegressor(trials=3, random_state=None).fit(frame, y, sample_weight=weights)
    assert model.score(frame[:300], SIGNAL) > 0.8
    assert model.run_["score"] < 0.7
    pd.testing.assert_frame_equal(frame, before)
    np.testing.assert_array_equal(np.random.get_state()[1], state)


def test_groups_stop_a_flattering_score_and_their_absence_is_pointed_out():
    patient = np.repeat(np.arange(80), 5)
    frame = pd.DataFrame(RNG.normal(size=(80, 4))[patient] + RNG.normal(0, 0.01, (400, 4)))
    frame, y = frame.assign(patient_id=patient), RNG.integers(2, size=80)[patient]
    flattered = AutoClassifier(trials=2, metric="roc_auc").fit(frame, y).run_
    assert flattered["score"] > 0.9
    assert flattered["other_split"]["flag"] == "--group"
    assert flattered["other_split"]["score"] < 0.7
    by_column = AutoClassifier(trials=2, metric="roc_auc", group="patient_id").fit(frame, y)
    by_array = AutoClassifier(trials=2, metric="roc_auc").fit(frame.iloc[:, :4], y, groups=patient)
    assert max(by_column.run_["score"], by_array.run_["score"]) < 0.7
    assert len(by_column.predict(frame.iloc[:, :4])) == 400


def test_time_order_stops_a_flattering_score():
    days = pd.date_range("2020-01-01", periods=400)
    frame = pd.DataFrame({"day": days, "noise": RNG.normal(size=400)})
    walk = RNG.normal(size=400).cumsum()
    shuffled = AutoRegressor(trials=1).fit(frame, walk).run_
    assert shuffled["other_split"]["flag"] == "--order-by"
    assert (
        AutoRegressor(trials=1, order_by="day").fit(frame, walk).run_["score"]
        > 2 * shuffled["score"]
    )


def test_copied_rows_do_not_flatter_the_score():
    y = RNG.integers(2, size=300)
    model = AutoClassifier(trials=3, metric="roc_auc").fit(np.vstack([X] * 3), np.tile(y, 3))
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.5
    assert model.run_["score"] < 0.6


def test_weights_reach_every_learner_with_several_targets_and_text(customers):
    table = customers("bill", rows=200)
    X, weights = table[["plan", "note", "spend"]], RNG.random(200)
    model = AutoRegressor(trials=7).fit(X, table[["bill", "age"]], sample_weight=weights)
    assert "failed" not in set(model.leaderboard_["status"])
    with pytest.raises(ValueError, match="sample_weight"):
        clone(model.pipeline_).fit(X, table[["bill", "age"]])


def test_a_class_that_was_never_validated_gives_no_perfect_score():
    run = AutoClassifier(trials=1, metric="balanced_accuracy").fit(X, np.arange(300) == 7).run_
    assert run["score"] is None
    assert "says nothing of True" in run["notes"][-1]


@pytest.mark.parametrize(
    "options, weights", [({"order_by": "0"}, None), ({"task": "binary"}, None), ({}, -SIGNAL)]
)
def test_options_that_cannot_be_honoured_are_refused(options, weights):
    with pytest.raises(InputError):
        AutoRegressor(**options).fit(sparse.csr_array(X), 1.0 * (SIGNAL > 0), sample_weight=weights)


def test_a_local_scorer_works_with_two_jobs():
    def profit(truth, predicted):
        return np.mean((predicted == "buy") * np.where(truth == "buy", 9, -1))

    y = np.where(SIGNAL + RNG.normal(size=300) > 1, "buy", "pass")
    model = AutoClassifier(trials=3, n_jobs=2, metric=make_scorer(profit)).fit(X, y)
    assert np.mean(model.predict(X) == "buy") > 1.3 * np.mean(y == "buy")


def test_a_script_needs_no_main_guard(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from sklearn.datasets import load_iris\n"
        "from lightgbm import LGBMClassifier\n"
        "from crowdlearn import AutoClassifier\n"
        "LGBMClassifier(verbose=-1).fit(*load_iris(return_X_y=True))  # Starts OpenMP.\n"
        "print(len(AutoClassifier(trials=2).fit(*load_iris(return_X_y=True)).classes_))\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.stdout, done.stderr) == ("3\n", "")


def test_a_model_from_other_versions_says_to_refit(tmp_path):
    AutoRegressor(trials=1).fit(X, SIGNAL).save(tmp_path)
    run = json.loads((tmp_path / "run.json").read_text())
    run["environment"]["libraries"]["scikit-learn"] = "0.22.2"
    (tmp_path / "run.json").write_text(json.dumps(run))
    with pytest.raises(InputError, match=r"0\.22\.2.*refit"):
        load(tmp_path)
