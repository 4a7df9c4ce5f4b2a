"""What an instrumented program calls."""

from __future__ import annotations

import operator
import time
from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from crowdlearn.crowd.tracer.calls import Calls, Invocation
from crowdlearn.crowd.tracer.lineage import Lineage, columns_of, is_data
from crowdlearn.crowd.tracer.recorder import Recorder
from crowdlearn.crowd.tracer.stub import STUB

DISPLAY_METHODS = {"plot", "hist", "boxplot", "style", "info", "profile_report", "iplot"}
OPERATORS = {
    "Mult": "mul",
    "MatMult": "matmul",
    "Div": "truediv",
    "BitAnd": "and_",
    "BitOr": "or_",
    "BitXor": "xor",
}
LOOP_SECONDS = 2
IDLE_ROUNDS = 2


class Hooks:
    def __init__(self, recorder: Recorder, files: dict[str, str]) -> None:
        self.recorder = recorder
        self.lineage = Lineage()
        self.calls = Calls(recorder, self.lineage, files)

    def callee(self, function: Any) -> Any:
        """The function itself, or if it may handle data, a stand-in that traces it."""
        if function is STUB or str(getattr(function, "__name__", "")).startswith("plot_"):
            return STUB
        module, owner = getattr(function, "__module__", None), getattr(function, "__self__", None)
        # The program's own functions are instrumented, and some built-ins read their caller.
        is_plain = module in {"__main__", "builtins"} and function is not list
        if is_plain or isinstance(owner, (str, list, dict, set)):
            return function
        return lambda *args, **kwargs: self.calls.trace(Invocation(function, args, kwargs))

    def view(self, value: Any) -> Any:
        return View(value, self) if is_data(value) else value

    def binary(self, name: str, left: Any, right: Any) -> Any:
        result = getattr(operator, OPERATORS.get(name) or name.lower())(left, right)
        if is_data(result):
            self.lineage.set(result, self.lineage.of(left, right))
        return result

    def unpack(self, value: Any, shape: list[Any]) -> Any:
        """Give `figure, (left, right) = subplots()` as many stubs as it wants."""
        return [self.unpack(STUB, part) for part in shape] if value is STUB and shape else value

    def loop(self, items: Iterable[Any]) -> Iterator[Any]:
        """Stop a loop that is slow, or only fits the same learners again.

        One round is not enough: loops over columns and over models must run to their end.
        """
        learners, started = self.recorder.learners, time.process_time()
        first, idle = len(learners), 0
        for item in items:
            before = len(learners)
            if is_data(items):
                self.lineage.set(
                    item[-1] if isinstance(item, tuple) else item, self.lineage.of(items)
                )
            yield item
            if len(learners) > before:
                idle = idle + 1 if set(learners[before:]) <= set(learners[first:before]) else 0
            if idle >= IDLE_ROUNDS or time.process_time() - started > LOOP_SECONDS:
                return


class View:
    """Stands for a table or array during one look-up or assignment."""

    def __init__(self, value: Any, hooks: Hooks) -> None:
        # `frame.loc[...]` reads and writes the frame, not its indexer.
        is_indexer = type(value).__name__.endswith("Indexer")
        object.__setattr__(self, "state", (value, value.obj if is_indexer else value, hooks))

    def __getattribute__(self, name: str) -> Any:
        value, holder, hooks = _state(self)
        if name in DISPLAY_METHODS and name not in columns_of(value):
            return STUB
        part = getattr(value, name)
        if name == "codes":
            origin = hooks.lineage.of(value)
            origin = hooks.recorder.component("step", "OrdinalEncoder", {}, part, None, origin)
            hooks.lineage.set(part, origin)
            return part
        return _selected(part, holder, hooks)

    def __getitem__(self, key: Any) -> Any:
        value, holder, hooks = _state(self)
        return _selected(value[key], holder, hooks)

    def __setattr__(self, name: str, part: Any) -> None:
        value, holder, hooks = _state(self)
        setattr(value, name, part)
        if isinstance(part, pd.Series):
            hooks.lineage.store(holder, name, hooks.lineage.of(part))

    def __setitem__(self, key: Any, part: Any) -> None:
        value, holder, hooks = _state(self)
        value[key] = part
        hooks.lineage.store(holder, key, hooks.lineage.of(part))

    def __delitem__(self, key: Any) -> None:
        value, holder, hooks = _state(self)
        del value[key]
        hooks.lineage.select(holder, holder, [key])

    def __delattr__(self, name: str) -> None:
        delattr(_state(self)[0], name)


def _state(view: View) -> tuple[Any, Any, Hooks]:
    return object.__getattribute__(view, "state")


def _selected(part: Any, holder: Any, hooks: Hooks) -> Any:
    if is_data(part):
        hooks.lineage.select(part, holder, columns_of(holder))
    return part
