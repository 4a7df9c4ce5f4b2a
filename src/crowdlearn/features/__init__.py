"""Features that a team contributes as pull requests, and the gate that judges them."""

from typing import TYPE_CHECKING, Any

from crowdlearn.features.attachment import ProjectFeatures, Without, attach
from crowdlearn.features.feature import Feature
from crowdlearn.features.nearby import NearResiduals
from crowdlearn.features.past import Lag, Rolling
from crowdlearn.features.transformers import ByGroup, GroupStatistic, OutOfFold, When

if TYPE_CHECKING:
    from crowdlearn.features.project import Project

__all__ = [
    "ByGroup",
    "Feature",
    "GroupStatistic",
    "Lag",
    "NearResiduals",
    "OutOfFold",
    "Project",
    "ProjectFeatures",
    "Rolling",
    "When",
    "Without",
    "attach",
]


def __getattr__(name: str) -> Any:
    # A saved model imports this package, and has no use for the gate and its learners.
    if name != "Project":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from crowdlearn.features.project import Project

    return Project
