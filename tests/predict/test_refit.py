import json
import runpy

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from crowdlearn import AutoClassifier, AutoRegressor, load
from crowdlearn.table.schema import ColumnChoices


def facts_of(folder):
    return json.loads((folder / "run.json").read_text())


def edit(folder, old, new):
    source = (folder / "pipeline.py").read_text()
    assert old in source
    (folder / "pipeline.py").write_text(source.replace(old, new, 1))


def replace_pipeline(folder, body):
    """A later definition wins."""
    edit(folder, "def main(", f"def build_pipeline():\n    {body}\n\n\ndef main(")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize("task", ["multiclass", "multilabel", "several"])
def test_the_new_folder_is_whole_and_holds_nothing_stale(task, run, fitted, table, save, out):
    new = table(task, 150, seed=1)
    path = save(new.assign(age=new["age"] + 100))
    said = run("refit", fitted(task), path, "--out", out).stdout
    assert "Column 'age' has moved" in said
    facts, old = facts_of(out), facts_of(fitted(task))
    assert set(facts) >= set(old) - {"report"}
    assert (facts["rows"], facts["trials"], facts["original"]["score"]) == (150, [], old["score"])
    assert facts["score"] < facts["dummy_score"]
    assert not {"candidates", "report.html"} & {path.name for path in out.iterdir()}
    assert (out / "pipeline.py").read_text() == (fitted(task) / "pipeline.py").read_text()
    assert run("predict", out, path, "--explain", 1).stderr == ""
    assert load(out).leaderboard_.empty


def test_it_needs_no_pickle_and_no_old_libraries_and_repeats_the_fit(run, copy, table, save):
    folder, path = copy("binary"), save(table("binary"))
    before, facts = run("predict", folder, path, "--proba").table, facts_of(folder)
    facts["environment"]["libraries"]["scikit-learn"] = "0.24.0"
    (folder / "run.json").write_text(json.dumps(facts))
    (folder / "model.pkl").write_bytes(b"damaged")
    assert "--force" in run("refit", folder, path, "--out", folder, status=2).stderr
    run("refit", folder, path, "--out", folder, "--force")
    pd.testing.assert_frame_equal(run("predict", folder, path, "--proba").table, before)
    assert facts_of(folder)["score"] >= facts["score"]
    assert "0.24.0" not in (folder / "requirements.txt").read_text()
    assert not list(folder.glob("candidates/*"))


def test_the_score_is_not_flattered_by_a_program_that_memorises(run, copy, table, save, out):
    folder, new = copy("regression"), table("regression", 100, seed=1)
    replace_pipeline(
        folder,
        "from sklearn.tree import DecisionTreeRegressor as Tree\n"
        "    return make_pipeline(Tidy(numbers=['age', 'spend']), Tree(random_state=0))",
    )
    shuffled = new.assign(bill=np.random.default_rng(0).permutation(new["bill"]))
    run("refit", folder, save(pd.concat([shuffled] * 3)), "--out", out)
    facts = facts_of(out)
    assert facts["score"] > facts["dummy_score"]
    assert facts["comparison"] == "worse"


def test_the_program_is_taught_to_read_the_new_file(run, fitted, table, save, out, tmp_path):
    new = table("regression", 120, seed=1)
    new["bill"] = ("$" + new["bill"].astype(str)).mask(new.index < 5, "n/a")
    path = save(new, sep="\t")
    assert "Left out 5 of 120" in run("refit", fitted("regression"), path, "--out", out).stdout
    runpy.run_path(str(out / "pipeline.py"))["main"](path, path, tmp_path / "own.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "own.csv"), run("predict", out, path).table
    )


def test_edited_columns_are_followed(run, copy, table, save):
    folder, new = copy("regression"), table("regression", 150, seed=1)
    edit(folder, '"spend"', '"hint"')
    new = new.drop(columns="spend").assign(hint=new["bill"].round(-1))
    assert "with your edits" in run("refit", folder, save(new), "--out", folder, "--force").stdout
    assert facts_of(folder)["left_out"].keys() == {"customer_id"}
    done = run("predict", folder, save(new), "--explain", 1)
    assert done.stderr == ""
    assert done.table["reason_1"].str.startswith("hint").mean() > 0.5
    assert "'hint'" in run("predict", folder, save(new.drop(columns="hint")), status=2).stderr


