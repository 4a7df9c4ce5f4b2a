"""Grammars through the real commands, on a table with gaps, categories and text."""

import json

from crowdlearn import AutoRegressor
from crowdlearn.cli.grammar import grammar
from crowdlearn.search.grammar import identity

OWN = """
START = sequence(parallel(PCA(n_components=2 | 3), GaussianNB()), LinearDiscriminantAnalysis())
    | sequence(RFE(estimator=LinearSVC(), step=0.5), LinearDiscriminantAnalysis())
"""


def test_grammar_prints_rules_and_sizes(crowdlearn, capsys):
    text = crowdlearn("grammar", "paper").stdout
    assert "START = CLASSIF | sequence(PRE, CLASSIF)" in text
    assert "193,515" in text
    grammar("default", depth=4, as_json=True)
    sizes = json.loads(capsys.readouterr().out)["sizes"]
    assert len(sizes) == 4
    assert sizes[-1] > 10_000


def test_a_fit_stays_inside_the_users_grammar(crowdlearn, customers, grammar_file, tmp_path):
    customers("tier").to_csv(table := tmp_path / "table.csv", index=False)
    options = ["--grammar", grammar_file(OWN), "--strategy", "mcts", "--trials", 5, "--jobs", 1]
    crowdlearn("fit", table, "--target", "tier", "--out", tmp_path / "model", *options)
    trials = json.loads((tmp_path / "model/run.json").read_text())["trials"]
    assert [trial["status"] for trial in trials] == ["ok"] * 3
    source = (tmp_path / "model/pipeline.py").read_text()
    assert "LinearDiscriminantAnalysis" in source
    assert "LGBM" not in source


def test_an_interpretable_model_takes_gaps_that_training_never_saw(customers):
    table = customers("bill")
    X, y = table.drop(columns="bill"), table["bill"]
    model = AutoRegressor(grammar="interpretable", trials=4, n_jobs=1).fit(X, y)
    assert model.score(X.assign(age=X["age"].mask(X.index < 5)), y) > 0.7
    assert "LGBM" not in model.source_


def test_a_rule_that_nothing_leads_to_is_named(grammar_file, capsys):
    grammar(grammar_file("START = SVC(C=SIZE)\nSIZE = 1 | 2\nSPARE = PCA(n_components=1 | 2)"))
    assert "# START never leads to SPARE.\n" in capsys.readouterr().out


def test_a_grammar_is_known_by_its_rules_and_depth(grammar_file):
    first = identity(grammar_file("START = SVC()"), None)
    assert first == identity(grammar_file("START = SVC()  # The same."), None)
    others = [identity(grammar_file("START = NuSVC()"), None), identity("default", 3)]
    assert len({first, *others, identity("default", None)}) == 4
