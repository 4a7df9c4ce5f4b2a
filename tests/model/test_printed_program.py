"""What is printed is what was scored, and what predicts."""

import json
import pickle
import subprocess
import sys
from importlib.metadata import packages_distributions

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from ruff import find_ruff_bin

from crowdlearn import AutoClassifier, AutoRegressor
from crowdlearn.model.preparing import Examples, prepare
from crowdlearn.model.settings import Settings
from crowdlearn.program.catalogue import LEARNERS
from crowdlearn.program.printer import run_source
from crowdlearn.program.script import Script, polish
from crowdlearn.program.tree import Blend, call, chain
from crowdlearn.search import views
from crowdlearn.search.bench import Bench
from crowdlearn.search.rounds import stopped_early

AWKWARD_NAMES = ["a,b", "it's", 'say "x"', "line\nbreak", "年齢", "[0]", "back\\slash", "{x}"]
BLOCKER = """
import sys
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *rest: None if name in {} else find(name, *rest)
"""


def assert_clean_under_ruff(source):
    for command in (["check"], ["format", "--diff"]):
        arguments = [find_ruff_bin(), *command, "--isolated", "--no-cache", "-"]
        done = subprocess.run(arguments, input=source.encode(), capture_output=True)
        assert done.returncode == 0, done.stdout.decode()


@settings(max_examples=20, phases=[Phase.generate])
@given(data=st.data())
def test_generated_programs_run_clean_and_predict_what_was_scored(
    data, customers, tmp_path_factory
):
    target = data.draw(st.sampled_from(["churn", "tier", "bill"]))
    table = customers(target, rows=150, seed=data.draw(st.integers(0, 99)))
    columns = [
        "age",
        *data.draw(
            st.sets(st.sampled_from(["spend", "plan", "town", "joined", "note"])).map(sorted)
        ),
    ]
    names = dict(zip(columns, data.draw(st.permutations(AWKWARD_NAMES)), strict=False))
    prepared = prepare(
        Examples(table[[*columns, target]].rename(columns=names), [target]), Settings()
    )
    problem, shape = prepared.problem, prepared.problem.shape
    entries = [e for e in LEARNERS if e.path(shape.has_classes) and e.name != "naive_bayes"]
    entry = data.draw(st.sampled_from(entries))
    params = {name: data.draw(st.sampled_from(values)) for name, values in entry.choices.items()}
    params |= {name: 15 for name in ("n_estimators", "max_iter") if name in params}
    usable = [views.scaled, views.ranks, views.splines] + [views.trees] * entry.takes_gaps
    view = data.draw(st.sampled_from(usable))(shape)
    learner = call(entry.path(shape.has_classes), **params)

    bench = Bench(problem, tmp_path_factory.mktemp("scratch"))
    trial = bench.trial(chain(view, learner))
    program = chain(prepared.head, Blend(prepared.blend, ((1.0, trial.settled),)))
    script = Script("Predict.", problem.constants, Examples.reader, prepared.target.source)
    source = polish({"source": script.draft(program)})["source"]
    assert_clean_under_ruff(source)

    fold, method = problem.folds[0], "predict_proba" if shape.has_classes else "predict"
    pipeline = run_source(source)["build_pipeline"]()
    pipeline.fit(prepared.X.iloc[fold.train], prepared.target.values.iloc[fold.train])
    predictions = getattr(pipeline, method)(prepared.X.iloc[fold.valid])
    scored = trial.predictions[: len(fold.valid)]
    if stopped_early(learner):  # It was scored at the count that the other rows chose.
        fitted = bench.fit(trial.settled, fold.train)
        scored = getattr(fitted.learner, method)(
            fitted.features.transform(problem.X.iloc[fold.valid])
        )
        assert problem.smooth_loss(fold.valid, predictions) == pytest.approx(
            problem.smooth_loss(fold.valid, trial.predictions[: len(fold.valid)]), rel=0.25
        )
    np.testing.assert_allclose(predictions, scored, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("targets", [["churn"], ["tier"], ["bill"], ["bill", "age"]])
def test_the_saved_model_is_the_printed_source_fitted(customers, targets):
    table = customers(*targets)
    X, y = table.drop(columns=targets), table[targets].squeeze(axis=1)
    kind = AutoRegressor if "bill" in targets else AutoClassifier
    model = kind(trials=5).fit(X, y)
    assert_clean_under_ruff(model.source_)
    again = run_source(model.source_)["build_pipeline"]().fit(X, y)
    method = "predict" if "bill" in targets else "predict_proba"
    np.testing.assert_allclose(getattr(again, method)(X), getattr(model, method)(X), rtol=1e-6)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, customers, crowdlearn):
    folder = tmp_path_factory.mktemp("standalone")
    customers("churn").replace({"yes": "=yes"}).to_csv(folder / "train.csv", index=False)
    customers(rows=50, seed=1).to_csv(folder / "new.csv", index=False)
    crowdlearn("fit", "train.csv", "--target", "churn", "--trials", 5, "--metric", "f1", cwd=folder)
    crowdlearn("predict", "model", "new.csv", "--out", "ours.csv", cwd=folder)
    return folder


