import shutil
import sys
from dataclasses import dataclass
from functools import cache
from io import StringIO

import pandas as pd
import pytest

from crowdlearn.cli import main

TASKS = {
    "binary": ["churn"],
    "multiclass": ["tier"],
    "regression": ["bill"],
    "multilabel": ["churn", "big"],
    "several": ["bill", "tip"],
}


@dataclass
class Done:
    stdout: str
    stderr: str

    @property
    def table(self):
        return pd.read_csv(StringIO(self.stdout))


@pytest.fixture
def run(capsys, monkeypatch):
    """The real command, but in this process, which has already paid for its imports."""

    def run(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["crowdlearn", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        done = Done(*capsys.readouterr())
        assert exit.value.code == status, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def table(customers):
    """Customers with the targets of one of the `TASKS`."""

    def table(task, rows=300, seed=0):
        frame = customers("churn", "tier", "bill", rows=rows, seed=seed).drop(columns="note")
        frame["big"] = (frame["bill"] > 120).map({True: "yes", False: "no"})
        frame["tip"] = frame["age"] / 100 + (frame["bill"] % 1) / 10
        unused = {name for names in TASKS.values() for name in names} - set(TASKS[task])
        return frame.drop(columns=list(unused))

    return table


@pytest.fixture(scope="session")
def fit(tmp_path_factory):
    """Fit a file as `crowdlearn fit` does, but with small programs and no real report."""
    from crowdlearn.model.fitting import fit_table, workers
    from crowdlearn.model.preparing import Examples
    from crowdlearn.model.settings import Settings
    from crowdlearn.table.reading import ReadOptions, open_table

    def fit(path, targets, reading=None, trials=2, **settings):
        reading, settings = reading or ReadOptions(), Settings(trials=trials, jobs=1, **settings)
        file = open_table(path, reading, targets)
        with pytest.MonkeyPatch.context() as patch, workers(settings) as pool:
            patch.setattr("crowdlearn.model.fitting.SECONDS_PER_TRIAL", 0.05)
            patch.setattr("crowdlearn.workers.local.LINGER", 20)  # A new worker costs seconds.
            patch.setattr("crowdlearn.model.assembling.report", lambda *_: "<p>A report.")
            model = fit_table(
                Examples(file.frame, targets, file.reader, reading), settings, pool, 0
            )
        model.save(folder := tmp_path_factory.mktemp("model"))
        return folder

    return fit


@pytest.fixture(scope="session")
def fitted(table, fit, tmp_path_factory):
    """The folder of a model for one of the `TASKS`. Tests that change it take a `copy`."""

    @cache
    def fitted(task):
        table(task).to_csv(path := tmp_path_factory.mktemp(task) / "train.csv", index=False)
        return fit(path, TASKS[task])

    return fitted


@pytest.fixture
def copy(fitted, tmp_path):
    return lambda task: shutil.copytree(fitted(task), tmp_path / "model")


@pytest.fixture
def save(tmp_path):
    def save(frame, name="new.csv", **options):
        frame.to_csv(tmp_path / name, index=False, **options)
        return tmp_path / name

    return save
