"""Trials that really raise, hang, segfault and swell, in real workers."""

import time

import pytest

from crowdlearn.errors import InputError
from crowdlearn.model import fitting
from crowdlearn.model.preparing import Examples
from crowdlearn.model.settings import Settings
from crowdlearn.program.tree import call, chain
from crowdlearn.search import views
from crowdlearn.search.strategies.base import Strategy

FAULTY = """
import ctypes, time
import numpy as np
from sklearn.linear_model import Ridge

class Faulty(Ridge):
    def __init__(self, fault="", above=0):
        super().__init__()
        self.fault, self.above = fault, above

    def fit(self, X, y):
        if len(y) > self.above:
            if self.fault == "segfault":
                ctypes.string_at(0)
            if self.fault == "hang":
                time.sleep(600)
            if self.fault == "swell":
                self.hoard = [np.ones(10**7) for _ in range(40)]
                time.sleep(600)
            raise RuntimeError("it is broken")
        return super().fit(np.nan_to_num(X), y)

    def predict(self, X):
        return super().predict(np.nan_to_num(X))

class Weak(Faulty):
    def fit(self, X, y):  # It hangs on all rows, and learns nothing from a few.
        time.sleep(600 if len(y) == 4000 else len(y) / 4000)
        self.above, self.alpha = 4000, 1 if len(y) > 2000 else 1e15
        return super().fit(X, y)
"""
STUMP = call("sklearn.tree.DecisionTreeRegressor", max_depth=1)


@pytest.fixture
def fit_these(tmp_path, monkeypatch, customers):
    (tmp_path / "faulty.py").write_text(FAULTY)
    monkeypatch.syspath_prepend(tmp_path)

    def fit(learners, rows=400, **options):
        class Listed(Strategy):
            def propose(self):
                return chain(views.plain(self.context.shape), learners.pop(0)) if learners else None

            def tell(self, trial):
                pass

        monkeypatch.setattr(fitting, "make_strategy", lambda name, context: Listed(context))
        settings = Settings(**{"jobs": 2} | options)
        with fitting.workers(settings) as pool:
            examples = Examples(customers("bill", rows=rows), ["bill"])
            return fitting.fit_table(examples, settings, pool, time.time())

    return fit


def test_every_fault_is_a_result_and_the_run_goes_on(fit_these, customers):
    faults = [
        call("faulty.Faulty", fault=fault) for fault in ("raise", "segfault", "swell", "hang")
    ]
    model = fit_these([*faults, STUMP], time=25, memory=1.0)
    statuses = sorted(trial["status"] for trial in model.run["trials"])
    assert statuses == ["crashed", "failed", "memory", "ok", "timeout"]
    assert len(model.pipeline.predict(customers("bill"))) == 400


@pytest.mark.parametrize("fault, time", [("segfault", 60), ("hang", 8)])
def test_a_member_whose_final_fit_goes_wrong_leaves_the_blend(fit_these, fault, time):
    model = fit_these([call("faulty.Faulty", fault=fault, above=399), STUMP], time=time)
    best, worse = model.leaderboard().head(2).itertuples()
    assert "faulty" in best.name
    assert (best.weight, worse.weight) == (0, 1)
    assert "Faulty" not in model.source
    assert model.run["score"] == pytest.approx(worse.score)


def test_the_best_quick_program_stands_in_for_a_late_leader(fit_these):
    late = call("faulty.Faulty", fault="hang", above=399)
    model = fit_these([late, call("sklearn.dummy.DummyRegressor"), STUMP], time=7, max_members=1)
    assert "DecisionTreeRegressor" in model.source


def test_a_model_rescued_on_a_sample_is_scored_as_it_was_saved(fit_these, customers):
    model = fit_these([call("faulty.Weak")], rows=4000, time=14)
    new = customers("bill", seed=1)
    error = ((model.pipeline.predict(new) - new["bill"]) ** 2).mean() ** 0.5
    assert model.run["fitted_rows"] < 2000
    assert model.run["score"] == pytest.approx(error, rel=0.35)
    assert model.run["score"] > 1.4 * model.run["trials"][0]["score"]


def test_with_no_working_program_the_reason_is_given(fit_these):
    with pytest.raises(InputError, match="it is broken"):
        fit_these([call("faulty.Faulty")], trials=1, jobs=1)
