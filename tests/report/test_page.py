import io
import re
import sys
from dataclasses import replace
from html import unescape

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.base import clone
from typer.testing import CliRunner

from crowdlearn import AutoRegressor, load
from crowdlearn.cli.project import app
from crowdlearn.model import report as package
from crowdlearn.model.report import Evidence, probing, report, seconds_for_report
from crowdlearn.model.report.charts import Axis
from crowdlearn.model.report.classes import _running_counts, class_quality
from crowdlearn.model.report.probing import Prober
from crowdlearn.model.report.segments import cut
from crowdlearn.model.report.verdict import verdict
from crowdlearn.model.report.wording import figure, percent
from crowdlearn.search.clock import Clock

ODD = """from crowdlearn.features import Feature

feature = Feature("parcel_id", lambda ids: ids.fillna(0) % 2)
"""


def words(page):
    page = re.sub(r"(?s)<(style|pre)>.*?</\1>", "", page)
    return " ".join(unescape(re.sub("<[^>]*>", " ", page)).split())


def with_run(evidence, **changes):
    return replace(evidence, model=replace(evidence.model, run=evidence.run | changes))


def test_every_kind_of_fit_gets_every_part(each_fit):
    text = words(each_fit.page)
    assert each_fit.page.count("<h2>") == 6
    assert not re.search(r"could not be made|no time|\b(nan|inf|None)\b", text)
    for score in each_fit.estimator.run_["score"], each_fit.estimator.run_["dummy_score"]:
        assert figure(score) in text


def test_no_rare_cell_reaches_the_page(fits):
    assert "secret price" in str(fits("binary").estimator.run_["notes"])
    assert "secret" not in fits("binary").page + fits("text").page
    assert re.search("Words in note .* angry ", words(fits("text").page))


def test_the_columns_that_cause_the_outcome_lead(fits, markup):
    evidence = fits("binary").evidence
    shifts = Prober(evidence, np.inf).importance(evidence.run["needed"]).shifts
    assert set(list(shifts)[:3]) == {f"age{markup}", "note", "plan"}


def test_main_effects_have_the_true_shape(fits, markup):
    evidence = fits("binary").evidence
    age, plan = (
        cut(evidence.prepared.schema.columns[n], evidence) for n in (f"age{markup}", "plan")
    )
    prober = Prober(evidence, np.inf)
    prober.importance(["plan"])
    by_age, by_plan = (outputs[:, 0] for outputs in prober.effects([age, plan]).values())
    if evidence.names == ["no"]:
        by_age, by_plan = 1 - by_age, 1 - by_plan
    assert np.corrcoef(by_age, np.arange(len(by_age)))[0, 1] > 0.9
    assert plan.labels[by_plan.argmax()] == f"basic{markup}"


def test_a_column_that_only_a_team_feature_reads_is_credited(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    rng, project, data = np.random.default_rng(0), tmp_path / "parcels", tmp_path / "parcels.csv"
    table = pd.DataFrame({"parcel_id": rng.permutation(200), "rain": rng.random(200)})
    table["fee"] = 10 * (table["parcel_id"] % 2) + rng.random(200)
    table.to_csv(data, index=False)
    feature = project / "features" / "team" / "odd.py"
    CliRunner().invoke(app, ["init", str(project), "--data", str(data), "--target", "fee"])
    feature.parent.mkdir()
    feature.write_text(ODD)
    gate = CliRunner().invoke(app, ["accept", str(feature), "--project", str(project)])
    assert gate.exit_code == 0, gate.output
    model = AutoRegressor(trials=1, n_jobs=1, features=project)
    model.fit(table.drop(columns="fee"), table["fee"]).save(tmp_path / "model")
    text = words((tmp_path / "model" / "report.html").read_text("utf-8"))
    assert "relies most on “parcel_id”" in text
    assert "parcel_id Input to the team's features" in text


def test_the_noisy_group_is_found_weakest(fits):
    assert re.search("Where it is weakest .* plan: pro .* All rows", words(fits("regression").page))


def test_the_confusion_matrix_is_weighted_and_agrees_with_the_score(fits):
    fit = fits("multiclass")
    cells = class_quality(fit.evidence).blocks[0].rows
    counts = np.array([[float(cell.text) for cell in row[1:]] for row in cells])
    rows = pd.read_csv(io.StringIO(fit.files["out_of_fold.csv"]))
    weights = fit.table["weight"].to_numpy()
    rows, weights = rows[weights > 0], weights[weights > 0] / weights[weights > 0].mean()
    expected = metrics.confusion_matrix(
        rows.tier_actual, rows.tier_predicted, sample_weight=weights
    )
    np.testing.assert_allclose(counts, expected, atol=0.5)
    assert verdict(fit.evidence).facts[0][0] == percent(fit.estimator.run_["score"])


def test_the_roc_curve_has_the_area_that_scikit_learn_finds():
    rng = np.random.default_rng(0)
    chances, weights = rng.random(3000).round(2), rng.random(3000)
    actual = rng.random(3000) < chances**3
    hits, alarms = _running_counts(chances, actual, weights)
    area = np.trapezoid(np.r_[0, hits] / hits[-1], np.r_[0, alarms] / alarms[-1])
    expected = metrics.roc_auc_score(actual, chances, sample_weight=weights)
    assert area == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("score", "interval", "expected"),
    [
        (0.3, [0.2, 0.4], "far better"),
        (0.8, [0.7, 0.9], "clearly better"),
        (0.95, [0.94, 0.96], "a little better"),
        (0.8, [0.5, 1.1], "not clear"),
        (1.1, [1.05, 1.2], "no better"),
        (None, [None, None], "too few rows"),
    ],
)
def test_the_verdict_claims_no_more_than_the_interval_allows(fits, score, interval, expected):
    evidence = with_run(fits("regression").evidence, score=score, interval=interval, dummy_score=1)
    assert expected in verdict(evidence).title


