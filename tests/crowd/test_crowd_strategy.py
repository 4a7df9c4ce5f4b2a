"""The order and bounds of the search, on made-up results; then a real one."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from crowdlearn import AutoClassifier
from crowdlearn.crowd.knowledge import load_knowledge
from crowdlearn.model.record import title
from crowdlearn.program.printer import build
from crowdlearn.program.settling import settle
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Sequence, call, calls, chain, split_last
from crowdlearn.search.bench import Bench
from crowdlearn.search.costs import Costs
from crowdlearn.search.problem import Problem
from crowdlearn.search.strategies._chains import Chain
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.strategies.crowd import Crowd
from crowdlearn.search.trial import Trial
from crowdlearn.table.metrics import METRICS
from crowdlearn.table.splits import make_folds

COMPONENTS = load_knowledge().components
NUMBERS = Shape(1000, "binary", numbers=("a", "b"), has_gaps=True)
MIXED = Shape(1000, "binary", numbers=("a",), categories=(("c", 3),), texts=(("s", 50), ("t", 50)))


def names(program):
    return [call.class_name for call in calls(program)]


def mined(program):
    """Without the imputer that every program has."""
    return [name for name in names(program) if name != "SimpleImputer"]


def search(
    shape,
    status_of=lambda program: "ok",
    estimate=lambda program: 0.1,
    cost=0.1,
    summary_of=lambda program: None,
):
    """Every trial, with up to three open at once."""
    strategy, trials, waiting = Crowd(Context(shape, estimate)), [], []
    while True:
        if len(waiting) < 3 and (program := strategy.propose()) is not None:
            waiting.append(program)
        elif waiting:
            last = waiting.pop()
            trials.append(Trial(last, status_of(last), cost=cost, summary=summary_of(last)))
            strategy.tell(trials[-1])
        else:
            return trials


def depths(trials):
    finished = [t.program for t in trials if t.status == "ok" and is_finished(t.program)]
    return Counter(len(mined(program)) - 1 for program in finished)


def is_finished(program):
    last = calls(program)[-1:]
    return any(COMPONENTS[call.path].kind == "classifier" for call in last)


def test_thirty_programs_run_at_each_depth_and_failures_are_replaced():
    trials = search(NUMBERS, lambda p: "failed" if "StandardScaler" in names(p) else "ok")
    counts = depths(trials)
    assert (counts[1], counts[2], max(counts)) == (30, 30, 2)
    assert len({trial.program for trial in trials}) == len(trials)
    assert not [t for t in trials if "StandardScaler" in names(t.program)[:-1]]


def test_a_step_that_fails_on_the_whole_matrix_is_tried_by_column():
    def scales_all(program):
        return names(split_last(program)[1]) == ["StandardScaler"] and isinstance(program, Sequence)

    trials = search(MIXED, lambda program: "failed" if scales_all(program) else "ok")
    failed = [sorted(names(t.program)) for t in trials if t.status == "failed"]
    passed = [sorted(names(t.program)) for t in trials if t.status == "ok"]
    assert failed
    assert all(steps in passed for steps in failed)
    assert any(names(trial.program).count("TfidfVectorizer") == 2 for trial in trials)


def test_slow_calls_are_not_started_or_not_repeated():
    trials = search(
        NUMBERS,
        lambda program: "timeout" if "SVC" in names(program) else "ok",
        lambda program: 100 if "XGBClassifier" in names(program) else 0.1,
    )
    used = Counter(name for trial in trials for name in names(trial.program))
    assert (used["SVC"], used["XGBClassifier"]) == (1, 0)


def test_a_tight_budget_still_reaches_every_depth():
    counts = depths(search(NUMBERS, cost=2))
    assert sorted(counts) == [0, 1, 2]
    assert counts.total() < 30


def test_few_programs_ignore_the_tables_strings():
    finished = [names(t.program) for t in search(MIXED) if is_finished(t.program)]
    blind = [steps for steps in finished if not re.search("Encoder|Vectorizer", str(steps))]
    assert (len(blind), len(finished)) == (3, 63)


def test_no_tree_is_tried_again_on_rescaled_columns():
    pairs = {tuple(names(trial.program)[-2:]) for trial in search(NUMBERS)}
    assert {("StandardScaler", "SVC"), ("SimpleImputer", "RandomForestClassifier")} <= pairs
    assert ("StandardScaler", "RandomForestClassifier") not in pairs
    assert ("StandardScaler", "MinMaxScaler") not in pairs


@pytest.mark.parametrize(("columns", "is_finished_too"), [(20, False), (10, True)])
def test_a_selector_counts_only_if_it_leaves_a_column_out(columns, is_finished_too):
    def summary_of(program):
        return {"columns": columns if "SelectKBest" in names(program) else 20}

    steps = [mined(trial.program) for trial in search(NUMBERS, summary_of=summary_of)]
    assert ["SelectKBest"] in steps
    assert any("SelectKBest" in one[:-1] for one in steps) == is_finished_too


def test_a_slow_learner_outside_the_catalogue_is_not_started():
    def tried(rows):
        shape = replace(NUMBERS, rows=rows)
        trials = search(shape, estimate=Costs(shape, 1, rows).trial)
        return {name for trial in trials for name in names(trial.program)}

    assert "GaussianProcessClassifier" in tried(300) - tried(20_000)


def test_a_forest_from_xgboost_is_fitted_whole(tmp_path):
    X, y = pd.DataFrame({"a": np.arange(60.0)}), np.arange(60) // 30
    problem = Problem(X, y, make_folds(y)[:1], NUMBERS, METRICS["log_loss"])
    trial = Bench(problem, tmp_path).trial(call("xgboost.XGBRFClassifier", n_estimators=5))
    assert trial.settled.get("n_estimators") == 5
    assert (trial.predictions.argmax(axis=1) == y[problem.validated]).mean() > 0.9


def test_catboosts_learning_rate_does_not_follow_its_count_of_rounds():
    def rate(**params):
        booster = call("catboost.CatBoostClassifier", **params)
        return settle(booster, NUMBERS, 0, frozenset()).get("learning_rate")

    assert (rate(), rate(learning_rate=0.03)) == (0.1, 0.03)


def test_numbers_beside_words_are_on_their_scale():
    rows = pd.DataFrame({"year": [2000.0, np.nan, 2020.0], "s": ["so good", "bad", "good"]})
    shape = Shape(3, "binary", numbers=("year",), texts=(("s", 5),), has_gaps=True)
    (counted,) = Chain(shape).extensions(call("sklearn.feature_extraction.text.CountVectorizer"))
    assert build(counted.program, shape.constants).fit_transform(rows).max() == 1


def test_features_are_named_after_their_mined_steps():
    (encoded,) = Chain(MIXED).extensions(call("sklearn.preprocessing.OneHotEncoder"))
    scaled = next(encoded.extensions(call("sklearn.preprocessing.MaxAbsScaler")))
    program = chain(scaled.program, call("sklearn.svm.SVC"))
    assert title(program) == "svm on one hot encoder and max abs scaler features"


def test_a_chain_bears_gaps_and_categories_that_training_lacked():
    rows = pd.DataFrame({"a": [1.0, 2.0, 3.0, np.nan], "c": ["x", "y", "x", "new"]})
    shape = Shape(3, "binary", numbers=("a",), categories=(("c", 2),))
    for name in ["OneHotEncoder", "OrdinalEncoder"]:
        (encoded,) = Chain(shape).extensions(call(f"sklearn.preprocessing.{name}"))
        fitted = build(encoded.program, shape.constants).fit(rows[:3])
        assert np.isfinite(fitted.transform(rows[3:])).all()


def test_a_real_search_finds_that_categories_need_an_encoder(customers):
    table = customers("churn", rows=200)[["plan", "town"]]
    y = ((table["plan"] == "basic") | (table["town"] == "town_3")).to_numpy()
    options = {"strategy": "crowd", "trials": 5, "max_members": 1, "n_jobs": 1}
    model = AutoClassifier(**options).fit(table, y)
    assert "Encoder" in model.source_
    assert model.score(table, y) > 0.9
