"""Reach a Dask scheduler, and check that its workers have the libraries that we have."""

import platform
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from distributed import Client

from crowdlearn.errors import InputError

PATIENCE = 5.0
"""Seconds for which an answer is awaited."""
LIBRARIES = [
    *((name,) for name in ("crowdlearn", "distributed", "cloudpickle", "numpy", "scipy", "pandas")),
    *((name,) for name in ("pyarrow", "scikit-learn", "lightgbm", "catboost")),
    ("xgboost", "xgboost-cpu"),
]
"""Each by the names that it may be installed under."""


def connect(address: str) -> Client:
    with reaching(address), warnings.catch_warnings(action="ignore"):  # Ours is the plainer check.
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    try:
        client.run_on_scheduler(version, "crowdlearn")
    except PackageNotFoundError:
        client.close()
        raise InputError(
            f"The scheduler at {address!r} lacks crowdlearn. Install it there too."
        ) from None
    return client


@contextmanager
def reaching(address: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give "
            "the address that it prints, such as tcp://HOST:8786."
        ) from error


def differences(client: Client, workers: list[str]) -> dict[str, str]:
    """For each worker that differs from this process, how. A lost one is left out."""

    def ask(*call: Any) -> dict[str, Any]:
        return client.run(*call, workers=workers, on_error="return", callback_timeout=PATIENCE)

    found, ours = {}, ".".join(platform.python_version_tuple()[:2])
    for worker, answer in ask(platform.python_version).items():
        if isinstance(answer, str) and not answer.startswith(f"{ours}."):
            found[worker] = f"Python {answer}, not {ours}"
    for names in LIBRARIES:
        ours = _first_version(_own_version(name) for name in names)
        answers = [ask(version, name) for name in names]
        for worker, answer in answers[0].items():
            theirs = _first_version(each.get(worker) for each in answers)
            if theirs != ours and isinstance(answer, str | PackageNotFoundError):
                difference = f"{names[0]} {theirs}, not {ours}" if theirs else f"no {names[0]}"
                found.setdefault(worker, difference)
    return found


def _own_version(name: str) -> str | None:
    with suppress(PackageNotFoundError):
        return version(name)
    return None


def _first_version(answers: Iterable[object]) -> str:
    return next((answer for answer in answers if isinstance(answer, str)), "")