def run_with_only_requirements(folder, code):
    """Packages that `requirements.txt` neither names nor needs cannot be imported."""
    lines = (folder / "model/requirements.txt").read_text().splitlines()
    named = {line.partition("==")[0] for line in lines}
    ours = {
        "crowdlearn",
        "lightgbm",
        "xgboost",
        "xgboost-cpu",
        "catboost",
        "ruff",
        "loky",
        "polars",
    }
    blocked = [m for m, owners in packages_distributions().items() if set(owners) & ours - named]
    prelude = BLOCKER.format([*blocked, "crowdlearn"])
    done = subprocess.run(
        [sys.executable, "-c", prelude + code], cwd=folder, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_program_alone_writes_the_same_predictions(folder):
    run_with_only_requirements(
        folder,
        "import runpy; sys.argv = ['', 'train.csv', 'new.csv', 'theirs.csv']\n"
        "runpy.run_path('model/pipeline.py', run_name='__main__')",
    )
    assert (folder / "theirs.csv").read_text() == (folder / "ours.csv").read_text()


def test_the_pickle_alone_answers_a_json_record_as_its_csv_row(folder):
    printed = run_with_only_requirements(
        folder,
        "import json, pickle, pandas as pd\n"
        "model, rows = pickle.load(open('model/model.pkl', 'rb')), pd.read_csv('new.csv')\n"
        "records = json.loads(rows.to_json(orient='records'))\n"
        "print(json.dumps([model.predict_proba([r])[0, 0] for r in records]))",
    )
    model = pickle.loads((folder / "model/model.pkl").read_bytes())
    as_typed = pd.read_csv(folder / "new.csv", dtype=str, na_filter=False)
    np.testing.assert_allclose(json.loads(printed), model.predict_proba(as_typed)[:, 0], atol=1e-6)


def test_two_models_load_in_one_process(folder, customers, tmp_path):
    table = customers("bill")
    other = AutoRegressor(trials=1).fit(table[["age", "plan"]], table["bill"])
    other.save(tmp_path / "other")
    first, second = (
        pickle.loads((path / "model.pkl").read_bytes())
        for path in (folder / "model", tmp_path / "other")
    )
    assert set(first.predict(table)) == {"=yes", "no"}
    np.testing.assert_allclose(second.predict(table), other.predict(table))


def test_every_candidate_is_a_program_of_its_own(folder):
    candidates = sorted((folder / "model/candidates").iterdir())
    assert len(candidates) >= 3
    for path in candidates:
        assert_clean_under_ruff(path.read_text())
    names = run_source(candidates[-1].read_text())
    X, y = names["split_target"](names["read_table"](folder / "train.csv"))
    assert names["build_pipeline"]().fit(X, y).score(X, y) > 0.6
