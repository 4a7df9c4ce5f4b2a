import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def like(run, fitted, table, save):
    """The submission for a sample whose ids are reversed, and the plain predictions to match."""

    def like(task, columns, *options, ids=None, status=0):
        new = table(task, 12, seed=1)
        sample = pd.DataFrame((ids or {"customer_id": new["customer_id"][::-1]}) | columns)
        command = ["predict", fitted(task), save(new)]
        done = run(*command, "--like", save(sample, "sample.csv"), *options, status=status)
        if status:
            return done.stderr
        assert list(done.table) == list(sample)
        assert done.table.iloc[:, 0].tolist() == sample.iloc[:, 0].tolist()
        plain = run(*command, *["--proba"] * (task not in ("regression", "several"))).table
        return done.table, plain[::-1].reset_index(drop=True)

    return like


@pytest.mark.parametrize(
    ("task", "columns", "options", "expected"),
    [
        ("binary", {"churn": "no"}, [], ["churn"]),
        ("binary", {"Prediction": 0.5}, [], ["p_yes"]),
        ("binary", {"churn": "no"}, ["--proba"], ["p_yes"]),
        ("binary", {"yes": 0.5, "no": 0.5}, [], ["p_yes", "p_no"]),
        ("multiclass", {"Tier": "low"}, [], ["tier"]),
        ("multiclass", {"t_top": 0, "t_low": 1, "t_mid": 0}, [], ["p_top", "p_low", "p_mid"]),
        ("multilabel", {"big": 0.5, "churn": 0.5}, [], ["p_big", "p_churn"]),
        ("regression", {"Expected": 0}, [], ["bill"]),
        ("several", {"tip": 0, "bill": 0}, [], ["tip", "bill"]),
    ],
)
def test_it_has_the_columns_the_order_and_the_kind_of_the_sample(
    task, columns, options, expected, like
):
    submission, plain = like(task, columns, *options)
    assert np.array_equal(submission[list(columns)], plain[expected])


def test_without_a_shared_id_rows_go_by_position(like):
    submission, plain = like("regression", {"Label": 0}, ids={"ImageId": range(1, 13)})
    assert submission["Label"].tolist() == plain["bill"][::-1].tolist()


def test_the_id_may_have_another_name_in_the_table(like, table):
    ids = {"Key": table("regression", 12, seed=1)["customer_id"][::-1]}
    submission, plain = like("regression", {"bill": 0}, "--id", "customer_id", ids=ids)
    assert submission["bill"].equals(plain["bill"])


@pytest.mark.parametrize(
    ("columns", "ids", "message"),
    [
        ({"churn": "no"}, {"customer_id": [1000, 5]}, "asks for the ids '5'"),
        ({"churn": "no"}, {"Key": [1, 2]}, "share no id column"),
        ({"churn": "no"}, {"plan": ["basic", "plus"]}, "more than once"),
        ({"a": 0, "b": 0}, None, "do not show where"),
    ],
)
def test_a_sample_that_does_not_fit_is_refused(columns, ids, message, like):
    assert message in like("binary", columns, ids=ids, status=2)


def test_with_labels_0_and_1_the_probability_is_of_1_though_0_is_rarer(run, fit, table, save):
    frame = table("binary").assign(churn=lambda frame: (frame["age"] > 30).astype(int))
    path = save(frame)
    folder = fit(path, ["churn"])
    sample = save(frame[["customer_id"]].assign(churn=0.0), "sample.csv")
    chances = run("predict", folder, path, "--like", sample).table["churn"]
    assert chances.dtype == float
    assert (chances.round() == frame["churn"]).mean() > 0.9
