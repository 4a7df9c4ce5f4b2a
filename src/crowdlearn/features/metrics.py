"""Continuous metrics: how well the accepted features predict the withheld rows."""

import json
from typing import Any

import numpy as np

from crowdlearn.features.baseline import Baseline
from crowdlearn.features.data import Data
from crowdlearn.features.git import MAIN, Git
from crowdlearn.features.raw import raw_features
from crowdlearn.features.scaffold import BADGE, badge
from crowdlearn.features.state import State
from crowdlearn.table.metrics import METRICS

HISTORY = "metrics.jsonl"
METRIC_OF_TASK = {"regression": "r2", "binary": "roc_auc", "multiclass": "accuracy"}


def measure(state: State, data: Data) -> dict[str, Any]:
    """Fit the gate's baseline model to the development rows, and score the others."""
    config, sample, split = state.config, data.everything, data.split
    features = state.features()
    if config.raw_columns:
        features += raw_features(data.development.rows[config.useful_columns])
    model = Baseline(data.development, features)
    in_logs = data.development.in_logs
    outcome = np.log1p(sample.y.clip(min=0)) if in_logs else sample.y
    predicted = model.loss.predictions(
        model.predict(sample.matrix(features, split), outcome, split)
    )
    metric = METRICS[METRIC_OF_TASK[config.task]].for_task(config.task, _positive(config.task))
    score = metric.score(sample.y[split.valid], np.expm1(predicted) if in_logs else predicted)
    proposed = len({verdict.feature for verdict in state.ledger.verdicts if verdict.digest})
    return {
        "version": state.version,
        "metric": metric.name,
        "score": round(score, 4),
        "withheld_rows": len(split.valid),
        "features": len(state.sources),
        "proposed": proposed,
        "compactness": round(len(state.sources) / max(proposed, 1), 4),
    }


def _positive(task: str) -> int | None:
    return 1 if task == "binary" else None


def publish(git: Git, figures: dict[str, Any]) -> None:
    """On main, add the figures to the history unless they are its last line, and draw the badge."""
    if git.branch != MAIN:
        return
    history, line = git.folder / HISTORY, json.dumps(figures) + "\n"
    before = history.read_text(encoding="utf-8") if history.exists() else ""
    if not before.endswith(line):
        history.write_text(before + line, encoding="utf-8", newline="\n")
    picture = badge(figures["metric"], f"{figures['score']:.3f}")
    (git.folder / BADGE).write_text(picture, encoding="utf-8", newline="\n")
    git.commit([HISTORY, BADGE], f"Record the metrics: {figures['metric']} {figures['score']}")
