import io

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics


def read(fit):
    return pd.read_csv(io.StringIO(fit.files["out_of_fold.csv"]))


def test_there_is_a_line_for_each_row(each_fit):
    rows, run = read(each_fit), each_fit.estimator.run_
    assert rows["row"].tolist() == list(range(1, len(each_fit.table) + 1))
    validated = rows["status"] == "validated"
    assert validated.sum() == run["validated_rows"]
    for name in run["targets"]:
        assert rows[f"{name}_predicted"].notna().equals(validated)


def test_rows_without_a_target_do_not_shift_the_others(fits):
    rows, table = read(fits("binary")), fits("binary").table
    assert rows["customer_id"].equals(table["customer_id"])
    assert (rows["status"] == "no target").equals(table["churn"].isna())
    assert rows["churn_actual"].str.removeprefix("'").equals(table["churn"])


def test_labels_are_inert_and_give_the_reported_score(fits):
    rows, run = read(fits("binary")).dropna(), fits("binary").estimator.run_
    assert {label[:2] for label in rows["churn_predicted"]} == {"no", "'="}
    actual, predicted = (rows[f"churn_{k}"].str.removeprefix("'") for k in ("actual", "predicted"))
    score = metrics.f1_score(actual, predicted, pos_label=run["positive"])
    assert score == pytest.approx(run["score"])
    assert metrics.roc_auc_score(actual == "no", rows["p_no"]) > 0.8


def test_amounts_are_in_their_own_units_and_the_past_is_not_validated(fits):
    fit = fits("regression")
    rows = read(fit)
    validated, joined = rows["status"] == "validated", fit.table["joined"]
    assert set(rows["status"]) == {"validated", "not validated"}
    assert joined[~validated].max() < joined[validated].min()
    bills, predicted = fit.table["bill"][validated], rows["bill_predicted"][validated]
    np.testing.assert_allclose(rows["bill_actual"][validated], bills)
    score = metrics.root_mean_squared_log_error(bills, predicted)
    assert score == pytest.approx(fit.estimator.run_["score"])


def test_each_label_has_its_own_chance(fits):
    fit = fits("multilabel")
    rows, names = read(fit), ["churn", "old"]
    losses = [metrics.log_loss(fit.table[name] == "yes", rows[f"p_{name}"]) for name in names]
    assert np.mean(losses) == pytest.approx(fit.estimator.run_["score"])
    assert (rows["old_predicted"] == "yes").equals(rows["p_old"] > 0.5)
