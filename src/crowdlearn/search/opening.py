"""The short, diverse list of tuned programs with which the default search opens."""

from collections.abc import Iterator
from dataclasses import replace

from crowdlearn.program.catalogue import learner
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call, Program, Ref, Value, call, chain
from crowdlearn.search import views
from crowdlearn.search.strategies.base import Context

LEARNING_RATES = (0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2)
EPOCHS = (160, 80, 40, 20, 10)


def opening_list(context: Context) -> list[Program]:
    return list(dict.fromkeys(_Opening(context).programs()))


class _Opening:
    def __init__(self, context: Context) -> None:
        self.context, self.shape = context, context.shape

    def programs(self) -> Iterator[Program]:
        shape = self.shape
        trees = views.trees(shape)
        yield self.booster(trees, "lightgbm", 0.06, colsample_bytree=0.5)
        yield self.linear(views.splines(shape))
        yield self.booster(trees, "catboost", 0.1)
        yield chain(trees, learner("extra_trees", shape.has_classes))
        yield self.network(views.scaled(shape), 0.08)

    def within(self, share: float, options: list[Program]) -> Program:
        """The first of the options, best to cheapest, that takes only its share of the time."""
        allowed = share * self.context.budget
        return next((p for p in options if self.context.estimate(p) <= allowed), options[-1])

    def booster(self, view: Program, name: str, share: float, **params: Value) -> Program:
        model = learner(name, self.shape.has_classes, n_estimators=3000, **params)
        options = [chain(view, model.set(learning_rate=rate)) for rate in LEARNING_RATES]
        return self.within(share, options)

    def linear(self, view: Program, strength: float = 1.0) -> Program:
        if self.shape.has_classes:
            return chain(view, learner("logistic", True, C=strength, max_iter=200))
        return chain(
            view, on_scaled_target(learner("ridge", False, alpha=1 / strength), self.shape)
        )

    def network(self, view: Program, share: float, **params: Value) -> Program:
        model = learner("network", self.shape.has_classes, hidden_layer_sizes=(128, 64), **params)
        options = [on_scaled_target(model.set(max_iter=epochs), self.shape) for epochs in EPOCHS]
        return self.within(share, [chain(view, option) for option in options])


def on_scaled_target(model: Call, shape: Shape, in_logs: bool | None = None) -> Call:
    """For learners that expect a target of about unit size. A skewed one goes into logs."""
    if shape.has_classes:
        return model
    scaler: Program = call("sklearn.preprocessing.StandardScaler")
    if shape.skewed if in_logs is None else in_logs:
        logs = call(
            "sklearn.preprocessing.FunctionTransformer",
            func=Ref("numpy.log1p"),
            inverse_func=Ref("numpy.expm1"),
        )
        scaler = replace(chain(logs, scaler), name="log_scale")
    return call("sklearn.compose.TransformedTargetRegressor", regressor=model, transformer=scaler)
