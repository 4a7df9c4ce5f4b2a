"""Tables that count as large, with every threshold scaled down so that they stay quick."""

import time
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import log_loss

from crowdlearn import AutoClassifier, AutoRegressor, load
from crowdlearn.errors import InputError
from crowdlearn.model import fitting, sampling
from crowdlearn.model.preparing import Examples, prepare
from crowdlearn.model.settings import Settings
from crowdlearn.program.catalogue import learner
from crowdlearn.program.naming import function_name
from crowdlearn.program.printer import build, run_source
from crowdlearn.program.settling import settle
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import PASSTHROUGH, call, chain
from crowdlearn.search import final_fit, ladder, sizing, views
from crowdlearn.search.bench import Bench
from crowdlearn.search.cutting_short import fit_until
from crowdlearn.search.promotion import Outlook, Rematch
from crowdlearn.search.rounds import with_rounds
from crowdlearn.search.standings import Standings
from crowdlearn.search.trial import Trial
from crowdlearn.table.schema import ColumnChoices

ROWS, SAMPLE = 12_000, 4000
LAGGING = """
class Before:
    def fit_transform(self, X, y=None):
        return X.assign(before=X["row"].shift(fill_value=-1))

    transform = remember = fit_transform
"""
GREEDY = """
from sklearn.tree import DecisionTreeClassifier

class Greedy(DecisionTreeClassifier):
    def fit(self, X, y):
        if len(y) > 7000:
            raise MemoryError
        return super().fit(X, y)
"""


@pytest.fixture(autouse=True)
def small_thresholds(monkeypatch):
    for name in ("CELLS_PER_SECOND", "FEWEST_CELLS", "UNTIMED_CELLS"):
        monkeypatch.setattr(sampling, name, 0)
    monkeypatch.setattr(sampling, "FEWEST_ROWS", SAMPLE)
    monkeypatch.setattr(sampling, "BLOCK_CELLS", 10_000)
    monkeypatch.setattr(sizing, "UNTIMED_LADDER_ROWS", 2400)
    monkeypatch.setattr(sizing, "FEWEST_TRAINING_ROWS", 600)
    monkeypatch.setattr(sizing, "TELLING_ROWS", 20)


@pytest.fixture(scope="module")
def table(customers):
    rng = np.random.default_rng(0)
    return customers("churn", rows=ROWS).drop(columns="note").assign(w=rng.integers(1, 4, ROWS))


def assert_the_program_repeats(model, X, y):
    again = run_source(model.source_)["build_pipeline"]().fit(X, y)
    method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
    np.testing.assert_allclose(getattr(again, method)(X[:300]), getattr(model, method)(X[:300]))


def test_winners_are_promoted_and_the_final_fit_gets_every_row(table, tmp_path):
    X, y = table.drop(columns="churn"), table["churn"].mask(table.index % 100 == 0)
    model = AutoClassifier(trials=3, weight="w").fit(X, y)
    run, labelled = model.run_, y.notna()
    sizes = [trial["rows"] for trial in run["trials"]]
    assert sizes[:3] == [sizes[0]] * 3
    assert sizes[-1] > 3 * sizes[0]
    assert run["rows"] == run["fitted_rows"] == labelled.sum()
    assert all(run["trials"][member["trial"]]["rows"] == sizes[-1] for member in run["members"])
    assert_the_program_repeats(model, X[labelled], y[labelled])

    model.save(tmp_path / "model")
    lines = pd.read_csv(tmp_path / "model" / "out_of_fold.csv")
    validated = lines[lines["status"] == "validated"]
    assert (lines["status"] == "no target").tolist() == (~labelled).tolist()
    assert validated["churn_actual"].tolist() == y[validated.index].tolist()
    assert (validated["churn_actual"] == validated["churn_predicted"]).mean() > 0.7
    assert "could not be made" not in (tmp_path / "model" / "report.html").read_text()


def test_a_final_fit_on_some_rows_says_how_many_and_repeats(customers, monkeypatch):
    monkeypatch.setattr(ladder, "CELL_BYTES", 2e9 / 8 / 7000)  # Room for about 7,000 rows.
    table = customers("bill", rows=ROWS).drop(columns="note")
    X, y = table.drop(columns="bill"), table["bill"]
    model = AutoRegressor(time=9, memory=2).fit(X, y)
    assert 1000 <= model.run_["fitted_rows"] <= 7000 < model.run_["rows"] == ROWS
    assert f"max_rows={model.run_['fitted_rows']}" in model.source_
    assert_the_program_repeats(model, X, y)


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_wide_sparse_table_is_never_made_dense(as_frame, tmp_path):
    width = 15_000 if as_frame else 200_000  # Dense, that is 1.4 GB or 19 GB.
    rng = np.random.default_rng(0)
    signal = rng.integers(2, size=(ROWS, 3))
    X = sparse.hstack([signal, sparse.random(ROWS, width, 8 / width, rng=rng)], format="csr")
    y = signal.sum(axis=1) + rng.normal(0, 0.3, ROWS) > 1.5
    if as_frame:
        X = pd.DataFrame.sparse.from_spmatrix(X).add_prefix("x")
        X = X.astype(pd.SparseDtype(float, 0)) if X.dtypes.iloc[0].fill_value else X
    model = AutoClassifier(trials=2, memory=1).fit(X, y)
    assert {trial["status"] for trial in model.run_["trials"]} == {"ok"}
    assert (model.run_["fitted_rows"], model.run_["columns"]) == (ROWS, {})
    some = X[:500].iloc[:, ::-1] if as_frame else X[:500]
    model.save(tmp_path / "model")
    assert model.score(some, y[:500]) == load(tmp_path / "model").score(some, y[:500]) > 0.9


