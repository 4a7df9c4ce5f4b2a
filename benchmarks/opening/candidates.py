"""The recipes that compete for the opening list: tuned ones, the grammar's and the crowd's."""

from collections.abc import Iterator
from random import Random

from crowdlearn.crowd.knowledge import load_knowledge
from crowdlearn.program.catalogue import BY_NAME, BY_PATH
from crowdlearn.program.tree import Value
from crowdlearn.search.recipes import LINEAR, Recipe

PROBE = Recipe(
    "uncrossed",
    "lightgbm",
    (("colsample_bytree", 0.5), ("learning_rate", 0.05), ("min_child_samples", 10)),
    helpings=0.6,
)
"""Every list begins with it: it is quick and safe, and its cost tells that of other boosters."""
CROWD_LEARNERS = 6
"""For classes, and as many for numbers."""

_BAGGING: dict[str, Value] = {"subsample": 0.8, "subsample_freq": 1}
_QUICK_CATBOOST: dict[str, Value] = {
    "bootstrap_type": "No",
    "border_count": 128,
    "leaf_estimation_iterations": 1,
    "rsm": 0.5,
    "learning_rate": 0.03,
}
_TREE_VIEWS = ("trees", "trees", "paired", "plain")
_DRAWS = {
    "lightgbm": (14, _TREE_VIEWS),
    "xgboost": (5, _TREE_VIEWS),
    "catboost": (4, _TREE_VIEWS),
    "extra_trees": (3, _TREE_VIEWS),
    "random_forest": (2, _TREE_VIEWS),
    "network": (8, ("scaled", "ranks")),
    "svm": (3, ("scaled", "ranks", "selected")),
    "kernel_ridge": (3, ("scaled", "ranks", "selected")),
    "neighbours": (3, ("scaled", "ranks", "selected")),
}
_SCALED_BY_BUDGET = ("learning_rate", "n_estimators", "max_iter")


def candidates() -> list[Recipe]:
    return list(dict.fromkeys([PROBE, *_boosters(), *_others(), *_dear(), *_drawn(), *_crowds()]))


def _recipe(view: str, learner: str, helpings: float = 1.0, /, **params: Value) -> Recipe:
    return Recipe(view, learner, tuple(sorted(params.items())), helpings)


def _boosters() -> Iterator[Recipe]:
    def lightgbm(view: str, **params: Value) -> Recipe:
        return _recipe(view, "lightgbm", **{"min_child_samples": 10} | params)

    link: dict[str, Value] = {"objective": "tweedie"}
    shallow: dict[str, Value] = {"num_leaves": 6, "colsample_bytree": 0.35, "learning_rate": 0.03}
    randomised: dict[str, Value] = {"extra_trees": True, "learning_rate": 0.03}
    sloping: dict[str, Value] = {"linear_tree": True, "linear_lambda": 10.0, "num_leaves": 8}
    yield lightgbm("plain", colsample_bynode=0.5, min_child_samples=5, **link)
    yield lightgbm("trees", num_leaves=100, min_child_samples=3, colsample_bynode=0.3, **_BAGGING)
    for view in "trees", "paired":
        yield lightgbm(view, num_leaves=64, min_child_samples=3, colsample_bytree=0.7, **randomised)
        yield lightgbm(view, num_leaves=12, colsample_bytree=0.6, reg_lambda=2.0, **randomised)
        yield lightgbm(view, min_child_samples=5, **shallow | _BAGGING | link)
        yield _recipe(view, "catboost", 1.7, **_QUICK_CATBOOST)
        yield _recipe(view, "catboost", **_QUICK_CATBOOST | {"depth": 4})
        yield _recipe(view, "xgboost", colsample_bynode=0.4, subsample=0.8)
    yield _recipe("trees", "catboost", 1.7, **_QUICK_CATBOOST | {"depth": 8, "rsm": 0.3})
    yield _recipe("crossed", "catboost", **_QUICK_CATBOOST)
    yield lightgbm("paired", colsample_bytree=0.5)
    yield lightgbm("paired", colsample_bynode=0.3, num_leaves=16, **_BAGGING | link)
    yield lightgbm("trees", num_leaves=3, colsample_bytree=0.3, learning_rate=0.05)
    for view in "crossed", "rotated", "linear_stacked", "neighbours_stacked", "network_stacked":
        yield lightgbm(view, colsample_bytree=0.4, num_leaves=16)
    for view in "scaled", "ranks", "scaled_paired":
        yield lightgbm(view, colsample_bytree=0.5, min_child_samples=20, **sloping)
    yield lightgbm("scaled", colsample_bytree=0.5, **sloping | {"num_leaves": 31} | _BAGGING)
    yield lightgbm("scaled", colsample_bytree=0.7, **sloping | randomised)
    yield lightgbm("scaled", colsample_bytree=0.3, **sloping | {"num_leaves": 4} | _BAGGING)