def test_edited_reading_holds_for_every_command(run, copy, table, save, out, tmp_path):
    folder, path = copy("regression"), save(table("regression", 150))
    edit(folder, "na_filter=False)", "na_filter=False).assign(age=lambda t: t.age + '0')")
    edit(folder, "table[TARGET].astype(float)", "table[TARGET].astype(float) / 1000")
    run("refit", folder, path, "--out", out)
    run("refit", out, path, "--out", out, "--force")
    runpy.run_path(str(out / "pipeline.py"))["main"](path, path, tmp_path / "own.csv")
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "own.csv"), run("predict", out, path).table
    )
    assert json.loads(run("score", out, path, "--json").stdout)["score"] < 0.1


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def blend():", "def blend(:", "SyntaxError"),
        ("self.features_ = clone(", "self.features_ = klone(", "at line"),
        ('TARGET = "churn"', 'TARGET = "plan"', "run `crowdlearn fit`"),
    ],
)
def test_a_broken_edit_gets_a_plain_message(old, new, message, run, copy, table, save, out):
    edit(folder := copy("binary"), old, new)
    assert message in run("refit", folder, save(table("binary")), "--out", out, status=2).stderr
    assert not out.exists()


def test_groups_and_weights_reach_the_folds_and_the_score(run, fit, save, out):
    rng = np.random.default_rng(0)
    shop = rng.integers(40, size=240)
    frame = pd.DataFrame({"shop": shop, "size": rng.random(40)[shop] + rng.normal(0, 1e-4, 240)})
    frame = frame.assign(w=rng.random(240), y=rng.normal(size=40)[shop])
    folder = fit(save(frame), ["y"], columns=ColumnChoices(group="shop", weight="w"))
    run("refit", folder, save(frame[:200]), "--out", out)
    assert facts_of(out)["score"] > 0.9 * facts_of(out)["dummy_score"]
    squares = (load(out).predict(frame) - frame["y"]) ** 2
    scored = json.loads(run("score", out, save(frame), "--json").stdout)
    assert scored["score"] == pytest.approx(np.average(squares, weights=frame["w"]) ** 0.5)


def test_a_folder_saved_from_python_works_with_every_command(run, table, save, out, tmp_path):
    frame = table("binary", 150).assign(churn=lambda frame: frame["churn"] == "yes")
    model = AutoClassifier(trials=1, n_jobs=1).fit(frame.drop(columns="churn"), frame["churn"])
    model.save(folder := tmp_path / "python")
    path = save(frame)
    assert run("predict", folder, path).table["churn"].tolist() == model.predict(frame).tolist()
    assert json.loads(run("score", folder, path, "--json").stdout)["rows"] == 150
    run("refit", folder, path, "--out", out)
    assert np.allclose(load(out).predict_proba(frame), model.predict_proba(frame))


def test_so_does_one_fitted_on_a_sparse_matrix(run, save, out, tmp_path):
    X = sparse.random(120, 6, density=0.5, random_state=0, format="csr")
    y = X @ np.arange(6)
    model = AutoRegressor(trials=1, n_jobs=1).fit(X, y)
    model.save(folder := tmp_path / "sparse")
    path = save(pd.DataFrame(X.toarray()).add_prefix("x").assign(target=y))
    run("refit", folder, path, "--out", out)
    for each in (folder, out):
        assert np.allclose(
            run("predict", each, path, "--interval", 0.5).table["target"], model.predict(X)
        )
    assert json.loads(run("score", out, path, "--json").stdout)["rows"] == 120


def test_a_spelling_that_the_program_cannot_read_alone_is_said(run, fitted, table, save, out):
    path = save(table("regression", 60, seed=1), sep=";", decimal=",")
    assert (
        "spells 'spend' otherwise" in run("refit", fitted("regression"), path, "--out", out).stdout
    )


def test_on_the_rows_that_chose_the_program_it_claims_no_more_than_the_search(
    run, copy, table, save, out
):
    folder = copy("regression")
    worse = facts_of(folder) | {"score": 99.0, "interval": [90.0, 108.0]}
    (folder / "run.json").write_text(json.dumps(worse))
    run("refit", folder, save(table("regression")), "--out", out)
    assert facts_of(out)["score"] == 99
