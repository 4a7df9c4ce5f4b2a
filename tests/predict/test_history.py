import json
import sys

import numpy as np
import pandas as pd
import pytest

from crowdlearn.features import attach

LAG = """from sklearn.impute import SimpleImputer

from crowdlearn.features import Feature, Lag

feature = Feature("cases", [Lag(1, order_by="week", by="city"), SimpleImputer()])
"""


def test_lags_follow_the_history_through_every_command(run, fit, save, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    rng, project, out = np.random.default_rng(0), tmp_path / "outbreaks", tmp_path / "out"
    cases = pd.DataFrame(rng.normal(size=(200, 2))).ewm(alpha=0.2).mean() * 40 + 100
    weeks = pd.DataFrame(
        {
            "city": ["north", "south"] * 200,
            "week": pd.date_range("2015-01-05", periods=200, freq="7D").repeat(2).astype(str),
            "cases": cases.to_numpy().ravel().round(1),
        }
    )
    train, later = save(weeks[:300], "train.csv"), save(weeks[300:], "later.csv")
    new = save(weeks[300:].drop(columns="cases"))
    run(
        "project",
        "init",
        project,
        "--data",
        train,
        "--target",
        "cases",
        "--order-by",
        "week",
        "--group",
        "city",
    )
    (project / "features" / "team").mkdir()
    (project / "features" / "team" / "last_week.py").write_text(LAG)
    run("project", "accept", project / "features" / "team" / "last_week.py", "--project", project)
    folder = fit(train, ["cases"], extension=attach(project))

    def error(done):
        return np.sqrt(np.mean((done.table["cases"] - weeks["cases"][300:].to_numpy()) ** 2))

    blind = run("predict", folder, new)
    assert blind.stderr.startswith("Warning: 98 of 100 rows lie further ahead")
    informed = run("predict", folder, new, "--history", later, "--explain", 1)
    assert informed.stderr == ""
    assert error(informed) < 0.9 * error(blind)
    scored = json.loads(run("score", folder, later, "--json").stdout)
    assert scored["score"] == pytest.approx(error(informed))

    sys.path[:] = [path for path in sys.path if path != str(project)]
    run("refit", folder, save(weeks[:380], "more.csv"), "--out", out)
    facts = json.loads((out / "run.json").read_text())
    assert facts["score"] < 0.9 * facts["dummy_score"]
    assert "18 of 100 rows" in run("predict", out, new).stderr
