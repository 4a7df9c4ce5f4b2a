"""The components that we know by name: their paths, settings, choices and costs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from crowdlearn.program.tree import Call, Program, Value, call, calls


@dataclass(frozen=True)
class Size:
    """The data that a component gets."""

    rows: float
    width: float
    filled: float
    """Cells of a row that are not zero. For text, characters."""
    outputs: int = 1
    """Classes if there are more than two, else 1."""

    @property
    def cells(self) -> float:
        return self.rows * self.filled


@dataclass(frozen=True)
class Learner:
    """A classifier and its regressor twin."""

    name: str
    classifier: str | None
    regressor: str | None
    seconds: Callable[[Size, Call], float]
    """A rough time for one fit and its validation, on one core."""
    choices: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)
    """Values that a search may try. Each holds for both twins."""
    fixed: Mapping[str, Value] = field(default_factory=dict)
    """What makes it quiet, single-threaded and repeatable."""
    unless_given: Mapping[str, Value] = field(default_factory=dict)
    """What it would otherwise choose by its count of rounds, which early stopping changes."""
    defaults: Mapping[str, Value] = field(default_factory=dict)
    """Those that its signature does not show."""
    companions: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)
    """For a parameter, the others without which it does nothing."""
    seeded: bool = True
    takes_gaps: bool = False
    takes_targets: bool = False
    """Whether it fits several targets at once."""

    def path(self, has_classes: bool) -> str | None:
        return self.classifier if has_classes else self.regressor


def _rounds(size: Size, node: Call) -> float:
    """The trees that early stopping will probably let a booster grow."""
    steps = 16 if "Classifier" in node.path else 60  # Numbers reward far more trees than classes.
    steps *= min(size.rows / 10_000, 1) ** 0.35
    return min(node.get("n_estimators", 2000), 30 + steps / node.get("learning_rate", 0.1))


def _lightgbm(size: Size, node: Call) -> float:
    leaves = min(node.get("num_leaves", 31), size.rows / node.get("min_child_samples", 20) + 1)
    share = node.get("colsample_bytree", 1.0)
    histograms = 1.8e-9 * size.cells * (0.4 + 0.6 * share) * leaves**0.25
    splits = 2.5e-7 * leaves * min(size.width, 8 * size.filled) * share
    tree = 1.2e-4 + 5e-8 * size.rows + 3e-6 * leaves + histograms + splits
    return 0.005 + 4e-8 * size.cells + _rounds(size, node) * size.outputs * tree


def _xgboost(size: Size, node: Call) -> float:
    leaves = 2 ** min(node.get("max_depth", 6), 7)
    return _rounds(size, node) * 3e-4 + 0.7 * _lightgbm(size, node.set(num_leaves=leaves))


def _catboost(size: Size, node: Call) -> float:
    depth = node.get("depth", 6)
    splits = 3e-7 * 2**depth * size.width * node.get("rsm", 1)
    tree = 2e-4 + 6e-8 * size.rows + 3e-10 * size.rows * size.width * depth + splits
    return 0.03 + 2.8 * _rounds(size, node) * size.outputs**0.8 * tree


def _forest(size: Size, node: Call, effort: float = 1.0) -> float:
    share = node.get("max_features", "sqrt" if "Classifier" in node.path else 1.0)
    tried = size.width * share if isinstance(share, float) else size.width**0.5
    return node.get("n_estimators", 100) * (7e-4 + effort * size.rows * (4e-7 + 9e-8 * tried))


def _network(size: Size, node: Call) -> float:
    width, depth = node.get("width", 128), node.get("depth", 2)
    waved = min(size.width, 10 + size.width / 3) * bool(node.get("pitch", 1))
    weights = width * (size.width + 3 * waved + width * (depth - 1))
    steps = max(size.rows / 192, min(24, size.rows / 32))
    epoch = size.rows * (6e-11 * weights + 4e-9 * width * depth + 5e-8 * waved)
    epochs = min(node.get("max_iter", 40), 70)  # It is stopped early, as boosters are.
    return epochs * (0.001 + epoch + steps * (8e-5 + 2.5e-9 * weights))


def _kernel(size: Size, node: Call) -> float:
    return 0.003 + size.rows**2 * (1.5e-8 + 5e-10 * size.filled)


_BOOSTER = {"learning_rate": (0.01, 0.02, 0.03, 0.05, 0.08, 0.12), "n_estimators": (3000,)}
_FOREST = {
    "n_estimators": (100, 300),
    "max_features": ("sqrt", 0.3, 0.5, 0.8),
    "min_samples_leaf": (1, 2, 3, 5, 10),
}

LEARNERS = (
    Learner(
        "lightgbm",
        "lightgbm.LGBMClassifier",
        "lightgbm.LGBMRegressor",
        _lightgbm,
        choices=_BOOSTER
        | {
            "num_leaves": (4, 8, 16, 31, 64, 128),
            "min_child_samples": (2, 5, 10, 20, 50),
            "colsample_bytree": (0.2, 0.35, 0.5, 0.7, 1.0),
            "reg_lambda": (0.0, 1.0, 5.0, 20.0),
            "extra_trees": (False, True),
            "max_bin": (31, 255, 1023),
            "path_smooth": (0.0, 3.0, 30.0),
        },
        fixed={"n_jobs": 1, "verbose": -1, "force_col_wise": True},
        defaults={"extra_trees": False, "max_bin": 255, "path_smooth": 0.0},
        companions={"subsample": {"subsample_freq": 1}},
        takes_gaps=True,
    ),
    Learner(
        "catboost",
        "catboost.CatBoostClassifier",
        "catboost.CatBoostRegressor",
        _catboost,
        choices=_BOOSTER
        | {
            "depth": (3, 4, 5, 6, 7, 8),
            "l2_leaf_reg": (1, 3, 10),
            "rsm": (0.2, 0.5, 1.0),
            "random_strength": (0.2, 1, 5),
        },
        fixed={"thread_count": 1, "verbose": 0, "allow_writing_files": False},
        unless_given={"learning_rate": 0.1},
        takes_gaps=True,
    ),
    Learner(
        "xgboost",
        "xgboost.XGBClassifier",
        "xgboost.XGBRegressor",
        _xgboost,
        choices=_BOOSTER
        | {
            "max_depth": (2, 3, 4, 6, 8, 10),
            "min_child_weight": (0.5, 1, 3, 10),
            "subsample": (0.6, 0.8, 1.0),
            "colsample_bynode": (0.3, 0.5, 0.8),
        },
        fixed={"n_jobs": 1},
        takes_gaps=True,
    ),
    Learner(
        "extra_trees",
        "sklearn.ensemble.ExtraTreesClassifier",
        "sklearn.ensemble.ExtraTreesRegressor",
        _forest,
        choices=_FOREST,
        takes_gaps=True,
        takes_targets=True,
    ),
    Learner(
        "random_forest",
        "sklearn.ensemble.RandomForestClassifier",
        "sklearn.ensemble.RandomForestRegressor",
        lambda size, node: _forest(size, node, effort=4),
        choices=_FOREST,
        takes_gaps=True,
        takes_targets=True,
    ),
    Learner(
        "logistic",
        "sklearn.linear_model.LogisticRegression",
        None,
        lambda size, node: 0.01 + (1e-7 * size.cells + 1e-6 * size.width) * size.outputs**0.7,
        choices={"C": (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0), "solver": ("newton-cg",)},
        seeded=False,
    ),
    Learner(
        "ridge",
        None,
        "sklearn.linear_model.Ridge",
        lambda size, node: 0.003 + 1e-7 * size.cells,
        choices={"alpha": (0.01, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 300.0)},
        seeded=False,
        takes_targets=True,
    ),
    Learner(
        "svm",
        "sklearn.svm.SVC",
        "sklearn.svm.SVR",
        _kernel,
        choices={
            "C": (0.3, 1.0, 3.0, 10.0, 30.0),
            "gamma": ("scale", 0.003, 0.01, 0.03, 0.1, 0.3, 1.0),
        },
        seeded=False,
    ),
    Learner(
        "kernel_ridge",
        None,
        "sklearn.kernel_ridge.KernelRidge",
        lambda size, node: size.rows**2 * (1e-8 + 5e-10 * size.filled + 5e-12 * size.rows),
        choices={"kernel": ("laplacian", "rbf"), "alpha": (0.003, 0.01, 0.03, 0.1, 0.3, 1.0)},
        seeded=False,
        takes_targets=True,
    ),
    Learner(
        "network",
        "crowdlearn.program.helpers.network.NetworkClassifier",
        "crowdlearn.program.helpers.network.NetworkRegressor",
        _network,
        choices={
            "width": (64, 128, 256),
            "depth": (1, 2, 3),
            "pitch": (0.3, 1.0, 4.0, 12.0),
            "dropout": (0.0, 0.1, 0.25),
            "decay": (0.03, 0.1, 0.25, 0.7),
            "rate": (0.003, 0.007, 0.015),
            "max_iter": (12, 30, 50, 200),
        },
    ),
    Learner(
        "neighbours",
        "sklearn.neighbors.KNeighborsClassifier",
        "sklearn.neighbors.KNeighborsRegressor",
        lambda size, node: 0.005 + size.rows**2 * (1e-9 + 3e-11 * size.filled),
        choices={"n_neighbors": (3, 8, 20, 50), "weights": ("uniform", "distance"), "p": (1, 2)},
        takes_targets=True,
    ),
    Learner(
        "naive_bayes",
        "sklearn.naive_bayes.MultinomialNB",
        None,
        lambda size, node: 0.005 + 1e-8 * size.cells,
        choices={"alpha": (0.01, 0.03, 0.1, 0.3)},
    ),
)

BY_NAME = {entry.name: entry for entry in LEARNERS}
BY_PATH = {
    path: entry for entry in LEARNERS for path in (entry.classifier, entry.regressor) if path
}
LIBRARIES = ("sklearn", "lightgbm", "xgboost", "catboost")


def learner(name: str, has_classes: bool, /, **params: Value) -> Call:
    path = BY_NAME[name].path(has_classes)
    assert path is not None
    return call(path, **params)


def is_tree(path: str) -> bool:
    """Whether a component, ours or a mined one, is made of trees, and so needs no scaling."""
    return any(word in path for word in ("Tree", "Forest", "Boost", "Bagging", "XGB", "LGBM"))


def libraries(program: Program) -> set[str]:
    """The top-level packages that a program's components come from, our helpers aside."""
    return {node.path.partition(".")[0] for node in calls(program)} - {"crowdlearn"}
