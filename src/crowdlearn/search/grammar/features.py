"""What the default grammar may put before each kind of learner."""

from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Program, Sequence, Union, Value, call
from crowdlearn.search import additions, views
from crowdlearn.search.grammar.rules import Symbol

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
    kernel, width = additions.kernel_map(shape), additions.columns_of(shape)
    rules: dict[str, list[Value]] = {
        "TREE_FEATURES": [Union((trees, _then(dense, "HINT")))],
        "LINEAR_FEATURES": [_then(dense, "EXPANSION")],
        "HINT": [additions.main_axes(shape), *additions.scores(shape).values()],
        "EXPANSION": [kernel.set(kernel="laplacian"), kernel],
    }
    if width <= NARROW:
        products = call("sklearn.preprocessing.PolynomialFeatures", include_bias=False)
        rules["EXPANSION"].append(products)
    if width > 5:
        rules["TREE_FEATURES"].append(_then(trees, "SELECTION"))
        rules["DENSE_FEATURES"] = [_then(dense, "SELECTION")]
        rules["SELECTION"] = [additions.selection(shape, least) for least in ("0.3*mean", "mean")]
    return rules
