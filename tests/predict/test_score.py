import json

import numpy as np
import pytest
from sklearn import metrics

from crowdlearn import load


@pytest.fixture
def score(run, save):
    return lambda folder, frame: json.loads(run("score", folder, save(frame), "--json").stdout)


def under_metric(folder, metric):
    facts = json.loads((folder / "run.json").read_text())
    (folder / "run.json").write_text(json.dumps(facts | {"metric": metric}))
    return folder


@pytest.mark.parametrize(
    ("task", "metric", "scorer", "sign"),
    [
        ("binary", "log_loss", "neg_log_loss", -1),
        ("binary", "roc_auc", "roc_auc", 1),
        ("binary", "matthews_corrcoef", "matthews_corrcoef", 1),
        ("binary", "scorer", "neg_log_loss", -1),
        ("multiclass", "f1_macro", "f1_macro", 1),
        ("regression", "mae", "neg_mean_absolute_error", -1),
        ("several", "r2", "r2", 1),
    ],
)
def test_it_agrees_with_scikit_learn(task, metric, scorer, sign, score, copy, table):
    folder, new = under_metric(copy(task), metric), table(task, 80, seed=1)
    model = load(folder)
    y = new[model.run_["targets"]].squeeze()
    expected = sign * metrics.get_scorer(scorer)(model, new, y)
    assert score(folder, new)["score"] == pytest.approx(expected)


def test_several_labels_are_right_only_together(score, copy, table):
    folder, new = under_metric(copy("multilabel"), "accuracy"), table("multilabel", 80, seed=1)
    right = (load(folder).predict(new) == new[["churn", "big"]]).all(axis=1)
    assert score(folder, new)["score"] == pytest.approx(right.mean())


def test_it_compares_with_the_original_and_names_what_has_shifted(run, score, fitted, table, save):
    folder, new = fitted("regression"), table("regression", seed=1)
    usual = score(folder, new)
    assert (usual["comparison"], usual["shifts"]) == ("similar", [])
    assert usual["original"]["score"] == load(folder).run_["score"]
    said = run("score", folder, save(new.assign(spend=new["spend"] * 100))).stdout
    assert "this one is worse" in said
    assert "Column 'spend' has moved" in said


def test_rows_without_a_target_are_left_out_and_labels_may_be_respelled(score, fitted, table):
    new = table("binary", 60, seed=1)
    messy = new.assign(churn=new["churn"].str.upper().mask(new.index < 10, "?"))
    facts = score(fitted("binary"), messy)
    assert facts["score"] == pytest.approx(score(fitted("binary"), new[10:])["score"])
    assert facts["notes"] == ["Left out 10 of 60 rows that have no target."]


def test_a_new_class_counts_as_wrong(score, copy, table):
    folder, new = under_metric(copy("multiclass"), "accuracy"), table("multiclass", 50, seed=1)
    new["tier"] = np.where(new.index < 5, "gold", load(folder).predict(new))
    assert score(folder, new)["score"] == pytest.approx(0.9)


def test_one_row_has_a_score_but_no_comparison(score, fitted, table):
    facts = score(fitted("regression"), table("regression")[:1])
    assert facts["score"] > 0
    assert (facts["interval"], facts["comparison"]) == ([None, None], None)


@pytest.mark.parametrize(
    ("task", "change", "message"),
    [
        ("binary", lambda new: new[:0], "nothing to score"),
        ("binary", lambda new: new.assign(churn=""), "nothing to score"),
        ("binary", lambda new: new.drop(columns="churn"), "no column 'churn'"),
        ("binary", lambda new: new.replace({"churn": {"no": "nope"}}), "holds 'nope'"),
        ("regression", lambda new: new.assign(bill="high"), "holds 'high'"),
    ],
)
def test_a_table_that_cannot_be_scored(task, change, message, run, fitted, table, save):
    assert message in run("score", fitted(task), save(change(table(task))), status=2).stderr
