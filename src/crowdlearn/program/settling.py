"""Make a proposed program fit to run and to print, so that strategies need not."""

import inspect
from dataclasses import replace
from pkgutil import resolve_name

from sklearn.base import is_classifier, is_regressor

from crowdlearn.program.catalogue import BY_PATH
from crowdlearn.program.printer import build
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call, Program, call, chain, map_calls, split_last

PER_TARGET = {
    True: "sklearn.multioutput.MultiOutputClassifier",
    False: "sklearn.multioutput.MultiOutputRegressor",
}


def rounded(count: float) -> int:
    """To two digits, as a person would write a count of trees or rows."""
    return int(float(f"{count:.2g}"))


def ends_in_learner(program: Program) -> bool:
    last = split_last(program)[1]
    if not isinstance(last, Call):
        return False
    return last.path in BY_PATH or is_classifier(built := build(last)) or is_regressor(built)


def settle(program: Program, shape: Shape, seed: int, switches: frozenset[str]) -> Program:
    """Add seeds, threading and the wrappers that the task needs, and drop default values.

    `switches` are turned on in each helper that has them: `weighted`, `steered`.
    """
    program = map_calls(program, lambda node: _settle_call(node, seed, switches))
    features, learner = split_last(program)
    if not ends_in_learner(program):
        return program
    assert isinstance(learner, Call)
    name, learner = learner.name, replace(learner, name="")
    if shape.has_classes and not hasattr(build(learner), "predict_proba"):
        calibrated = "sklearn.calibration.CalibratedClassifierCV"
        learner = call(calibrated, estimator=learner, cv=3, ensemble=False)
    if shape.has_several_targets:
        learner = _for_several_targets(learner, shape.has_classes)
    return chain(features, replace(learner, name=name))


def _for_several_targets(learner: Call, has_classes: bool) -> Call:
    if inner := learner.get("regressor"):  # Outside it, the wrapper would refuse weights.
        return learner.set(regressor=_for_several_targets(inner, has_classes))
    if learner.path in BY_PATH and BY_PATH[learner.path].takes_targets:
        return learner
    return call(PER_TARGET[has_classes], estimator=learner)


def _settle_call(node: Call, seed: int, switches: frozenset[str]) -> Call:
    signature = inspect.signature(resolve_name(node.path)).parameters
    defaults = {name: parameter.default for name, parameter in signature.items()}
    entry = BY_PATH.get(node.path)
    params = {name: value for name, value in node.params if name not in ("n_jobs", "verbose")}
    if entry:
        params = {**entry.unless_given, **params, **entry.fixed}
        defaults |= entry.defaults
        for name in set(entry.companions) & set(params):
            params = {**entry.companions[name], **params}
    needs_seed = not entry or entry.seeded or params.get("solver") in ("liblinear", "sag", "saga")
    # XGBoost takes its seed among further keywords.
    if needs_seed and {"random_state", "kwargs"} & set(defaults):
        params["random_state"] = seed
    if node.path.startswith("crowdlearn."):
        params |= dict.fromkeys(switches & set(defaults), True)
    # The type counts too: max_features=1 is one column, and 1.0 is all of them.
    changed = [
        (name, value)
        for name, value in params.items()
        if (type(value), value) != (type(defaults.get(name, ...)), defaults.get(name, ...))
    ]
    return replace(node, params=tuple(changed))
