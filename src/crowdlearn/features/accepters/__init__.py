"""Tests of a feature's worth. Each module here has one `Accepter`, named in its `ACCEPTER`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pkgutil import iter_modules, resolve_name

from crowdlearn.errors import InputError, unknown
from crowdlearn.features.feature import Feature
from crowdlearn.features.sample import Sample


@dataclass(frozen=True)
class Evidence:
    p_value: float
    """The chance that a useless feature would look this good."""
    gain: float
    """The share of the baseline's loss that the feature removes."""


class Accepter(ABC):
    """Made once for each baseline, then asked about any number of candidates."""

    def __init__(self, sample: Sample, baseline: list[Feature]) -> None:
        self.sample = sample
        self.baseline = baseline

    @abstractmethod
    def test(self, feature: Feature) -> Evidence:
        """Weigh what `feature` adds to the baseline."""


def find_accepter(name: str) -> type[Accepter]:
    """One of the modules here, or a project's own class as `module:Class`."""
    if ":" not in name:
        known = [module.name for module in iter_modules(__path__)]
        if name not in known:
            raise unknown("accepter", name, known)
        name = f"{__name__}.{name}:ACCEPTER"
    try:
        return resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(
            f"The accepter {name!r} cannot be imported: {error}. Correct it in crowdlearn.toml."
        ) from error
