"""Reach a Dask scheduler, and check that its workers have the libraries that we have."""

import platform
import warnings
from collections.abc import Iterator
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
        # Our own name first, since a worker logs each one that it lacks as an error.
        first, *others = sorted(names, key=lambda name: not _own_version(name))
        ours, answers = _own_version(first), ask(version, first)
        for name in others if any(map(_is_absent, answers.values())) else ():
            answers |= {w: a for w, a in ask(version, name).items() if _is_absent(answers.get(w))}
        for worker, theirs in answers.items():
            if ours and _is_absent(theirs):
                found.setdefault(worker, f"no {first}")
            elif ours and isinstance(theirs, str) and theirs != ours:
                found.setdefault(worker, f"{first} {theirs}, not {ours}")
    return found


def _own_version(name: str) -> str:
    with suppress(PackageNotFoundError):
        return version(name)
    return ""


def _is_absent(answer: object) -> bool:
    return isinstance(answer, PackageNotFoundError)
