import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from crowdlearn import Feature, InputError
from crowdlearn.features.accepters import find_accepter
from crowdlearn.features.ledger import Ledger, Verdict
from crowdlearn.features.sample import Sample

HeldOut, LeastSquares = find_accepter("held_out"), find_accepter("ols")
RNG = np.random.default_rng(0)
ROWS = pd.DataFrame(RNG.normal(size=(1000, 2)), columns=["a", "b"])
NOISE = RNG.normal(size=1000)
A, B = Feature("a"), Feature("b")


def test_alpha_investing_pays_for_every_test_and_earns_for_new_features():
    ledger, bids = Ledger(), []
    for outcome in ["rejected"] * 3 + ["accepted", "revised"]:
        bids.append(ledger.next_bid)
        ledger = Ledger.parse(str(ledger.plus(Verdict("a/b", outcome, "", bid=bids[-1]))))
    assert bids[:4] == [0.25, 0.0625, 0.03125, 0.01953125]
    assert ledger.next_bid == pytest.approx((1 - sum(bids)) / 12)
    assert ledger.plus(Verdict("a/broken", "rejected", "")).next_bid == ledger.next_bid


@pytest.mark.parametrize("signal", [ROWS.b.abs(), np.sign(ROWS.a) * np.sign(ROWS.b)])
def test_the_default_sees_what_only_trees_can_use(signal):
    sample = Sample(ROWS, (ROWS.a + signal + NOISE / 2).to_numpy())
    assert HeldOut(sample, [A]).test(B).p_value < 1e-4
    assert LeastSquares(sample, [A]).test(B).p_value > 0.01


def test_classes_have_no_order():
    codes = np.array([0, 2, 1, 0])[np.digitize(ROWS.b + NOISE / 2, [-1, 0, 1])]
    accepter = HeldOut(Sample(ROWS, codes), [])
    assert accepter.test(B).p_value < 1e-6 < 0.05 < accepter.test(A).p_value
    with pytest.raises(InputError, match="more than two classes"):
        LeastSquares(Sample(ROWS, codes), [])


@pytest.mark.parametrize("accepter", [HeldOut, LeastSquares])
def test_a_rescaled_copy_adds_nothing(accepter):
    sample = Sample(ROWS, (ROWS.a + NOISE).to_numpy())
    assert accepter(sample, [A]).test(Feature("a", lambda a: 3 * a + 1)).p_value == 1


def test_least_squares_counts_the_rank_gained():
    accepter = LeastSquares(Sample(ROWS, (ROWS.b / 10 + NOISE).to_numpy()), [A])
    padded = Feature(["a", "b"], lambda df: df.assign(again=df.b))
    assert accepter.test(padded).p_value == pytest.approx(accepter.test(B).p_value)


def test_wide_and_target_encoded_noise_is_no_evidence_for_a_rare_class():
    codes = pd.DataFrame(np.random.default_rng(1).integers(0, 60, (1000, 12))).rename(columns=str)
    sample = Sample(ROWS.join(codes), (ROWS.a + NOISE > 2.3).to_numpy(int))
    accepter = HeldOut(sample, [A])
    encoders = [OneHotEncoder(handle_unknown="ignore"), TargetEncoder()] * 6
    found = [accepter.test(Feature(name, step)) for name, step in zip(codes, encoders, strict=True)]
    assert min(evidence.p_value for evidence in found) > 0.01


def test_a_feature_that_only_names_the_group_is_no_evidence():
    groups = np.arange(1000) // 25
    levels = np.random.default_rng(2).normal(size=(2, 40))
    rows, y = pd.DataFrame({"a": levels[0, groups]}), levels[1, groups] + NOISE / 5
    assert HeldOut(Sample(rows, y), []).test(A).p_value < 1e-6
    assert HeldOut(Sample(rows, y, groups), []).test(A).p_value > 0.05
