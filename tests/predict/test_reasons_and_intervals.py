import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest

from crowdlearn import load
from crowdlearn.model.intervals import bounds, calibrate
from crowdlearn.model.saved import Model
from crowdlearn.table.tidy import Tidy


def shops(rows, seed):
    """Sales are 100 up with a promotion, 60 down in the rain, and ten times as noisy in town."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "promo": rng.choice(["none yet", "=big"], rows, p=[0.75, 0.25]),
            "rain": rng.choice(["0 mm", "1 mm", "9 mm", "12 mm"], rows, p=[0.4, 0.3, 0.15, 0.15]),
            "place": rng.choice(["town", "country"], rows),
            "noise": rng.normal(size=rows).round(2),
        }
    )
    noise = rng.normal(size=rows) * np.where(frame["place"] == "town", 10, 1)
    wet = frame["rain"].isin(["9 mm", "12 mm"])
    return frame.assign(sales=200 + 100 * (frame["promo"] == "=big") - 60 * wet + noise)


@pytest.fixture(scope="module")
def sales(fit, tmp_path_factory):
    shops(800, 0).to_csv(path := tmp_path_factory.mktemp("shops") / "train.csv", index=False)
    return fit(path, ["sales"], trials=3)  # The third is linear, as the sales are.


def test_reasons_give_the_column_the_value_as_typed_the_direction_and_the_size(run, sales, save):
    new = shops(1, 1).assign(promo="=big", rain="12 mm")
    told = run("predict", sales, save(new), "--explain", 2).table.iloc[0]
    first, second = (told[name].rsplit(" ", 1) for name in ["reason_1", "reason_2"])
    assert (first[0], second[0]) == (
        "promo = =big: raises sales by",
        "rain = 12 mm: lowers sales by",
    )
    assert (float(first[1]), float(second[1])) == pytest.approx((75, 42), abs=10)


def test_a_row_has_the_same_reasons_in_any_batch(sales, monkeypatch):
    model, new = load(sales), shops(12, 1)
    whole = model.explain(new, 99)
    assert list(whole) == [f"reason_{n}" for n in range(1, 5)]
    monkeypatch.setattr("crowdlearn.model.effects.BATCH_ROWS", 70)
    pd.testing.assert_frame_equal(model.explain(new[::-1], 99)[::-1].reset_index(drop=True), whole)


def test_two_classes_are_told_by_the_odds_of_the_positive_one(fitted, table):
    model, new = load(fitted("binary")), table("binary", 2).assign(age=[79, 18], plan="plus")
    positive = model.run_["positive"]
    verbs = ["raises", "lowers"] if positive == "yes" else ["lowers", "raises"]
    for reason, age, verb in zip(model.explain(new, 1)["reason_1"], [79, 18], verbs, strict=True):
        assert reason.startswith(f"age = {age}: {verb} the odds of {positive} ")


def test_many_classes_are_told_by_the_odds_of_the_predicted_one(fitted, table):
    model, new = load(fitted("multiclass")), table("multiclass", 20, seed=1)
    for label, reason in zip(model.predict(new), model.explain(new, 1)["reason_1"], strict=True):
        assert f"the odds of {label} " in reason


def test_intervals_cover_each_kind_of_row_and_widen_with_its_noise(run, sales, save):
    new = shops(2000, 1)
    result = run("predict", sales, save(new), "--interval", 0.9).table
    low, high = result["sales_low"], result["sales_high"]
    assert np.allclose(load(sales).predict_interval(new), np.column_stack([low, high]))
    assert result["sales"].between(low, high).all()
    assert new["sales"].between(low, high).groupby(new["place"]).mean().between(0.83, 0.97).all()
    widths = (high - low).groupby(new["place"]).mean()
    assert widths["town"] > 3 * widths["country"]


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_columns_that_tell_nothing_do_not_narrow_the_intervals(coverage):
    rng, covered = np.random.default_rng(0), []
    for _ in range(20):
        frame = pd.DataFrame(rng.normal(size=(700, 30))).rename(columns=str)
        y, centre = rng.standard_t(2, 700) + rng.exponential(size=700), np.zeros(700)
        model = Model(Tidy(numbers=list(frame)), {"task": "regression"}, {})
        model.extras["intervals"] = calibrate(frame[:200], y[:200], centre[:200])
        low, high = bounds(model, frame[200:], centre[200:], coverage).T
        covered.append(np.mean((low <= y[200:]) & (y[200:] <= high)))
    assert np.mean(covered) == pytest.approx(coverage, abs=0.03)


def test_a_target_that_is_predicted_exactly_gets_no_width():
    model = Model(Tidy(), {"task": "regression"}, {})
    model.extras["intervals"] = calibrate(None, np.arange(50.0), np.arange(50.0))
    assert bounds(model, None, np.array([3.0]), 0.9).tolist() == [[3, 3]]


def test_several_targets_each_have_bounds(fitted, table):
    model, new = load(fitted("several")), table("several", 5)
    ends = model.predict_interval(new, 0.8)
    assert ends.shape == (5, 2, 2)
    assert np.all((ends[..., 0] < model.predict(new)) & (model.predict(new) < ends[..., 1]))


def test_the_pickle_names_no_module_of_ours_and_holds_no_training_row(sales):
    pickled = (sales / "model.pkl").read_bytes()
    words = [word for _, word, _ in pickletools.genops(pickled) if isinstance(word, str)]
    assert not [word for word in words if word.startswith("crowdlearn")]
    kept = pickle.loads(pickled).extras_["background"]
    sample = pd.DataFrame(kept["cells"], columns=kept["names"]).astype({"noise": float})
    assert len(sample.merge(shops(800, 0).drop_duplicates(kept["names"]))) < len(sample) / 2
