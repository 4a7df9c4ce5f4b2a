"""The short, diverse list of tuned programs with which the default search opens."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import filterfalse

from crowdlearn.program.catalogue import learner
from crowdlearn.program.shape import MANY_VALUED, Shape
from crowdlearn.program.tree import Call, Program, Value, call, chain, split_last
from crowdlearn.search import views
from crowdlearn.search.early_stopping import is_booster
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.trial import Trial

LEARNING_RATES = (0.02, 0.03, 0.05, 0.08, 0.12, 0.18)
HASTY_RATE, HASTY_THRIFT = 0.3, 5
"""Where most rows would go unused, more of them gain more than shorter steps do."""
EPOCHS = (320, 40, 20, 10)
FOREST_SIZES = (300, 200, 100, 50)
MOST_FOREST_LEAVES = 600_000
"""Keeps `model.pkl` under about 100 MB."""
PROSE = 60
"""Characters of text in a row, above which the text probably says most."""
LONGEST_SCALE = 100.0
"""Past this budget, programs grow no dearer, and the time goes to the search."""

_FREE = call("sklearn.preprocessing.FunctionTransformer")
"""A last step that costs nothing, for the estimate of a view alone."""
_QUICK_CATBOOST: dict[str, Value] = {
    "bootstrap_type": "No",
    "border_count": 128,
    "leaf_estimation_iterations": 1,
    "rsm": 0.5,
}
_BAGGING: dict[str, Value] = {"subsample": 0.8, "subsample_freq": 1}


def opening_list(context: Context) -> list[Program]:
    programs = list(dict.fromkeys(_Programs(context).programs()))
    # The probe and one other stay, however slow, so that any --libraries leaves something to try.
    vital = next(filter(_boosts, programs)), next(filterfalse(_boosts, programs))
    return [p for p in programs if p in vital or context.estimate(p) <= context.budget]


class Opening:
    """Hands out the list. Its first booster is a probe, whose cost scales the others."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._waiting = opening_list(context)
        self._given: list[Program] = []
        # With a worker for each program, waiting would cost more than a poor scale does.
        is_roomy = context.workers >= len(self._waiting)
        self._probe = None if is_roomy else next(filter(_boosts, self._waiting))

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def take(self) -> Program | None:
        """The next program, or None while all that are left wait for the probe."""
        for program in self._waiting:
            if self._probe in (None, program) or not _boosts(program):
                self._waiting.remove(program)
                self._given.append(program)
                return program
        return None

    def tell(self, trial: Trial) -> None:
        if trial.program != self._probe:
            return
        self._probe = None
        if trial.settled:
            view = self.context.estimate(chain(split_last(trial.program)[0], _FREE))
            spent = max(trial.cost - view, trial.cost / 2)
            effort = spent / (self.context.estimate(trial.program) - view)
            self.context = replace(self.context, effort=min(max(effort, 0.1), 3.0))
            self._waiting = [p for p in opening_list(self.context) if p not in self._given]


def _boosts(program: Program) -> bool:
    return is_booster(split_last(program)[1])


