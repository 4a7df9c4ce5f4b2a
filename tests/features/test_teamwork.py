"""Whole stories, on real git."""

import json
import pickle
import sys

import cloudpickle
import numpy as np
import pandas as pd
import pytest

from crowdlearn import InputError
from crowdlearn.features import attach
from crowdlearn.features.ideas import ideas_for
from crowdlearn.features.state import State
from crowdlearn.program.printer import build

WIDTH = '"width", SimpleImputer()'
AREA = '["width", "depth"], [lambda df: df.width * df.depth, SimpleImputer()]'
TOWN = '"town", OneHotEncoder(handle_unknown="ignore")'
RECENT = '"cases", [Lag(1, order_by="week", by="city"), SimpleImputer()]'


def outcomes(checkout):
    lines = (checkout.folder / "ledger.jsonl").read_text().splitlines()
    return [(entry["feature"], entry["outcome"]) for entry in map(json.loads, lines)]


def test_three_contributors_a_revision_a_prune_metrics_and_a_fit(checkout, crowdlearn, houses):
    checkout.propose("one", "stream_1/width", WIDTH)
    checkout.propose("two", "stream_2/feet", '"width", [lambda m: m * 3.28, SimpleImputer()]')
    checkout.propose("three", "stream_3/age", '"age", lambda age: age.lg()')
    assert "accepted" in checkout.run("check", "two")
    assert "accepted" in checkout.run("accept", "one")
    assert "one" in checkout.git("branch", "--merged")

    # The second branch has not seen the first, and is still judged against it.
    checkout.git("switch", "two")
    locally = checkout.run("check", status=1)
    assert "redundant: it follows stream_1/width" in locally
    checkout.git("switch", "main")
    assert checkout.run("accept", "two", status=1) == locally
    assert "raises AttributeError at line 7" in checkout.run("accept", "three", status=1)

    checkout.propose("worse", "stream_1/width", '"width", lambda width: width > 13')
    assert "but the accepted version" in checkout.run("check", "worse", status=1)
    checkout.propose("both", "stream_1/width", '["width", "depth"], SimpleImputer()')
    checkout.run("accept", "both")
    for label, arguments in [("stream_2/town", TOWN), ("stream_3/area", AREA)]:
        checkout.propose(label, label, arguments)
        checkout.run("accept", label)

    before = checkout.git("rev-parse", "HEAD")
    assert checkout.run("prune").startswith("stream_1/width: can go.")
    assert checkout.git("rev-parse", "HEAD") == before
    checkout.run("prune", "--apply")
    assert outcomes(checkout) == [
        ("stream_1/width", "accepted"),
        ("stream_2/feet", "rejected"),
        ("stream_3/age", "rejected"),
        ("stream_1/width", "revised"),
        ("stream_2/town", "accepted"),
        ("stream_3/area", "accepted"),
        ("stream_1/width", "pruned"),
    ]
    assert json.loads(checkout.run("list", "--json"))["unused_columns"] == ["age", "built"]

    figures = json.loads(checkout.run("metrics", "--json"))
    assert figures["score"] > 0.95
    assert (figures["withheld_rows"], figures["compactness"]) == (120, 0.4)
    assert f"{figures['score']:.3f}" in checkout.git("show", "main:badge.svg")
    assert checkout.git("status", "--porcelain") == ""
    assert ".csv" not in checkout.git("log", "--all", "--name-only", "--format=")

    data, model = checkout.folder / "data/table.csv", checkout.folder.with_name("model")
    options = ["--features", checkout.folder, "--trials", 2, "--jobs", 1, "--out", model]
    crowdlearn("fit", data, "--target", "price", *options)
    assert "ProjectFeatures(" in (model / "pipeline.py").read_text()
    checkout.run("prune", "stream_3/area", "--apply")
    fitted = pickle.loads((model / "model.pkl").read_bytes())
    assert "stream_3/area" in fitted[0].transform(houses)
    assert np.corrcoef(fitted.predict(houses), houses["price"])[0, 1] > 0.98


def test_ci_reaches_the_verdict_of_a_laptop(checkout, monkeypatch):
    checkout.propose("one", "stream_1/width", WIDTH)
    checkout.propose("two", "stream_2/area", AREA)
    checkout.run("accept", "one")
    runner = type(checkout)(checkout.folder.with_name("runner"))
    checkout.git("clone", ".", runner.folder)
    runner.git("switch", "--detach", "origin/main")
    runner.git("branch", "-D", "main")
    runner.git("merge", "origin/two")
    with pytest.raises(InputError, match="data is never committed"):
        runner.run("check")
    monkeypatch.setenv("CROWDLEARN_DATA", str(checkout.folder / "data/table.csv"))
    assert runner.run("check") == checkout.run("check", "two")


