import sys
from pathlib import Path

import pytest

from crowdlearn.crowd.examples import Example, Slice, Step
from crowdlearn.crowd.sandbox import Sandbox


@pytest.fixture(scope="session")
def sandbox():
    return Sandbox(Path(sys.executable))


@pytest.fixture(scope="session")
def example():
    """`example("preprocessing.StandardScaler", "svm.SVC")` is a program of one pipeline."""
    numbers = iter(range(10**6))

    def make(*names, table=None, summary=None, **params):
        *before, last = (f"sklearn.{name}" for name in names)
        steps = [*(Step(p, {}, summary or {}) for p in before), Step(last, params, summary or {})]
        digest = str(next(numbers))
        return Example(digest, "team", table or digest, (Slice(tuple(steps), ("score",)),))

    return make
