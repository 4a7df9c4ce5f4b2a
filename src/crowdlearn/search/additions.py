"""Steps that may follow a view. The grammar and the opening list both draw on them."""

from crowdlearn.program.catalogue import learner
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call, call
from crowdlearn.search.steering import STACKED

INTERACTIONS = call("crowdlearn.program.helpers.interactions.Interactions")


def columns_of(shape: Shape) -> int:
    return len(shape.numbers) + len(shape.categories) + len(shape.texts)


def kernel_map(shape: Shape) -> Call:
    return call("sklearn.kernel_approximation.Nystroem", n_components=min(600, shape.rows // 2))


def main_axes(shape: Shape) -> Call:
    count = min(columns_of(shape), 10, shape.rows // 2)
    return call("sklearn.decomposition.PCA", n_components=count)


def selection(shape: Shape, threshold: str) -> Call:
    forest = learner("extra_trees", shape.has_classes, n_estimators=30, min_samples_leaf=3)
    return call("sklearn.feature_selection.SelectFromModel", estimator=forest, threshold=threshold)


def scores(shape: Shape) -> dict[str, Call]:
    """Stacked learners that see what trees cannot: slopes and distances across many columns."""
    classes, count = shape.has_classes, min(10, shape.rows // 4)
    models = {
        "linear": learner("logistic", True, C=0.3)
        if classes
        else learner("ridge", False, alpha=3.0),
        "neighbours": learner("neighbours", classes, n_neighbors=count, weights="distance"),
        "network": on_scaled_target(learner("network", classes, width=64, max_iter=15), shape),
    }
    return {name: call(STACKED, estimator=model) for name, model in models.items()}


def on_scaled_target(model: Call, shape: Shape) -> Call:
    """For learners that expect a target of about unit size. A skewed one goes into logs."""
    if shape.has_classes:
        return model
    scaler = call("sklearn.preprocessing.StandardScaler")
    if shape.skewed:
        scaler = call("crowdlearn.program.helpers.log_scale.LogScale")
    return call("sklearn.compose.TransformedTargetRegressor", regressor=model, transformer=scaler)
