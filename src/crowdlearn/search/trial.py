"""What came of trying one program."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from crowdlearn.program.tree import Program

Status = Literal["ok", "dropped", "failed", "crashed", "timeout", "memory", "skipped"]


@dataclass
class Trial:
    """A result, good or bad.

    `dropped` means hopeless after one fold, and `skipped` that it was never started, because
    it would not have finished in time or needs a library that is not allowed.
    """

    program: Program
    """As it was proposed."""
    status: Status
    loss: float = float("inf")
    """The metric on the validation rows, as an error: lower is better, and 0 is perfect."""
    seconds: float = 0.0
    """Measured. Use `cost` for decisions."""
    cost: float = 0.0
    """Seconds: measured under `--time`, estimated under `--trials`, so that such runs repeat."""
    gain: float = 0.0
    """The share by which it lowered the loss of the blend."""
    blend: tuple[tuple[float, Program], ...] = ()
    """The weights and programs of the blend, once this trial is counted."""
    message: str = ""
    settled: Program | None = None
    """As it is printed: with seeds, wrappers and the tree count that was found."""
    predictions: NDArray[np.float64] | None = field(default=None, repr=False)
    """Out of fold, one row for each validated row."""
    first_fold_loss: float = float("inf")
    """The smooth loss on the first fold, by which later trials are found hopeless."""
    finished: float = 0.0
    """Seconds since the run began."""
    rows: int = 0
    """The training rows of its first fold."""
    fit_seconds: float = 0.0
    """What one fit on those rows took."""
    refit_cost: float = 0.0
    """The seconds that a fit on all rows should take."""
    summary: dict[str, float] | None = None
    """For a program that ends in no learner, the summary of its output."""
