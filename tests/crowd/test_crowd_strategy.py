"""The order and bounds of the search, on made-up results; then a real one."""

from collections import Counter

import numpy as np
import pandas as pd

from crowdlearn import AutoClassifier
from crowdlearn.crowd.knowledge import load_knowledge
from crowdlearn.program.printer import build
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Sequence, call, calls, split_last
from crowdlearn.search.strategies._chains import Chain
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.strategies.crowd import Crowd
from crowdlearn.search.trial import Trial

COMPONENTS = load_knowledge().components
NUMBERS = Shape(1000, "binary", numbers=("a", "b"), has_gaps=True)
MIXED = Shape(1000, "binary", numbers=("a",), categories=(("c", 3),), texts=(("s", 50), ("t", 50)))


def names(program):
    return [call.class_name for call in calls(program)]


def search(shape, status_of=lambda program: "ok", estimate=lambda program: 0.1, cost=0.1):
    """Every trial, with up to three open at once."""
    strategy, trials, waiting = Crowd(Context(shape, estimate)), [], []
    while True:
        if len(waiting) < 3 and (program := strategy.propose()) is not None:
            waiting.append(program)
        elif waiting:
            trials.append(Trial(waiting[-1], status_of(waiting.pop()), cost=cost))
            strategy.tell(trials[-1])
        else:
            return trials


def depths(trials):
    finished = [t.program for t in trials if t.status == "ok" and is_finished(t.program)]
    return Counter(len(calls(program)) - 1 for program in finished)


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
