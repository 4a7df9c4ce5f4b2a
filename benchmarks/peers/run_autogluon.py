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
# It goes on without a model that fails, and a broken install would then flatter us.
for failure in predictor.model_failures().itertuples():
    if failure.exc_type in ("AttributeError", "ImportError", "ModuleNotFoundError", "TypeError"):
        raise SystemExit(f"{failure.model} is not installed properly: {failure.exc_str}")
predictor.persist()
if JOB["task"] == "regression":
    finish(lambda rows: predictor.predict(rows).to_numpy(), None)
else:
    finish(lambda rows: predictor.predict_proba(rows).to_numpy(), predictor.class_labels)