def test_what_weakens_the_score_is_said_at_the_top(fits):
    split = {"flag": "--group", "column": "town", "score": 0.9, "usual_score": 0.2}
    changes = {"fitted_rows": 100, "other_split": split, "left_out": {"paid": "a leak: it copies"}}
    cautions = " ".join(verdict(with_run(fits("regression").evidence, **changes)).cautions)
    assert all(part in cautions for part in ("100 of the 600 rows", "0.9, not 0.2", "“paid”"))


def test_a_very_late_run_keeps_the_verdict_and_the_program(fits, monkeypatch):
    monkeypatch.setattr(package, "BRIEF", -1)
    page = report(fits("binary").evidence, seconds=-1)
    assert "than a guess" in page
    assert "def build_pipeline" in page
    assert "<svg" not in page
    assert page.count("There was no time for this part") == 4


def test_without_time_to_ask_the_model_the_page_says_what_it_shows(fits, monkeypatch):
    monkeypatch.setattr(probing, "FEWEST_SECONDS", 1000)
    monkeypatch.delattr(Evidence, "predict")
    text = words(report(fits("binary").evidence, seconds=500))
    assert "Columns that go with the predictions" in text
    assert not re.search("What if|could not be made", text)


@pytest.mark.parametrize("row_seconds", [1e-5, 3e-4, 2e-3])
def test_questions_to_the_model_end_by_the_deadline(fits, monkeypatch, row_seconds):
    evidence, now = fits("multiclass").evidence, [0.0]

    def predict(_, table):
        now[0] += 0.03 + row_seconds * len(table)
        return np.zeros((len(table), 3))

    monkeypatch.setattr(Evidence, "predict", predict)
    monkeypatch.setattr(probing, "time", lambda: now[0])
    prober, columns = Prober(evidence, 0.6), evidence.prepared.schema.columns
    assert prober.importance(evidence.run["needed"])
    prober.effects([cut(columns[name], evidence) for name in evidence.run["needed"]])
    assert now[0] <= 0.6


def test_the_report_gets_at_most_a_tenth_of_the_time():
    assert seconds_for_report(Clock(60)) == 6
    assert seconds_for_report(Clock(60, start=0)) < 0


@pytest.mark.parametrize("broken", ["verdict", "influence", "in_words"])
def test_a_failure_costs_only_its_own_part(fits, monkeypatch, caplog, broken):
    monkeypatch.setattr(package, broken, lambda *_: {}["secret"])
    page = report(fits("tiny").evidence)
    assert page.count("could not be made (KeyError)") == 1
    assert ("ROC curve" in page) == (broken != "in_words")
    assert "secret" in caplog.text
    assert "secret" not in page


def test_a_notebook_shows_the_summary_of_a_fitted_or_loaded_model(fits, tmp_path):
    estimator = fits("binary").estimator
    summary = estimator._repr_mimebundle_()["text/html"]
    assert summary in fits("binary").page
    assert "A guess" in summary
    assert "<h2>" not in summary
    estimator.save(tmp_path)
    assert load(tmp_path)._repr_mimebundle_()["text/html"] == summary
    assert "A guess" not in clone(estimator)._repr_mimebundle_()["text/html"]


@given(st.lists(st.floats(-(2.0**63), 2.0**63, width=32), min_size=1, max_size=4))
def test_an_axis_holds_its_values_under_distinct_labels(values):
    axis = Axis.around("", values)
    slack = 1e-5 * (axis.high - axis.low)
    assert axis.low - slack <= min(values) <= max(values) <= axis.high + slack
    assert 2 <= len({label for _, label in axis.ticks}) == len(axis.ticks) <= 8
