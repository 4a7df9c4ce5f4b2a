"""Score predictions against known outcomes, and compare that with what the model promised."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError, listed
from crowdlearn.model.new_table import Batch, NewTable, as_trained
from crowdlearn.model.predicting import ADVICE, remember
from crowdlearn.model.saved import Model
from crowdlearn.model.steps import answers, looks_back, running_program
from crowdlearn.model.truth import codes_of, truth_of
from crowdlearn.table.metrics import METRICS, Metric, default_metric, scorer_metric
from crowdlearn.table.tidy import as_category, as_number
from crowdlearn.table.uncertainty import finite, score_interval

FEWEST_ROWS = 20
"""Below this, a score is compared with no other."""


@dataclass(frozen=True)
class Scored:
    """Outcomes and predictions, as a `Metric` takes them."""

    y: np.ndarray
    decisions: np.ndarray
    weights: np.ndarray | None = None
    groups: np.ndarray | None = None

    def facts(self, metric: Metric) -> dict[str, Any]:
        """Under the names that `run.json` has for them."""
        interval = score_interval(metric, self.y, self.decisions, self.weights, self.groups)
        classes = self.decisions.shape[-1] if self.decisions.ndim > self.y.ndim else 0
        return {
            "metric": metric.name,
            "higher_is_better": metric.higher_is_better,
            "score": finite(metric.score(self.y, self.decisions, self.weights)),
            "interval": [finite(bound) for bound in interval],
            "dummy_score": finite(metric.dummy_score(self.y, classes, self.weights)),
        }


def score_table(model: Model, table: NewTable) -> dict[str, Any]:
    """What `crowdlearn score --json` prints."""
    run, classes = model.run, getattr(model.pipeline, "classes_", None)
    metric, notes = metric_of(run, classes)
    if looks_back(model.pipeline):
        remember(model, replace(table, watch=lambda rows, share: None))
    parts, count = [], 0
    for batch in table:
        count += len(batch.cells)
        if part := _scored(model, metric, batch):
            parts.append(part)
    if not parts:
        raise InputError(
            f"{str(table.path)!r} has no row with a value in {listed(run['targets'])}, so there "
            "is nothing to score. For rows whose outcome is unknown, run `crowdlearn predict`."
        )
    fields = zip(*(vars(part).values() for part in parts), strict=True)
    joined: list[Any] = [None if part[0] is None else np.concatenate(part) for part in fields]
    scored = Scored(*joined)
    del parts
    if count > len(scored.y):
        notes.append(f"Left out {count - len(scored.y):,} of {count:,} rows that have no target.")
    if run["task"] == "multiclass" and (new := np.sum(scored.y == scored.decisions.shape[1])):
        notes.append(f"Rows of a class that the model never saw, which count as wrong: {new:,}.")
        scored = replace(scored, decisions=np.pad(scored.decisions, [(0, 0), (0, 1)]))
    if "weight" in run["steering"] and scored.weights is None:
        notes.append(f"There is no column {run['steering']['weight']!r}, so rows count equally.")
    _check_scorable(scored, metric)
    facts = scored.facts(metric) | {"rows": len(scored.y)}
    facts |= {"original": summary_of(run), "comparison": compare(facts, run)}
    return facts | {"shifts": [*table.shifts.values()], "notes": [*table.notes.values(), *notes]}


def metric_of(run: dict[str, Any], classes: Any) -> tuple[Metric, list[str]]:
    """The run's metric, for a pipeline with these classes."""
    task, name, notes = run["task"], run["metric"], []
    if name in METRICS:
        metric = METRICS[name]
    elif name == "scorer":
        metric = default_metric(task)
        notes.append(f"The model's own scorer is not saved with it, so this is {metric.name}.")
    else:
        metric = scorer_metric(name, classes[0] if task == "multilabel" else classes)
    positive = None
    if task == "binary":
        positive = int(codes_of(pd.Series([run["positive"]]), classes)[0])
    return metric.for_task(task, positive), notes


def decisions_of(pipeline: Any, rows: Any, task: str) -> tuple[np.ndarray, np.ndarray]:
    """As metrics take them: the probabilities, and certainty of each label that is given.

    Where there are no probabilities, the two are the same.
    """
    predicted, chances = answers(pipeline, rows, hasattr(pipeline, "predict_proba"))
    if task == "regression":
        return predicted, predicted
    labels = 1.0 * (predicted[..., None] == np.array(pipeline.classes_))
    if chances is not None and task == "multilabel":
        chances = np.stack([1 - chances, chances], axis=-1)
    return labels if chances is None else chances, labels


def summary_of(run: dict[str, Any]) -> dict[str, Any]:
    return {name: run[name] for name in ("metric", "score", "interval", "rows")}


def compare(new: dict[str, Any], old: dict[str, Any]) -> str | None:
    """Is it "better", "worse" or, within chance, "similar"? None if that cannot be told."""
    figures = [new["score"], old["score"], *new["interval"], *old["interval"]]
    if new["metric"] != old["metric"] or None in figures or new["rows"] < FEWEST_ROWS:
        return None
    margins = [max(abs(end - run["score"]) for end in run["interval"]) for run in (new, old)]
    if abs(new["score"] - old["score"]) <= math.hypot(*margins):
        return "similar"
    return "better" if (new["score"] > old["score"]) == new["higher_is_better"] else "worse"


def _scored(model: Model, metric: Metric, batch: Batch) -> Scored | None:
    run, rows, cells = model.run, batch.rows, batch.cells
    if split_target := model.extras.get("split_target"):
        with running_program("taking out the target", "Check the table against its split_target"):
            X, values = split_target(cells)
        cells = X.reset_index(drop=True)
        rows = as_trained(cells, run)[0]
        cells[run["targets"]] = np.asarray(values).reshape(len(cells), -1)
    y, known = truth_of(cells, run, getattr(model.pipeline, "classes_", None))
    if not known.any():
        return None
    with running_program("predicting", ADVICE):
        chances, labels = decisions_of(model.predictor, rows[known], run["task"])
    steering = {use: cells[name][known] for use, name in run["steering"].items() if name in cells}
    weights = groups = None
    if "weight" in steering:
        weights = as_number(steering["weight"]).to_numpy()
    if "group" in steering:
        groups = pd.util.hash_pandas_object(as_category(steering["group"]), index=False).to_numpy()
    return Scored(y[known], labels if metric.needs_threshold else chances, weights, groups)


def _check_scorable(scored: Scored, metric: Metric) -> None:
    if scored.weights is not None and not ((scored.weights >= 0).all() and scored.weights.any()):
        raise InputError(
            "Every row needs a weight that is not negative, and some must be above 0. "
            "Mend the weight column, or remove it to count rows equally."
        )
    if metric.name == "rmsle" and scored.y.min() < 0:
        raise InputError(
            f"The target holds {scored.y.min():g}, but rmsle takes no negative. Mend those rows."
        )
