"""Write the events of a trace, opening up estimators that only hold others."""

from __future__ import annotations

import json
from inspect import signature
from itertools import count
from typing import Any, TextIO

import numpy as np
import pandas as pd

from crowdlearn.crowd.summary import summarize, summarize_target
from crowdlearn.crowd.tracer.cheapen import Capped, is_estimator
from crowdlearn.crowd.tracer.lineage import Origin, library_of

LIBRARIES = {"sklearn", "xgboost", "lightgbm", "catboost", "category_encoders"}
WRAPPERS = ("OneVs", "MultiOutput", "Voting", "Stacking")


class Recorder:
    """Each event lists, as `needs`, every earlier one that its input derives from."""

    def __init__(self, out: TextIO) -> None:
        self.learners: list[str] = []
        """The class of every learner that was fitted, repeats included."""
        self._out = out
        self._ids = count()
        self._seen: dict[str, int] = {}

    def emit(self, event: str, **facts: Any) -> int:
        number = next(self._ids)
        print(json.dumps({"event": event, "id": number, **facts}), file=self._out, flush=True)
        return number

    def component(
        self, event: str, name: str, params: dict[str, Any], X: Any, y: Any, origin: Origin
    ) -> Origin:
        """Record a step or a learner, once for all the columns or folds that it is used on."""
        facts = {"name": name, "params": _plain(params), "needs": sorted(origin.events)}
        key = json.dumps(facts)
        if key not in self._seen:
            # People transform one column at a time, but choose by looking at the whole table.
            whole = origin.frame if event == "step" and origin.frame is not None else X
            facts["summary"] = summarize(whole)
            if event == "learner":
                facts["target"] = summarize_target(y)
            self._seen[key] = self.emit(event, **facts)
        if event == "learner":
            self.learners.append(name)
        return origin.after(self._seen[key])

    def fitted(self, estimator: Any, X: Any, y: Any, origin: Origin) -> Origin:
        """Record a fitted estimator that is given `X`; give the origin of its output."""
        name = type(estimator).__name__
        if hasattr(estimator, "best_estimator_"):
            return self.fitted(estimator.best_estimator_, X, y, origin)
        if name == "Pipeline":
            return self._pipeline(estimator, X, y, origin)
        parts = _parts(estimator)
        if parts:
            branches = [self.fitted(part, _input(X, key), y, origin) for part, key in parts]
            return Origin(origin.marks.union(*(branch.marks for branch in branches)))
        if library_of(estimator) not in LIBRARIES:
            return origin
        if not hasattr(estimator, "predict"):
            return self.component("step", name, _changed(estimator), X, None, origin)
        if y is None:
            return origin
        target = as_target(y, has_classes=hasattr(estimator, "classes_"))
        return self.component("learner", name, _changed(estimator), X, target, origin)

    def _pipeline(self, pipeline: Any, X: Any, y: Any, origin: Origin) -> Origin:
        steps = [step for _, step in pipeline.steps if is_estimator(step)]
        for step in steps:
            origin = Origin(self.fitted(step, X, y, origin).marks)
            if step is not steps[-1] and hasattr(step, "transform"):
                X = step.transform(X)
        return origin


def as_target(y: Any, has_classes: bool) -> Any:
    y = np.asarray(y)
    return pd.factorize(y.ravel())[0].reshape(y.shape) if has_classes else y.astype(float)


def _parts(estimator: Any) -> list[tuple[Any, Any]]:
    """The fitted estimators inside a mere container, each with its columns or None."""
    name = type(estimator).__name__
    if name == "ColumnTransformer":
        parts = [(part, key) for kind, part, key in estimator.transformers_ if kind != "remainder"]
    elif name == "FeatureUnion":
        parts = [(part, None) for _, part in estimator.transformer_list]
    elif name == "TransformedTargetRegressor":
        parts = [(estimator.regressor_, None)]
    else:
        parts = (
            [(part, None) for part in estimator.estimators_] if name.startswith(WRAPPERS) else []
        )
    return [(part, key) for part, key in parts if is_estimator(part) and np.size(key)]


def _input(X: Any, key: Any) -> Any:
    """The columns that a `ColumnTransformer` routes by `key`."""
    if key is None:
        return X
    X = X.toarray() if hasattr(X, "toarray") else X
    by_name = isinstance(np.ravel(key.start if isinstance(key, slice) else key)[0], str)
    return X.loc[:, key] if by_name else pd.DataFrame(X).iloc[:, key]


def _changed(estimator: Any) -> dict[str, Any]:
    """The parameters that the program set, as it set them."""
    bases: Any = type(estimator).__mro__[:-1]
    defaults = {
        name: parameter.default
        for base in reversed(bases)
        for name, parameter in signature(base.__init__).parameters.items()
    }
    params = _plain(estimator.get_params(deep=False))
    if getattr(getattr(estimator, "func", None), "__name__", "") in {"log", "log1p"}:
        params["func"] = "log1p"
    return {name: value for name, value in params.items() if value != defaults.get(name)}


def _plain(params: dict[str, Any]) -> dict[str, Any]:
    plain = {}
    for name, value in params.items():
        value = value.original if isinstance(value, Capped) else value
        value = value.item() if isinstance(value, np.generic) else value
        items = value if isinstance(value, (tuple, list)) and len(value) <= 5 else [value]
        if all(isinstance(item, (bool, int, float, str)) for item in items):
            plain[name] = value
    return plain
