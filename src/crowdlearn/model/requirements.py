"""The libraries that a printed program needs, and whether those at hand are the same."""

import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from crowdlearn.errors import InputError

# pandas keeps its strings in pyarrow, and cloudpickle restores the program's own classes.
ALWAYS = ("cloudpickle", "numpy", "pandas", "pyarrow", "scipy", "sklearn")
DISTRIBUTIONS = {
    "arff": ("liac-arff",),
    "sklearn": ("scikit-learn",),
    "xgboost": ("xgboost-cpu", "xgboost"),
}
EXACTING = ("Python", "pandas", "scikit-learn", "lightgbm", "xgboost-cpu", "xgboost", "catboost")
"""Those whose pickles are not promised to mean the same in another release."""


def environment(source: str, extra: Iterable[str] = ()) -> dict[str, Any]:
    imported = {*re.findall(r"^ *(?:from|import) (\w+)", source, re.MULTILINE), *ALWAYS}
    imported.discard("crowdlearn")  # A team's package, among the `extra`, says where to get it.
    if "read_excel" in source:
        imported.add("openpyxl")
    versions = {}
    for name in (name for module in imported for name in DISTRIBUTIONS.get(module, (module,))):
        with suppress(PackageNotFoundError):  # The standard library has no distribution.
            versions[name] = version(name)
    return {
        "python": platform.python_version(),
        "libraries": dict(sorted(versions.items())),
        "extra": list(extra),
    }


def requirements_text(recorded: dict[str, Any]) -> str:
    pins = [f"{name}=={number}" for name, number in recorded["libraries"].items()]
    python = f"# model.pkl needs Python {_release(recorded['python'])}; pipeline.py does not."
    return "\n".join([python, *pins, *recorded["extra"]]) + "\n"


def check_environment(recorded: dict[str, Any], folder: str) -> None:
    for name, then in {"Python": recorded["python"], **recorded["libraries"]}.items():
        if name in EXACTING and _release(then) != _release(now := _installed(name)):
            raise InputError(
                f"The model in {folder!r} was saved under {name} {then}, but this is {now}, and "
                "its answers could differ. Run `crowdlearn refit`, or install its requirements.txt."
            )


def _installed(name: str) -> str:
    if name == "Python":
        return platform.python_version()
    for twin in next((names for names in DISTRIBUTIONS.values() if name in names), (name,)):
        with suppress(PackageNotFoundError):
            return version(twin)
    return "none"


def _release(number: str) -> str:
    return ".".join(number.split(".")[:2])
