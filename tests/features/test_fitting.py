"""A model that is fitted on a project's features."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
from typer.testing import CliRunner

from crowdlearn import AutoRegressor, load
from crowdlearn.cli import app

AREA = '["width", "depth"], [lambda df: df.width * df.depth, SimpleImputer()]'


def test_an_estimator_with_features_saves_a_model_that_every_command_can_use(
    checkout, houses, tmp_path, monkeypatch
):
    checkout.run("accept", checkout.write("stream_1/area", AREA))
    X, y, data = houses.drop(columns="price"), houses["price"], checkout.project.data_path
    estimator = AutoRegressor(trials=1, n_jobs=1, features=checkout.folder).fit(X, y)
    assert "stream_1/area" in estimator.pipeline_[0].transform(X)
    expected = estimator.predict(X)
    estimator.save(tmp_path / "model")
    np.testing.assert_allclose(load(tmp_path / "model").predict(X), expected)

    monkeypatch.setattr(sys, "path", sys.path.copy())
    refit = ["refit", tmp_path / "model", data, "--out", tmp_path / "again"]
    CliRunner().invoke(app, list(map(str, refit)), catch_exceptions=False)
    np.testing.assert_allclose(load(tmp_path / "again").predict(X), expected)

    installed = os.pathsep.join([str(checkout.folder), *sys.path])
    command = [sys.executable, tmp_path / "model/pipeline.py", data, data, tmp_path / "out.csv"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": installed}, check=True)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["price"], expected)