def test_a_head_sees_every_row_of_a_sampled_fold(table, tmp_path, monkeypatch):
    (tmp_path / "lagging.py").write_text(LAGGING)
    monkeypatch.syspath_prepend(tmp_path)
    problem = prepare(Examples(table[:2000], ["churn"]), Settings()).problem
    problem = replace(problem, X=pd.DataFrame({"row": range(2000)}), head=call("lagging.Before"))
    view = Bench(problem.training_on(100), tmp_path).view(PASSTHROUGH, 0).train
    past = problem.folds[0].train
    assert len(view) < 110
    assert view["before"].tolist() == np.r_[-1, past][past.searchsorted(view["row"])].tolist()


def test_what_a_sample_would_misjudge_is_checked_in_all_rows(table):
    table = table.sort_values("churn", ignore_index=True).assign(line=range(ROWS), flag="no")
    places = prepare(Examples(table, ["churn"]), Settings()).whole.places
    unseen = np.setdiff1d(np.arange(ROWS), places)[-1]
    table.loc[unseen, ["flag", "w"]] = "yes", -1
    schema = prepare(Examples(table, ["churn"]), Settings()).schema
    assert (schema.roles["line"], schema.roles["flag"]) == ("id", "category")
    with pytest.raises(InputError, match=f"'-1' in row {unseen + 1:,}"):
        prepare(Examples(table, ["churn"]), Settings(columns=ColumnChoices(weight="w")))


def test_a_repeating_key_and_rare_text_survive_the_sample(table, monkeypatch):
    keys = [f"C{number:06}" for number in np.random.default_rng(0).permutation(ROWS) // 2]
    notes = [f"they wrote of order {row} and its price" * (row % 400 == 0) for row in range(ROWS)]
    monkeypatch.setattr(sampling, "FEWEST_ROWS", 900)
    examples = Examples(table.assign(customer=keys, note=notes), ["churn"])
    schema = prepare(examples, Settings()).schema
    assert (schema.roles["customer"], schema.roles["note"]) == ("category", "category")


def only(monkeypatch, model):
    def strategy(_, context):
        return Rematch(context, [chain(views.plain(context.shape), model)])

    monkeypatch.setattr(fitting, "make_strategy", strategy)


def test_a_member_that_was_cut_short_is_scored_as_it_was_saved(table, monkeypatch):
    monkeypatch.setattr(final_fit, "SHARE_FOR_ROUNDS", 0)
    only(monkeypatch, learner("lightgbm", True, learning_rate=0.02))
    X, y = table.drop(columns="churn"), table["churn"]
    model = AutoClassifier(time=60).fit(X, y)
    assert "n_estimators=1," in model.source_
    assert model.run_["score"] == pytest.approx(log_loss(y, model.predict_proba(X)), rel=0.03)
    assert_the_program_repeats(model, X, y)


def test_a_leader_that_runs_out_of_memory_gets_half_the_rows(table, monkeypatch, tmp_path):
    (tmp_path / "greedy.py").write_text(GREEDY)
    monkeypatch.syspath_prepend(tmp_path)
    only(monkeypatch, call("greedy.Greedy", max_depth=3))
    X, y = table.drop(columns="churn"), table["churn"]
    model = AutoClassifier(trials=1).fit(X, y)
    assert (model.run_["fitted_rows"], model.run_["limited_by"]) == (ROWS // 2, "memory")
    assert_the_program_repeats(model, X, y)


def test_a_class_of_one_row_is_in_the_sample(table):
    table = table.assign(churn=table["churn"].mask(table.index == 77, "maybe"))
    assert set(prepare(Examples(table, ["churn"]), Settings()).problem.y) == {0, 1, 2}


@pytest.mark.parametrize("name", ["lightgbm", "xgboost", "catboost", "network"])
def test_a_fit_that_is_cut_short_equals_one_with_fewer_rounds(name):
    rng = np.random.default_rng(0)
    y = ((X := rng.normal(size=(500, 4))).sum(axis=1) + rng.normal(size=500) > 0).astype(int)
    rate = {} if name == "network" else {"learning_rate": 0.01}
    settled = settle(learner(name, True, **rate), Shape(500, "binary"), 0, frozenset())
    model = build(with_rounds(settled, 50_000))
    rounds = fit_until(model, X, y, time.time() + 0.05)
    assert rounds < 50_000
    plain = build(with_rounds(settled, rounds)).fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), plain.predict_proba(X))


@pytest.mark.parametrize(("most_rows", "winner"), [(5000, "network"), (500_000, "lightgbm")])
def test_a_network_that_leads_on_a_sample_gives_way_on_far_more_rows(table, most_rows, winner):
    problem = prepare(Examples(table, ["churn"]), Settings()).problem
    truth, standings = np.eye(2)[problem.y[problem.validated]], Standings(problem, 1)
    for name, sureness in ("network", 0.52), ("lightgbm", 0.5):
        program = chain(views.scaled(problem.shape), learner(name, True))
        predictions = 0.5 + sureness * (truth - 0.5)
        trial = Trial(program, "ok", predictions=predictions, rows=2000, fit_seconds=0.1)
        standings.add(trial, lambda _: True)
    outlook = Outlook(sizing.costs_of(problem), np.inf, most_rows, 0.0, resizes=False)
    assert function_name(outlook.contenders(standings, 0.01)[0].program) == winner
