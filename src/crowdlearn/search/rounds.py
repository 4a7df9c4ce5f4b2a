"""Learners that go by rounds: boosters by trees, and networks by epochs."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from crowdlearn.program.settling import PER_TARGET
from crowdlearn.program.tree import Call, Program, calls, map_calls

BOOSTERS = ("lightgbm.LGBM", "xgboost.XGBClassifier", "xgboost.XGBRegressor", "catboost.CatBoost")
"""XGBoost's random forests are not among them: those grow all their trees in one round."""
NETWORKS = "crowdlearn.program.helpers.network."
MOST_ROUNDS = 2000
"""For a program that names no count."""

Stop = Callable[[list[float]], bool]
"""Asked after each round, with the loss on each set of validation rows."""


def is_booster(program: Program) -> bool:
    return isinstance(program, Call) and program.path.startswith(BOOSTERS)


def is_network(program: Program) -> bool:
    """Bare, or on a transformed target."""
    inner = program.get("regressor", program) if isinstance(program, Call) else None
    return isinstance(inner, Call) and inner.path.startswith(NETWORKS)


def stopped_early(learner: Program) -> Call | None:
    """The learner for a single target, if it is one that can be stopped early."""
    wrappers = PER_TARGET.values()
    learner = map_calls(learner, lambda c: c.get("estimator") if c.path in wrappers else c)
    is_stoppable = is_booster(learner) or is_network(learner)
    return learner if is_stoppable and isinstance(learner, Call) else None


def rounds_of(learner: Call) -> int:
    """The trees of the booster, or the epochs of the network, that is in it."""
    core = next(filter(_rounds_param, calls(learner)))
    return core.get(_rounds_param(core), core.get("iterations", MOST_ROUNDS))


def with_rounds(learner: Call, rounds: int) -> Call:
    def change(node: Call) -> Call:
        if not (param := _rounds_param(node)):
            return node
        params = tuple(pair for pair in node.params if pair[0] != "iterations")
        return replace(node, params=params).set(**{param: rounds})

    return map_calls(learner, change)


def _rounds_param(node: Call) -> str:
    return "n_estimators" if is_booster(node) else "max_iter" * node.path.startswith(NETWORKS)


def library_of(model: Any) -> str:
    return type(model).__module__.partition(".")[0]


def callback_for(booster: Any, stop: Stop) -> Any:
    """What ends the booster's fit once `stop` says so, in the form that its library takes."""
    makers = {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}
    return makers[library_of(booster)](stop)


def _lightgbm(stop: Stop) -> Any:
    from lightgbm.callback import EarlyStopException

    def callback(state: Any) -> None:
        if stop([result[2] for result in state.evaluation_result_list]):
            raise EarlyStopException(state.iteration, [])

    return callback


def _xgboost(stop: Stop) -> Any:
    from xgboost.callback import TrainingCallback

    class Callback(TrainingCallback):
        def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
            return stop([curve[-1] for log in evals_log.values() for curve in log.values()])

    return Callback()


def _catboost(stop: Stop) -> Any:
    class Callback:
        def after_iteration(self, info: Any) -> bool:
            logs = (info.metrics[name] for name in sorted(info.metrics) if name != "learn")
            return not stop([next(iter(log.values()))[-1] for log in logs])

    return Callback()
