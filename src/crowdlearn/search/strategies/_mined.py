"""What the crowd's search knows of components that the catalogue lacks."""

from collections.abc import Callable

from crowdlearn.program.catalogue import learner
from crowdlearn.program.tree import Program, chain, split_last
from crowdlearn.search.rounds import is_booster

LEAST_BOOSTING = 0.2
"""A booster can be stopped short, and is worth a trial with this share of its time."""
TREES = ("Tree", "Forest", "Boost", "Bagging", "XGB", "LGBM")
# For slow components, a relative in the catalogue, and how many times longer they take.
_RELATIVES = {
    "GradientBoosting": (learner("random_forest", False), 0.4),
    "Bagging": (learner("random_forest", False), 0.1),
    "DecisionTree": (learner("random_forest", False), 0.005),
    "MLP": (learner("network", False), 3),
    "NuSV": (learner("svm", True), 2),
    "Label": (learner("svm", True), 1),
    "GaussianProcess": (learner("kernel_ridge", False), 15),
    "KernelPCA": (learner("kernel_ridge", False), 15),
    "LogisticRegressionCV": (learner("logistic", True), 15),
}


def is_tree(path: str) -> bool:
    return any(word in path for word in TREES)


def seconds_of(program: Program, newest: str, estimate: Callable[[Program], float]) -> float:
    """A trial's time, given the path of its newest step, which `estimate` may take for quick."""
    features, last = split_last(program)
    if is_booster(last):
        return LEAST_BOOSTING * estimate(program)
    for start, (relative, times) in _RELATIVES.items():
        if newest.rpartition(".")[2].startswith(start):
            return max(estimate(program), times * estimate(chain(features, relative)))
    return estimate(program)
