"""A program in words that hold for any table, and what it becomes on one table in a given time."""

from dataclasses import dataclass, field, replace
from typing import Any

from crowdlearn.program.catalogue import BY_NAME, learner
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call, Program, Value, call, chain
from crowdlearn.search import additions, views
from crowdlearn.search.menu import VERY_WIDE, views_for
from crowdlearn.search.rounds import is_booster
from crowdlearn.search.strategies.base import Context

SHARE = 0.07
"""Of the budget, for a recipe of one helping."""
LONGEST_SCALE = 100.0
"""Past this budget, programs grow no dearer, and the time goes to the search."""
LEARNING_RATES = (0.02, 0.03, 0.05, 0.08, 0.12, 0.18)
HASTY_RATE, HASTY_THRIFT = 0.3, 5
"""Where most rows would go unused, more of them gain more than shorter steps do."""
USUAL_TREES, MOST_TREES = 1500, 3000
"""A rate is chosen so that the first should do. Early stopping may go on to the second."""
EPOCHS = (200, 50, 30, 20, 12, 8)
FOREST_SIZES = (300, 200, 100, 50)
MOST_FOREST_LEAVES = 600_000
"""Keeps `model.pkl` under about 100 MB."""
WIDEST_NETWORK = 10_000
"""Columns past which its weights, and its batches, take too much memory."""

LINEAR = "linear"
"""Logistic or ridge regression. As one recipe, they share what is learned of them."""
FREE = call("sklearn.preprocessing.FunctionTransformer")
"""A last step that costs nothing, for the estimate of a view alone."""


@dataclass(frozen=True)
class Recipe:
    view: str
    learner: str
    """A name in the catalogue, `LINEAR`, or an import path."""
    params: tuple[tuple[str, Value], ...] = ()
    helpings: float = 1.0
    """How many shares of the budget it gets."""
    overrun: float = field(default=1.0, compare=False)
    """What its learner was measured to take, over the estimate."""


class Cook:
    """Makes programs of recipes, each scaled to take about its share of the budget."""

    def __init__(self, context: Context) -> None:
        self.context, self.shape = context, context.shape
        self.views = views_for(self.shape)

    def program(self, recipe: Recipe) -> Program | None:
        """None if the recipe does not suit the table."""
        view, sizes = self.views.get(recipe.view), self._sizes(recipe)
        if view is None or not sizes:
            return None
        context = self.context
        scale = min(recipe.helpings * context.budget, recipe.helpings**0.5 * LONGEST_SCALE)
        allowed = SHARE * scale / context.thrift / recipe.overrun / self._effort(sizes[0])
        allowed += context.estimate(chain(view, FREE))
        options = [chain(view, model) for model in sizes]
        return next((p for p in options if context.estimate(p) <= allowed), options[-1])

    def _effort(self, model: Call) -> float:
        effort = self.context.effort if is_booster(model) else 1.0
        # CatBoost's small, even trees need many rounds even where the probe needed few.
        return max(effort, effort**0.4) if model.path.startswith("catboost") else effort

    def _sizes(self, recipe: Recipe) -> list[Call]:
        """The learner, from its best to its cheapest."""
        shape, entry = self.shape, BY_NAME.get(recipe.learner)
        if recipe.learner == LINEAR:
            return [_linear(dict(recipe.params)["C"], shape)]
        if not entry:
            return [additions.on_scaled_target(Call(recipe.learner, recipe.params), shape)]
        if not entry.path(shape.has_classes):
            return []
        model = learner(entry.name, shape.has_classes, **dict(recipe.params))
        if entry.takes_gaps:
            return self._boosters(model) if is_booster(model) else self._forests(model)
        sizes = [model]
        if entry.name == "network":
            if self._width > WIDEST_NETWORK:
                return []
            model = model.set(pitch=0.0) if self._width > views.WIDE else model
            sizes = [model.set(max_iter=count) for count in EPOCHS]
        elif entry.name == "neighbours":
            if shape.steered:  # It takes no weights.
                return []
            sizes = [model.set(n_neighbors=min(model.get("n_neighbors", 5), shape.rows // 3 + 1))]
        return [additions.on_scaled_target(size, shape) for size in sizes]

    def _boosters(self, model: Call) -> list[Call]:
        shape = self.shape
        params: dict[str, Any] = dict(model.params) | {"n_estimators": MOST_TREES}
        if not shape.skewed:  # A logarithmic link suits prices and counts, where effects multiply.
            params.pop("objective", None)
        if shape.metric == "mae" and "LGBM" in model.path:
            params |= {"objective": "l1"}
            params.pop("linear_tree", None)  # LightGBM refuses the two together.
        if "min_child_samples" in params and shape.rows < 100:
            params["min_child_samples"] = 2
        if self._width > VERY_WIDE:  # Even a small share of so many columns holds good splits.
            params.pop("colsample_bynode", None)
            params.pop("linear_tree", None)  # It would keep a dense copy of the rows.
            name = "rsm" if "CatBoost" in model.path else "colsample_bytree"
            params[name] = round(150 / self._width, 2) or 0.01
        model = replace(model, params=tuple(params.items()))
        return [model.set(learning_rate=rate) for rate in self._rates(model)]

    def _rates(self, booster: Call) -> list[float]:
        """From the recipe's own upward, and none at which it would run out of trees."""
        rates = LEARNING_RATES + (HASTY_RATE,) * (self.context.thrift > HASTY_THRIFT)
        # Random or few splits take more trees.
        is_slow = booster.get("extra_trees") or booster.get("num_leaves", 31) <= 8
        needed = self.context.journey * (1 + is_slow) / USUAL_TREES
        lowest = max(booster.get("learning_rate", 0), min(needed, 0.12))
        highest = 0.08 if self.shape.rows < 3000 else 1  # On few rows, long steps overshoot.
        return [rate for rate in rates if lowest <= rate <= max(highest, lowest)] or [0.12]

    def _forests(self, model: Call) -> list[Call]:
        rows = self.shape.rows
        smallest = 1 if rows < 8000 else 3 if rows < 50_000 else 10
        leaf = max(model.get("min_samples_leaf", 1), smallest)
        model = model.set(min_samples_leaf=leaf)
        if self._width > views.WIDE:
            model = model.set(max_features="sqrt")
        sizes = [n for n in FOREST_SIZES if n * rows / leaf < MOST_FOREST_LEAVES] or [50]
        return [model.set(n_estimators=size) for size in sizes]

    @property
    def _width(self) -> int:
        return self.shape.sparse_width or len(self.shape.numbers)


def _linear(freedom: Any, shape: Shape) -> Call:
    if shape.has_classes:
        return learner("logistic", True, C=freedom, solver="newton-cg")
    ridge = learner("ridge", False, alpha=round(1 / freedom**0.5, 1))
    return additions.on_scaled_target(ridge, shape)
