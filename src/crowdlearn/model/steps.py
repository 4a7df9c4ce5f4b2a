"""The parts of a pipeline, which its user may have edited into any scikit-learn estimator."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

import numpy as np

from crowdlearn.errors import InputError


def steps_of(pipeline: Any) -> list[Any]:
    return [step for _, step in pipeline.steps] if hasattr(pipeline, "steps") else [pipeline]


def tidy_step(pipeline: Any) -> Any:
    """The step that reads the raw columns, if the pipeline still opens with it."""
    first = steps_of(pipeline)[0]
    first = getattr(first, "tidy", first)  # A team's features wrap it.
    return first if type(first).__name__ == "Tidy" else None


def looks_back(pipeline: Any) -> bool:
    """Whether it opens with a team's features, which can be given earlier rows."""
    return hasattr(steps_of(pipeline)[0], "remember")


def answers(pipeline: Any, rows: Any, proba: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """The predictions and, for no more work, the probabilities."""
    *heads, last = steps_of(pipeline)
    if not proba:
        return np.asarray(pipeline.predict(rows)), None
    if not hasattr(last, "members"):
        return np.asarray(pipeline.predict(rows)), np.asarray(pipeline.predict_proba(rows))
    for step in heads:
        rows = step.transform(rows)
    probabilities = last.predict_proba(rows)
    # A blend takes its labels from its own probabilities, so a copy is handed them back.
    informed = copy(last)
    informed.predict_proba = lambda _: probabilities
    return informed.predict(rows), probabilities


@contextmanager
def running_program(doing: str, advice: str) -> Iterator[None]:
    """What goes wrong inside `pipeline.py` is the user's to mend, so it gets a plain message."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == "pipeline.py"]
        where = f" at line {lines[-1]}" if lines else ""
        what = " ".join(str(error).split())[:300].rstrip(".")
        raise InputError(
            f"pipeline.py failed{where} while {doing} ({type(error).__name__}: {what}). {advice}."
        ) from error
