"""FLAML with its defaults."""

import pandas as pd
from flaml import AutoML
from job import JOB, finish

rows = pd.read_csv(JOB["train"])
target = rows.pop(JOB["target"])
regression = JOB["task"] == "regression"
automl = AutoML()
automl.fit(
    rows,
    target,
    task="regression" if regression else "classification",
    metric=JOB["metric"],
    time_budget=JOB["seconds"],
)
if regression:
    finish(automl.predict, None)
else:
    finish(automl.predict_proba, automl.classes_)
