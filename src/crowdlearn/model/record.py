"""The facts of a run, as `run.json` holds them."""

from dataclasses import asdict
from typing import Any

import numpy as np

from crowdlearn.errors import listed
from crowdlearn.model.preparing import Examples, Prepared
from crowdlearn.model.requirements import environment
from crowdlearn.model.saved import FORMAT
from crowdlearn.model.settings import Settings
from crowdlearn.program.naming import function_name, view_name
from crowdlearn.program.tree import Program, calls, split_last, to_json
from crowdlearn.search.blending import Estimate
from crowdlearn.search.evaluator import Evaluator
from crowdlearn.search.trial import Trial
from crowdlearn.table.drift import profile
from crowdlearn.table.metrics import Metric
from crowdlearn.table.uncertainty import finite


def title(program: Program) -> str:
    """A program in a few words, such as `lightgbm on tree features`."""
    if not calls(program) or program.name.endswith("_features"):  # It ends in no learner.
        return f"summary of the {view_name(program).replace('_', ' ')}"
    features, learner = split_last(program)
    view = view_name(features).replace("_", " ") if calls(features) else ""
    return f"{function_name(learner).replace('_', ' ')}{f' on {view}' if view else ''}"


def describe_run(
    prepared: Prepared,
    examples: Examples,
    settings: Settings,
    evaluator: Evaluator,
    trials: list[Trial],
    estimate: Estimate,
    source: str,
) -> dict[str, Any]:
    problem, target, schema = prepared.problem, prepared.target, prepared.schema
    standings, team = evaluator.standings, settings.extension
    assert standings.choice is not None
    run = {
        "format": FORMAT,
        "task": target.task,
        "targets": list(target.names),
        "positive": target.positive,
        "metric": prepared.metric.name,
        "higher_is_better": prepared.metric.higher_is_better,
        "score": finite(estimate.score),
        "interval": [finite(bound) for bound in estimate.interval],
        "dummy_score": finite(problem.dummy_score()),
        "other_split": _other_split(prepared, evaluator),
        "rows": problem.shape.rows,
        "validated_rows": len(problem.validated),
        "fitted_rows": evaluator.refitter.sample or problem.shape.rows,
        "limited_by": "memory" if evaluator.refitter.lacks_memory else "time",
        "columns": schema.roles if schema else {},
        "left_out": schema.left_out if schema else {},
        "steering": dict(schema.tidy.get("index", ())) if schema else {},
        "notes": [
            *examples.notes,
            *target.notes,
            *_unscored_classes(prepared),
            *(schema.notes if schema else ()),
        ],
        "members": [
            {"weight": weight, "trial": [t is trial for t in trials].index(True)}
            for weight, trial in standings.choice.members
        ],
        "seed": settings.seed,
        "interrupted": evaluator.clock.interrupted,
        "environment": environment(source, team.requirements if team else ()),
        "reading": asdict(examples.reading),
        "profile": profile(prepared.X, schema) if schema else None,
        "needed": list(
            dict.fromkeys([*(schema.needed if schema else ()), *(team.needed if team else ())])
        ),
        "horizon": team.horizon if team else 0,
        "paths": list(team.paths) if team else [],
    }
    return run | {"trials": [_trial(trial, problem.metric) for trial in trials]}


def _unscored_classes(prepared: Prepared) -> list[str]:
    problem = prepared.problem
    if problem.shape.task not in ("binary", "multiclass"):
        return []
    labels = np.delete(np.unique(prepared.target.values.unique()), problem.y[problem.validated])
    note = f"The score says nothing of {listed(labels.tolist())}: no such row could be validated."
    return [note] if len(labels) else []


def _other_split(prepared: Prepared, evaluator: Evaluator) -> dict[str, Any] | None:
    if not prepared.suspected_split:
        return None
    kind, column = prepared.suspected_split
    facts: dict[str, Any] = {
        "flag": "--group" if kind == "group" else "--order-by",
        "column": column,
    }
    if evaluator.other_split and evaluator.other_split[1].status == "ok":
        trial, job = evaluator.other_split
        usual = finite(prepared.metric.loss(trial.loss))
        facts |= {"name": title(trial.program), "score": finite(job.result), "usual_score": usual}
    return facts


def _trial(trial: Trial, metric: Metric) -> dict[str, Any]:
    return {
        "name": title(trial.program),
        "status": trial.status,
        "score": finite(metric.loss(trial.loss)) if trial.predictions is not None else None,
        "rows": trial.rows,
        "seconds": round(trial.seconds, 3),
        "finished": round(trial.finished, 3),
        "message": trial.message,
        "program": to_json(trial.settled or trial.program),
    }
