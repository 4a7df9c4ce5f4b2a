"""Run one call into a library, record it if it matters, and pass its input's origin on."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Callable

import pandas as pd

from crowdlearn.crowd.tracer import boosters, tables
from crowdlearn.crowd.tracer.cheapen import FOLDS, cheapen, is_estimator
from crowdlearn.crowd.tracer.idioms import idiom
from crowdlearn.crowd.tracer.lineage import Lineage, Origin, columns_of, is_data
from crowdlearn.crowd.tracer.recorder import Recorder, as_target

SELECTIONS = {"drop", "pop", "filter", "select_dtypes"}
VALIDATIONS = ("cross_val", "learning_curve", "validation_curve")


@dataclass
class Invocation:
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    def __post_init__(self) -> None:
        self.name = str(getattr(self.function, "__name__", ""))
        self.module = str(getattr(self.function, "__module__", ""))
        # Old scikit-learn hands out some methods as closures.
        cells = [cell.cell_contents for cell in getattr(self.function, "__closure__", None) or ()]
        held = next(filter(is_estimator, cells), None)
        self.owner: Any = getattr(self.function, "__self__", held)

    def run(self) -> Any:
        return self.function(*self.args, **self.kwargs)

    def argument(self, place: int, *names: str) -> Any:
        named = (self.kwargs[name] for name in names if name in self.kwargs)
        return self.args[place] if place < len(self.args) else next(named, None)


class Calls:
    """Tells the kinds of call apart."""

    def __init__(self, recorder: Recorder, lineage: Lineage, files: dict[str, str]) -> None:
        self.recorder, self.lineage, self.files = recorder, lineage, files
        self._previous = ""
        self._models: dict[int, tuple[Any, Origin]] = {}
        self._matrices: dict[int, tuple[Any, Any]] = {}

    def trace(self, call: Invocation) -> Any:
        result = self._handler(call)(call)
        self._previous = call.name
        return result

    def _handler(self, call: Invocation) -> Callable[[Invocation], Any]:
        name, library = call.name, call.module.partition(".")[0]
        is_model = is_estimator(call.owner) or id(call.owner) in self._models
        if is_model and name.startswith(("fit", "transform", "predict", "score")):
            return self._derive if name.endswith("sample") else self._use_estimator
        if (library == "pandas" and name.startswith("read_")) or name in {"loadtxt", "genfromtxt"}:
            return self._read
        if call.module.startswith("sklearn.datasets") and name.startswith("load_"):
            return self._read
        if library == "sklearn" and name.startswith(VALIDATIONS):
            return self._validate
        if call.module.startswith("sklearn.metrics"):
            return self._measure
        if library in boosters.PREFIXES and name in {"train", "cv"} and call.owner is None:
            return self._train_booster
        return self._open if name in {"open", "ZipFile"} else self._derive

    def _open(self, call: Invocation) -> Any:
        if call.args and "r" in str(call.argument(1, "mode") or "r"):
            call.args = (tables.located(call.args[0], self.files), *call.args[1:])
        return call.run()

    def _read(self, call: Invocation) -> Any:
        source = call.argument(0, "filepath_or_buffer", "io", "path", "fname")
        path = getattr(source, "name", source)  # It may be an open file.
        name = call.name if call.name.startswith("load_") else tables.file_key(path)
        if call.name != name and source is not None:
            call.kwargs = {key: value for key, value in call.kwargs.items() if value is not source}
            call.args = (tables.located(source, self.files), *call.args[1:])
        if call.name in {"read_csv", "read_table"} and "skipfooter" not in call.kwargs:
            call.kwargs["nrows"] = min(call.kwargs.get("nrows") or 10**9, tables.MOST_ROWS_READ)
        table = call.run()
        rows = len(table) if hasattr(table, "shape") else None
        event = self.recorder.emit("table", name=name, digest=tables.digest(name, table), rows=rows)
        table = tables.sampled(table)
        for part in table if isinstance(table, tuple) else [table]:
            self.lineage.set(part, Origin().after(event))
        return table

    def _use_estimator(self, call: Invocation) -> Any:
        estimator, X = call.owner, call.argument(0, "X", "raw_documents", "data")
        if call.name.startswith("fit"):
            cheapen(estimator)
        result, origin = call.run(), self.lineage.of(X)
        if call.name.endswith("transform"):
            origin = self._record(estimator, X, None, origin)
        elif call.name == "fit" and hasattr(estimator, "predict"):
            X, y = self._matrices.get(id(X), (X, call.argument(1, "y")))
            self._models[id(estimator)] = estimator, self._record(estimator, X, y, origin)
        elif id(estimator) in self._models:
            origin = self._models[id(estimator)][1]
        if call.name == "score":
            self.recorder.emit("metric", name="score", needs=sorted(origin.events))
        self.lineage.set(result, origin)
        return result

    def _record(self, estimator: Any, X: Any, y: Any, origin: Origin) -> Origin:
        with suppress(Exception):  # The program goes on, even with data that has no summary.
            return self.recorder.fitted(estimator, X, y, origin)
        return origin

    def _validate(self, call: Invocation) -> Any:
        from sklearn.base import clone

        estimator, X, y = (
            call.argument(0, "estimator"),
            call.argument(1, "X"),
            call.argument(2, "y"),
        )
        cheapen(estimator)
        origin = self._record(clone(estimator).fit(X, y), X, y, self.lineage.of(X))
        self.recorder.emit("metric", name=call.name, needs=sorted(origin.events))
        call.kwargs.update(cv=FOLDS, n_jobs=1)
        result = call.run()
        self.lineage.set(result, origin)
        return result

    def _measure(self, call: Invocation) -> Any:
        result, origin = call.run(), self.lineage.of(*call.args, *call.kwargs.values())
        self.recorder.emit("metric", name=call.name, needs=sorted(origin.events))
        return result

    def _train_booster(self, call: Invocation) -> Any:
        for names in [("params",), ("dtrain", "train_set")][len(call.args) :]:
            call.args += tuple(call.kwargs.pop(name) for name in names if name in call.kwargs)
        booster = boosters.train_briefly(call.function, call.args, call.kwargs)
        name, params = boosters.as_estimator(call.module.partition(".")[0], call.args, call.kwargs)
        X, y = self._matrices.get(id(call.args[1]), (None, None))
        if y is not None:
            y = as_target(y, has_classes=name.endswith("Classifier"))
            origin = self.recorder.component("learner", name, params, X, y, self.lineage.of(X))
            self._models[id(booster)] = booster, origin
        return booster

    def _derive(self, call: Invocation) -> Any:
        """Any other call: its result derives from its input, perhaps through an idiom."""
        owner, given = call.owner, [*call.args, *call.kwargs.values()]
        subject = owner if is_data(owner) else next(iter(given), None)
        origin = self.lineage.of(owner, *given)
        step = idiom(call.name, given, self._previous) if origin.marks else None
        if step and hasattr(subject, "shape"):
            origin = self.recorder.component("step", *step, subject, None, origin)
        columns = columns_of(owner) if call.name in SELECTIONS else set()
        result = call.run()
        if columns:
            self.lineage.select(result, owner, columns)
            self.lineage.select(owner, owner, columns)
        elif call.kwargs.get("inplace"):
            self.lineage.set(owner, origin)
            if isinstance(owner, pd.Series):
                self.lineage.store(origin.frame, owner.name, origin)
        elif call.name in {"DMatrix", "Dataset", "Pool"}:
            self._matrices[id(result)] = call.argument(0, "data"), call.argument(1, "label")
            self.lineage.set(result, self.lineage.of(call.argument(0, "data")))
        else:
            self._hand_on(call, result, origin)
        return result

    def _hand_on(self, call: Invocation, result: Any, origin: Origin) -> None:
        """Splitting `X, y` gives parts of each, which must not inherit from the other."""
        if not (isinstance(result, (list, tuple)) and result and is_data(result[0])):
            self.lineage.set(result, origin)
            return
        inputs = call.args
        in_step = len(inputs) > 1 and len(result) in {len(inputs), 2 * len(inputs)}
        for place, part in enumerate(result):
            source = (
                self.lineage.of(inputs[place * len(inputs) // len(result)]) if in_step else origin
            )
            self.lineage.set(part, source)
