"""A project's table, split into rows for developing features and rows that are withheld."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError
from crowdlearn.features.chain import has_classes
from crowdlearn.features.columns import TargetCoder, typed
from crowdlearn.features.config import CONFIG, Config
from crowdlearn.features.sample import Sample
from crowdlearn.table.reading import ReadOptions, open_table
from crowdlearn.table.splits import Fold, copies, make_folds
from crowdlearn.table.target import read_target

DATA_VARIABLE = "CROWDLEARN_DATA"
WITHHELD_SHARE = 0.2
MOST_ROWS = 50_000
"""Features are judged on at most this many rows: the latest, or else a seeded sample."""


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_rows(path: Path, config: Config, expected: Sequence[str] = ()) -> pd.DataFrame:
    options = ReadOptions(config.encoding, config.sheet, tuple(config.missing))
    return open_table(path, options, expected or list(config.columns)).frame


def data_path(folder: Path, config: Config) -> Path:
    return Path(os.environ.get(DATA_VARIABLE) or folder / config.data)


def project_table(path: Path, config: Config) -> pd.DataFrame:
    """The table as typed. Everyone must have the very same one to reach the same verdicts."""
    if not path.is_file():
        raise InputError(
            f"The project's table is not at {str(path)!r}, as data is never committed. "
            f"Copy it there, or set {DATA_VARIABLE} to its path."
        )
    if (found := checksum(path)) != config.data_sha256:
        raise InputError(
            f"{str(path)!r} is not the project's table. Get the right one or, if the team has "
            f'moved on to this one, commit data_sha256 = "{found}" to {CONFIG} on main.'
        )
    return read_rows(path, config)


class Data:
    """`everything` has the rows with a target; `development` leaves out the withheld ones."""

    def __init__(self, table: pd.DataFrame, config: Config) -> None:
        self.table = table
        self.target = target = read_target(table, [config.target], config.task)
        y = TargetCoder(target.values, config.task).encode(target.values)
        rows = typed(table[target.rows], [c for c in config.columns if c != config.target], config)
        groups = rows[config.group] if config.group else copies(rows[config.useful_columns])
        order = rows[config.order_by].rank(method="dense") if config.order_by else None
        self.everything = Sample(
            rows.assign(**{config.target: y}),
            y,
            None if groups is None else pd.factorize(groups, use_na_sentinel=False)[0],
            None if order is None else order.to_numpy(),
            config.horizon,
        )
        split = _withhold(self.everything)
        used = _with_every_class(_limited(split.train, self.everything), y)
        self.split = Fold(np.union1d(split.train, used), np.setdiff1d(split.valid, used))
        self.development = self.everything.take(used)


def _withhold(sample: Sample) -> Fold:
    if sample.order is None:
        return make_folds(sample.y, sample.groups, seed=1)[0]
    is_late = sample.order > np.quantile(sample.order, 1 - WITHHELD_SHARE)
    return Fold(np.flatnonzero(~is_late), np.flatnonzero(is_late))


def _limited(rows: np.ndarray, sample: Sample) -> np.ndarray:
    rank = np.random.default_rng(0).random(len(sample.y)) if sample.order is None else -sample.order
    return np.sort(rows[np.argsort(rank[rows], kind="stable")[:MOST_ROWS]])


def _with_every_class(rows: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A class that is rare, or came late, lends its first row."""
    if not has_classes(y):
        return rows
    classes, firsts = np.unique(y, return_index=True)
    return np.union1d(rows, firsts[~np.isin(classes, y[rows])])
