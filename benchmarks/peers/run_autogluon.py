"""AutoGluon with its default preset, or its best one."""

from pathlib import Path

import pandas as pd
from autogluon.tabular import TabularPredictor
from job import JOB, finish

PRESETS = {
    "": {"presets": "medium_quality"},
    "best": {"presets": "best_quality_v150", "dynamic_stacking": False},
}

predictor = TabularPredictor(
    label=JOB["target"],
    problem_type=JOB["task"],
    eval_metric=JOB["metric"],
    path=str(Path(JOB["out"]).with_name("model")),
)
predictor.fit(pd.read_csv(JOB["train"]), time_limit=JOB["seconds"], **PRESETS[JOB["preset"]])
predictor.persist()
if JOB["task"] == "regression":
    finish(lambda rows: predictor.predict(rows).to_numpy(), None)
else:
    finish(lambda rows: predictor.predict_proba(rows).to_numpy(), predictor.class_labels)