class _Programs:
    """Each program gets a share of the budget, and is scaled to take about that."""

    def __init__(self, context: Context) -> None:
        self.context, self.shape = context, context.shape

    def programs(self) -> Iterator[Program]:
        shape = self.shape
        trees, plain = views.trees(shape), views.plain(shape)
        has_prose = sum(length for _, length in shape.texts) > PROSE
        # Each text brings two numbers, which measure its length.
        if has_prose and len(shape.numbers) + len(shape.categories) <= 2 * len(shape.texts):
            yield from self.text_models()
        first = [self.probe(trees), self.linear(views.splines(shape), 5.0 if has_prose else 1.0)]
        is_slow = self.context.estimate(first[0]) > 0.3 * self.context.budget
        yield from reversed(first) if is_slow else first
        if has_prose:
            yield from self.text_models()
        yield from self.affordable(0.25, [self.network(views.scaled(shape), 0.14, penalty=40)])
        if self.is_mostly_categories():
            trees = views.crossed(shape)
        # A logarithmic link makes effects multiply, as they mostly do in prices and counts.
        link: dict[str, Value] = {"objective": "tweedie"} if shape.skewed else {}
        yield self.catboost(trees, 0.12)
        yield self.lightgbm(plain, 0.08, colsample_bynode=0.5, min_child_samples=5, **link)
        yield self.lightgbm(
            trees, 0.09, extra_trees=True, num_leaves=64, min_child_samples=3, colsample_bytree=0.7
        )
        yield self.lightgbm(
            trees, 0.06, num_leaves=6, min_child_samples=5, colsample_bytree=0.35, **_BAGGING | link
        )
        yield self.forest(trees if shape.texts else plain, 0.07)
        yield self.linear(views.splines(shape), 10.0 if shape.texts else 0.2)
        yield from self.affordable(0.07, self.distance_models())
        yield self.lightgbm(
            trees, 0.07, num_leaves=100, min_child_samples=3, colsample_bynode=0.3, **_BAGGING
        )
        yield self.xgboost(trees, 0.06)
        yield self.network(views.ranks(shape), 0.09, penalty=300)
        if shape.texts and not has_prose:
            yield self.linear(views.characters(shape), 3.0)

    def text_models(self) -> Iterator[Program]:
        shape = self.shape
        if shape.has_classes:
            yield chain(views.words(shape), learner("naive_bayes", True, alpha=0.03))
        yield from self.affordable(0.3, [self.linear(views.characters(shape), 10.0)])
        yield self.linear(views.words(shape), 10.0)

    def distance_models(self) -> Iterator[Program]:
        shape, view = self.shape, views.scaled(self.shape)
        if not shape.has_classes:
            kernel = learner("kernel_ridge", False, kernel="laplacian", alpha=0.05)
            yield chain(view, on_scaled_target(kernel, shape))
        yield chain(view, on_scaled_target(learner("svm", shape.has_classes, C=2.0), shape))
        count = min(10, shape.rows // 3 + 1)
        yield chain(
            view, learner("neighbours", shape.has_classes, n_neighbors=count, weights="distance")
        )

    def is_mostly_categories(self) -> bool:
        shape = self.shape
        many, encoded = shape.column_lists[MANY_VALUED.name], shape.categories + shape.codes
        columns = len(shape.numbers) + len(shape.categories)
        return len(many) >= max(3, columns / 2) and len(encoded) <= 12

    def probe(self, view: Program) -> Program:
        model = self.booster("lightgbm", colsample_bytree=0.5, min_child_samples=10)
        return self.scaled(0.04, view, self.at_rates(model, lowest=0.05))

    def lightgbm(self, view: Program, share: float, **params: Value) -> Program:
        # Random or few splits need more trees, which a higher rate makes up for.
        is_slow = "extra_trees" in params or params.get("num_leaves") == 6
        options = self.at_rates(
            self.booster("lightgbm", **params), lowest=0.03 if is_slow else 0.02
        )
        return self.scaled(share / self.context.effort / (1 + is_slow), view, options)

    def catboost(self, view: Program, share: float) -> Program:
        options = self.at_rates(self.booster("catboost", **_QUICK_CATBOOST), lowest=0.03)
        # Its small, even trees need many rounds even where the probe needed few.
        return self.scaled(
            share / max(self.context.effort, self.context.effort**0.4), view, options
        )

    def xgboost(self, view: Program, share: float) -> Program:
        model = self.booster("xgboost", colsample_bynode=0.4, subsample=0.8)
        return self.scaled(share / self.context.effort, view, self.at_rates(model, lowest=0.02))

    def booster(self, name: str, **params: Value) -> Call:
        if self.shape.metric == "mae" and name == "lightgbm":
            params["objective"] = "l1"
        if "min_child_samples" in params and self.shape.rows < 100:
            params["min_child_samples"] = 2
        width = self.shape.sparse_width or len(self.shape.numbers)
        if width > 400:  # Even a small share of so many columns holds good splits.
            params.pop("colsample_bynode", None)
            params["rsm" if name == "catboost" else "colsample_bytree"] = (
                round(150 / width, 2) or 0.01
            )
        return learner(name, self.shape.has_classes, n_estimators=3000, **params)

    def at_rates(self, booster: Call, lowest: float) -> list[Call]:
        highest = 0.08 if self.shape.rows < 3000 else 1  # On few rows, long steps overshoot.
        rates = LEARNING_RATES + (HASTY_RATE,) * (self.context.thrift > HASTY_THRIFT)
        return [booster.set(learning_rate=r) for r in rates if lowest <= r <= highest]

    def forest(self, view: Program, share: float) -> Program:
        rows = self.shape.rows
        leaf = 1 if rows < 8000 else 3 if rows < 50_000 else 10
        model = learner(
            "extra_trees", self.shape.has_classes, max_features=0.4, min_samples_leaf=leaf
        )
        if self.shape.sparse_width or len(self.shape.numbers) > views.WIDE:
            model = model.set(max_features="sqrt")
        sizes = [n for n in FOREST_SIZES if n * rows / leaf < MOST_FOREST_LEAVES] or [50]
        return self.scaled(share, view, [model.set(n_estimators=size) for size in sizes])

    def linear(self, view: Program, freedom: float) -> Program:
        if self.shape.has_classes:
            return chain(view, learner("logistic", True, C=freedom, solver="newton-cg"))
        return chain(
            view,
            on_scaled_target(learner("ridge", False, alpha=round(1 / freedom**0.5, 1)), self.shape),
        )

    def network(self, view: Program, share: float, penalty: float) -> Program:
        rows = self.shape.rows
        model = learner(
            "network",
            self.shape.has_classes,
            hidden_layer_sizes=(128, 128),
            alpha=float(f"{min(1, penalty / rows):.1g}"),
            learning_rate_init=0.01 if rows > 2000 and len(self.shape.numbers) < 100 else 0.003,
        )
        if 100 < rows < 2000:
            model = model.set(batch_size=64)
        options = [on_scaled_target(model.set(max_iter=count), self.shape) for count in EPOCHS]
        return self.scaled(share, view, options)

    def scaled(self, share: float, view: Program, learners: list[Call]) -> Program:
        """The first of the learners, best to cheapest, that keeps to the share."""
        allowed = share * min(self.context.budget, LONGEST_SCALE) / self.context.thrift
        allowed += self.context.estimate(chain(view, _FREE))
        options = [chain(view, model) for model in learners]
        return next((p for p in options if self.context.estimate(p) <= allowed), options[-1])

    def affordable(self, share: float, programs: Iterable[Program]) -> list[Program]:
        return [p for p in programs if self.context.estimate(p) <= share * self.context.budget]


def on_scaled_target(model: Call, shape: Shape, in_logs: bool | None = None) -> Call:
    """For learners that expect a target of about unit size. A skewed one goes into logs."""
    if shape.has_classes:
        return model
    scaler = call("sklearn.preprocessing.StandardScaler")
    if shape.skewed if in_logs is None else in_logs:
        scaler = call("crowdlearn.program.helpers.log_scale.LogScale")
    return call("sklearn.compose.TransformedTargetRegressor", regressor=model, transformer=scaler)
