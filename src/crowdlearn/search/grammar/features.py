"""What the default grammar may put before each kind of learner."""

from crowdlearn.program.catalogue import learner
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Call, Program, Sequence, Union, Value, call
from crowdlearn.search import views
from crowdlearn.search.grammar.rules import Symbol
from crowdlearn.search.grammar.steering import STACKED
from crowdlearn.search.opening import on_scaled_target

NARROW = 30
"""Columns up to which their pairs are worth multiplying out."""


def feature_rules(shape: Shape) -> dict[str, list[Value]]:
    """Views of the table and steps that may follow them, by the name of their rule."""
    rules: dict[str, list[Value]] = {
        "TREE_FEATURES": [views.trees(shape)],
        "DENSE_FEATURES": [Symbol("DENSE_VIEW")],
        "DENSE_VIEW": [views.scaled(shape), views.ranks(shape)],
        "LINEAR_FEATURES": [views.splines(shape), Symbol("DENSE_VIEW")],
    }
    if shape.texts:
        rules["WORD_FEATURES"] = [views.words(shape)]
        rules["LINEAR_FEATURES"] += [views.characters(shape), views.words(shape)]
    if len(shape.categories + shape.codes) > 1:
        rules["TREE_FEATURES"].append(views.crossed(shape))
    if not shape.sparse_width:
        for symbol, more in _further_steps(shape).items():
            rules.setdefault(symbol, []).extend(more)
    return rules


def _then(view: Program | Symbol, symbol: str) -> Sequence:
    return Sequence((view, Symbol(symbol)))  # type: ignore[arg-type]


def _further_steps(shape: Shape) -> dict[str, list[Value]]:
    dense, trees = Symbol("DENSE_VIEW"), views.trees(shape)
    width = len(shape.numbers) + len(shape.categories) + len(shape.texts)
    kernel = call("sklearn.kernel_approximation.Nystroem", n_components=min(600, shape.rows // 2))
    rules: dict[str, list[Value]] = {
        "TREE_FEATURES": [Union((trees, _then(dense, "HINT")))],
        "LINEAR_FEATURES": [_then(dense, "EXPANSION")],
        "HINT": [call("sklearn.decomposition.PCA", n_components=min(width, 10, shape.rows // 2))],
        "EXPANSION": [kernel.set(kernel="laplacian"), kernel],
    }
    rules["HINT"] += [call(STACKED, estimator=model) for model in _smooth_learners(shape)]
    if width <= NARROW:
        products = call("sklearn.preprocessing.PolynomialFeatures", include_bias=False)
        rules["EXPANSION"].append(products)
    if width > 5:
        rules["TREE_FEATURES"].append(_then(trees, "SELECTION"))
        rules["DENSE_FEATURES"] = [_then(dense, "SELECTION")]
        rules["SELECTION"] = [_selection(shape, threshold) for threshold in ("0.3*mean", "mean")]
    return rules


def _smooth_learners(shape: Shape) -> list[Call]:
    """Learners that see what trees cannot: slopes and distances across many columns at once."""
    classes = shape.has_classes
    linear = learner("logistic", True, C=0.3) if classes else learner("ridge", False, alpha=3.0)
    near = learner("neighbours", classes, n_neighbors=min(10, shape.rows // 4), weights="distance")
    network = learner("network", classes, hidden_layer_sizes=(128, 64), max_iter=40, alpha=0.1)
    return [linear, near, on_scaled_target(network, shape)]


def _selection(shape: Shape, threshold: str) -> Call:
    forest = learner("extra_trees", shape.has_classes, n_estimators=30, min_samples_leaf=3)
    return call("sklearn.feature_selection.SelectFromModel", estimator=forest, threshold=threshold)