def _others() -> Iterator[Recipe]:
    for view in "scaled", "ranks", "scaled_paired", "selected":
        yield _recipe(view, "network", 1.5)
    yield _recipe("scaled", "network", 1.5, pitch=12.0, decay=0.1)
    yield _recipe("scaled", "network", 1.5, pitch=1.0, decay=0.6)
    yield _recipe("scaled", "network", width=64, dropout=0.05)
    yield _recipe("ranks", "network", 3, width=256, depth=3, rate=0.004, dropout=0.15)
    for view in "plain", "trees", "paired":
        yield _recipe(view, "extra_trees", max_features=0.4)
    for view, freedoms in {
        "splines": (0.2, 1.0, 8.0),
        "scaled": (0.1, 30.0),
        "scaled_paired": (0.3,),
        "kernel": (3.0, 30.0),
        "words": (3.0, 10.0),
        "characters": (3.0, 10.0),
    }.items():
        yield from (_recipe(view, LINEAR, C=freedom) for freedom in freedoms)
    for smoothing in 0.03, 0.2:
        yield _recipe("words", "naive_bayes", alpha=smoothing)
    yield _recipe("scaled", "kernel_ridge", kernel="laplacian", alpha=0.05)
    yield _recipe("scaled", "svm", C=2.0)
    yield _recipe("scaled", "neighbours", n_neighbors=10, weights="distance")


def _dear() -> Iterator[Recipe]:
    """For the end of a list, which only a long search reaches."""
    yield _recipe("scaled", "network", 6)
    yield _recipe("scaled_paired", "network", 6, dropout=0.15)
    yield _recipe("scaled", "network", 6, width=256, pitch=12.0, decay=0.1, rate=0.004)
    yield _recipe("ranks", "network", 6, width=192, depth=3, pitch=2.0, rate=0.004)
    yield _recipe("trees", "catboost", 6, **_QUICK_CATBOOST)
    yield _recipe("paired", "catboost", 6, depth=7, rsm=0.4, learning_rate=0.03)
    yield _recipe("paired", "lightgbm", 6, num_leaves=48, colsample_bynode=0.3, **_BAGGING)
    yield _recipe(
        "paired", "lightgbm", 6, num_leaves=64, min_child_samples=3, extra_trees=True, max_bin=511
    )


def _drawn() -> Iterator[Recipe]:
    """From the values that the default grammar offers."""
    random = Random(0)
    for name, (count, views) in _DRAWS.items():
        choices = {k: v for k, v in BY_NAME[name].choices.items() if k not in _SCALED_BY_BUDGET}
        for _ in range(count):
            params = {param: random.choice(values) for param, values in choices.items()}
            params = _QUICK_CATBOOST | params if name == "catboost" else params
            yield _recipe(random.choice(views), name, **params)


def _crowds() -> Iterator[Recipe]:
    """The learners that people used most, beyond the catalogue's, as they called them."""
    components = sorted(load_knowledge(()).components.values(), key=lambda c: -c.programs)
    for kind in "classifier", "regressor":
        others = [c for c in components if c.kind == kind and c.path not in BY_PATH]
        yield from (Recipe("scaled", c.path, c.params) for c in others[:CROWD_LEARNERS])
