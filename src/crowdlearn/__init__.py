"""Give it a table and a target; it writes a short, standalone scikit-learn program."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crowdlearn.errors import InputError
    from crowdlearn.estimators import AutoClassifier, AutoRegressor, load
    from crowdlearn.features import Feature, Project

__all__ = ["AutoClassifier", "AutoRegressor", "Feature", "InputError", "Project", "load"]

_HOMES = {"Feature": "features", "Project": "features", "InputError": "errors"}


def __getattr__(name: str) -> Any:
    # Importing scikit-learn takes a second, which `crowdlearn --help` should not pay.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'estimators')}"), name)
