"""Spare a fitted blend from doing the same work twice.

Its views often begin with the same steps, and rows often hold the same text. Here the views become
one graph of their own fitted steps, in which equal steps on equal inputs are a single node.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils import check_array

from crowdlearn.model.steps import steps_of

_graphs: WeakKeyDictionary[Any, "_Graph"] = WeakKeyDictionary()


def sharing_steps(pipeline: Any) -> Any:
    """A shallow copy that gives the same outputs sooner. It is for one thread at a time."""
    blend = steps_of(pipeline)[-1]
    views = getattr(blend, "features_", None)
    if not isinstance(views, dict) or not isinstance(pipeline, Pipeline):
        return pipeline
    if blend not in _graphs or _graphs[blend].views is not views:  # It has been fitted again.
        _graphs[blend] = _Graph(views)
    run = _Run(_graphs[blend])
    blend = _with(blend, features_={name: _View(run, end) for name, end in run.graph.ends.items()})
    return _with(pipeline, steps=[*pipeline.steps[:-1], (pipeline.steps[-1][0], blend)])


@dataclass(frozen=True, eq=False)
class _Node:
    function: Callable[..., Any]
    setting: Any
    """The function's first argument. The outputs of `inputs` are the others."""
    inputs: tuple["_Node", ...]


class _Graph:
    def __init__(self, views: dict[str, Any]) -> None:
        self.views, self.nodes, self.table = views, list[_Node](), _Node(_select, None, ())
        self.ends = {name: self._after(self.table, view) for name, view in views.items()}
        self.uses = Counter(source for node in self.nodes for source in node.inputs)
        self.uses.update(self.ends.values())

    def _after(self, source: _Node, step: Any) -> _Node:
        if type(step) is Pipeline:
            for _, part in step.steps:
                source = source if part in (None, "passthrough") else self._after(source, part)
            return source
        if type(step) is FeatureUnion and _only_stacks(step):
            branches = [part for _, part in step.transformer_list]
            if not any(isinstance(part, str) for part in branches):
                return self._node(_stack, None, *(self._after(source, b) for b in branches))
        if type(step) is ColumnTransformer and _only_stacks(step):
            routes = [route[1:] for route in step.transformers_ if route[1] != "drop"]
            if routes and all(_are_names(columns) for _, columns in routes):
                parts = (self._route(source, *route) for route in routes)
                return self._node(_stack, bool(step.sparse_output_), *parts)
        return self._node(_transform, step, source)

    def _route(self, source: _Node, step: Any, columns: str | list[str]) -> _Node:
        cells = self._node(_select, columns, source)
        if not isinstance(columns, str):
            return self._after(cells, step)
        places = self._node(_places, None, cells)
        each_once = self._after(self._node(_distinct, None, cells, places), step)
        return self._node(_repeat, None, each_once, places)

    def _node(self, function: Callable[..., Any], setting: Any, *inputs: _Node) -> _Node:
        for node in self.nodes:
            if (node.function, node.inputs) == (function, inputs) and _same(node.setting, setting):
                return node
        self.nodes.append(_Node(function, setting, inputs))
        return self.nodes[-1]


@dataclass
class _Run:
    """The outputs for one table, each kept until its last use."""

    graph: _Graph
    table: Any = None
    outputs: dict[_Node, Any] = field(default_factory=dict)
    uses_left: Counter[_Node] = field(default_factory=Counter)

    def view(self, end: _Node, table: Any) -> Any:
        if table is not self.table or not self.uses_left[end]:
            self.table, self.outputs = table, {self.graph.table: table}
            self.uses_left = self.graph.uses.copy()
        return self._take(end)

    def _take(self, node: _Node) -> Any:
        if node not in self.outputs:
            self.outputs[node] = node.function(node.setting, *map(self._take, node.inputs))
        self.uses_left[node] -= 1
        if not self.uses_left[node]:
            return self.outputs.pop(node)
        output = self.outputs[node]  # A step may write into what it is given.
        return output.copy() if sparse.issparse(output) else copy(output)


@dataclass
class _View:
    run: _Run
    end: _Node

    def transform(self, X: Any) -> Any:
        return self.run.view(self.end, X)


def _transform(step: Any, X: Any) -> Any:
    return step.transform(X)


def _select(columns: str | list[str], table: pd.DataFrame) -> Any:
    return table[columns]


def _places(_: None, cells: pd.Series) -> np.ndarray:
    return cells.factorize(use_na_sentinel=False)[0]


def _distinct(_: None, cells: pd.Series, places: np.ndarray) -> pd.Series:
    return cells.iloc[np.unique(places, return_index=True)[1]]


def _repeat(_: None, output: Any, places: np.ndarray) -> Any:
    return (output.tocsr() if sparse.issparse(output) else np.asarray(output))[places]


def _stack(is_sparse: bool | None, *parts: Any) -> Any:
    if is_sparse is None:
        is_sparse = any(map(sparse.issparse, parts))
    if not is_sparse:
        return np.hstack([part.toarray() if sparse.issparse(part) else part for part in parts])
    blocks = [p if sparse.issparse(p) else check_array(p, ensure_all_finite=False) for p in parts]
    return sparse.hstack(blocks).tocsr()


def _only_stacks(step: ColumnTransformer | FeatureUnion) -> bool:
    """An edited program may weigh the parts, or ask for a frame."""
    return not (step.transformer_weights or hasattr(step, "_sklearn_output_config"))


def _are_names(columns: Any) -> bool:
    is_list = isinstance(columns, list) and set(map(type, columns)) == {str}
    return is_list or isinstance(columns, str)


def _same(a: Any, b: Any) -> bool:
    """Whether two fitted steps hold the same state. What cannot be compared differs."""
    if a is b:
        return True
    if repr(type(a)) != repr(type(b)):  # Each worker brings its own copy of a printed class.
        return False
    if isinstance(a, BaseEstimator):
        address = {"_stop_words_id": None}  # A vectorizer's note of where something is in memory.
        return _same(vars(a) | address, vars(b) | address)
    if isinstance(a, pd.DataFrame):
        return a.equals(b)
    if isinstance(a, np.ndarray):
        return a.dtype == b.dtype and np.array_equal(a, b, equal_nan=a.dtype.kind == "f")
    with suppress(ValueError, TypeError):  # Quick for a vocabulary; arrays inside raise.
        if a == b or (isinstance(a, float) and np.isnan([a, b]).all()):
            return True
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    return isinstance(a, list | tuple) and len(a) == len(b) and all(map(_same, a, b))


def _with(step: Any, **attributes: Any) -> Any:
    vars(changed := copy(step)).update(attributes)
    return changed