def test_features_merged_by_hand_are_judged_and_uncommitted_work_stays(checkout):
    checkout.git("add", checkout.write("stream_1/width", WIDTH))
    checkout.git("add", merged := checkout.write("stream_2/broken", '"age"'))
    checkout.git("commit", "-m", "Merge two")
    draft = checkout.write("stream_3/draft", '"age"')
    with pytest.warns(UserWarning, match="left out: .*stream_2/broken"):
        checkout.project.metrics()
    checkout.run("accept", status=1)
    assert (merged.exists(), draft.exists()) == (False, True)
    checkout.run("accept")
    assert [outcome for _, outcome in outcomes(checkout)] == ["accepted", "rejected", "rejected"]

    checkout.propose("other", "stream_1/width", AREA)
    checkout.write("stream_1/width", WIDTH + ', description="Unsaved thoughts."')
    with pytest.raises(InputError, match="uncommitted changes"):
        checkout.run("accept", "other")
    with pytest.raises(InputError, match="not the version that was accepted"):
        checkout.run("build")
    assert "values are unchanged" in checkout.run("accept", "features/stream_1/width.py")


def test_a_broken_accepted_feature_stops_everything_until_it_is_revised(checkout, monkeypatch):
    fragile = '"width", [lambda w: w * int(__import__("os").environ["SCALE"]), SimpleImputer()]'
    monkeypatch.setenv("SCALE", "2")
    checkout.run("accept", checkout.write("stream_1/width", fragile))
    monkeypatch.delenv("SCALE")
    checkout.propose("area", "stream_2/area", AREA)
    for words in (["build"], ["metrics"], ["prune"], ["accept", "area"]):
        with pytest.raises(InputError, match=r"stream_1/width is broken\. It raises KeyError"):
            checkout.run(*words)
    assert "revised" in checkout.run("accept", checkout.write("stream_1/width", WIDTH))


def test_a_fitted_step_outlives_the_project_but_is_not_refitted_on_other_features(
    checkout, houses, monkeypatch
):
    checkout.run("accept", checkout.write("stream_1/area", AREA))
    extension = attach(checkout.folder)
    monkeypatch.setattr(sys, "path", [*extension.paths, *sys.path])
    X, y = houses.drop(columns="price"), houses["price"]
    step = build(extension.step, {})
    values, saved = step.fit_transform(X.astype(str), y), cloudpickle.dumps(step)
    pd.testing.assert_frame_equal(values, checkout.project.build())
    checkout.run("accept", checkout.write("stream_2/town", TOWN))
    pd.testing.assert_frame_equal(pickle.loads(saved).transform(X), values)
    with pytest.raises(InputError, match="have changed since"):
        step.fit(X, y)


def test_history_feeds_the_lags_of_a_fitted_step(blank, weeks, monkeypatch):
    blank.init(weeks, "--target", "cases", "--group", "city", "--order-by", "week")
    blank.run("accept", blank.write("stream_1/recent", RECENT))
    monkeypatch.syspath_prepend(blank.folder)
    X, y = weeks.drop(columns="cases"), weeks["cases"]
    step = build(attach(blank.folder).step, {}).fit(X[:400], y[:400])
    with pytest.warns(UserWarning, match="98 of 100 rows lie further ahead"):
        assert step.transform(X[400:]).iloc[-1, 0] == y[399]
    values = step.remember(weeks.astype(str)).transform(X[400:])
    assert values["stream_1/recent"].tolist() == y[398:-2].tolist()


def test_suggestions_face_the_gate(blank, houses):
    blank.init(houses, "--target", "price", "--raw-columns")
    written = blank.run("suggest", "--count", 4).split()
    assert len(written) == 4
    verdicts = {verdict.feature: verdict for verdict in blank.project.accept()}
    assert all(verdict.bid for verdict in verdicts.values())
    assert any(verdicts[label] for label in verdicts if "_times_" in label), verdicts
    assert not all(verdicts.values())


def test_a_forecast_is_offered_its_past_and_no_neighbours_in_time(blank, weeks):
    options = ["--target", "cases", "--group", "city", "--order-by", "week", "--horizon", 2]
    first, *others = blank.init(weeks, *options).project.suggest(100)
    assert not any("near_in_week" in path.name for path in others)
    assert 'lag=2, order_by="week", by="city"' in first.read_text()
    blank.run("accept", first)


def test_ideas_for_columns_in_any_script_have_names_of_their_own(pristine):
    rows = pristine.project.rows[["width", "depth", "age"]].set_axis(list("幅奥齢"), axis=1)
    ideas = list(ideas_for(rows, State.on_disk(pristine.folder).config, in_logs=False))
    assert len({idea.name for idea in ideas}) == len(ideas) > 20
