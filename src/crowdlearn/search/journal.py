"""Finished trials on disk, one file each, so that a run that was killed can go on."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from crowdlearn.errors import InputError
from crowdlearn.program.printer import build
from crowdlearn.program.tree import PASSTHROUGH, from_json, to_json
from crowdlearn.search.problem import Problem
from crowdlearn.search.trial import Trial

_PROGRAMS = ("program", "settled")


class Journal:
    def __init__(self, folder: Path, problem: Problem, grammar: str) -> None:
        self.folder, self._problem, self._grammar = folder, problem, grammar
        self._count = 0

    def start(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def resume(self) -> list[Trial]:
        paths = sorted(self.folder.glob("*.npz"))
        if not paths:
            self.start()
        elif (self.folder / "fingerprint").read_text() != _fingerprint(
            self._problem, self._grammar
        ):
            raise InputError(
                f"The unfinished run in {str(self.folder.parent)!r} had another table, other "
                "options or another release. Give the same ones, or leave out --resume to start "
                "afresh."
            )
        self._count = len(paths)
        return [trial for trial in map(_read, paths) if self._still_builds(trial)]

    def record(self, trial: Trial) -> None:
        facts = vars(trial) | {"predictions": None, "blend": ()}
        facts |= {name: to_json(getattr(trial, name)) for name in _PROGRAMS}
        arrays = {} if trial.predictions is None else {"predictions": trial.predictions}
        partial = self.folder / "partial"
        with suppress(OSError):  # Without a journal the run can still end well.
            if not self._count:  # Only now, while the workers are busy.
                self.folder.mkdir(parents=True, exist_ok=True)
                (self.folder / ".gitignore").write_text("*\n")
                (self.folder / "fingerprint").write_text(_fingerprint(self._problem, self._grammar))
            with partial.open("wb") as file:
                np.savez(file, facts=json.dumps(facts), allow_pickle=False, **arrays)
            partial.replace(self.folder / f"{self._count:05}.npz")
            self._count += 1

    def _still_builds(self, trial: Trial) -> bool:
        """An earlier release may have given a helper a parameter that it no longer has."""
        try:
            build(trial.settled or PASSTHROUGH, self._problem.constants)
        except Exception:
            return False
        return True


def _read(path: Path) -> Trial:
    with np.load(path) as stored:
        facts = json.loads(stored["facts"].item())
        facts |= {name: from_json(facts[name]) for name in _PROGRAMS}
        return Trial(**facts | {"predictions": stored.get("predictions"), "blend": ()})


def _fingerprint(problem: Problem, grammar: str) -> str:
    """Of all that a trial's result depends on."""
    X = problem.X
    cells = X.data if sparse.issparse(X) else pd.util.hash_pandas_object(X).to_numpy()
    arrays = [cells, problem.y, problem.weights, problem.validated]
    digest = hashlib.sha256(repr((problem.shape, problem.seed, problem.head)).encode())
    for array in arrays:
        digest.update(b"" if array is None else array.tobytes())
    digest.update(grammar.encode())
    return digest.hexdigest()
