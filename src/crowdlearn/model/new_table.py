"""A file of new rows, read as a saved model needs them."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from crowdlearn.errors import InputError
from crowdlearn.model.steps import running_program
from crowdlearn.table.chunks import open_chunks
from crowdlearn.table.drift import conform, with_trained_names
from crowdlearn.table.missing import check_named_columns, missing_pairs, without_missing
from crowdlearn.table.reading import ReadOptions, TableFile, as_frame
from crowdlearn.table.tidy import as_number

CHUNK_ROWS = 20_000
CHUNK_CELLS = 1_000_000
_KIND_OF_NOTE = re.compile(r""".*?(['"]).*?\1\D{0,12}|\D*""")
"""A note as far as its column and the words after it, without its figures."""


def remembered(run: dict[str, Any], given: ReadOptions) -> ReadOptions:
    """The options that the model was fitted with, and the given ones on top."""
    old = run["reading"]
    missing = tuple(dict.fromkeys([*old["missing"], *given.missing]))
    return ReadOptions(given.encoding or old["encoding"], given.sheet or old["sheet"], missing)


@dataclass(frozen=True)
class Batch:
    typed: pd.DataFrame
    """Every column, as the file has it."""
    cells: pd.DataFrame
    """The same, with the declared gaps emptied."""
    rows: Any
    """What the pipeline takes."""


@dataclass
class NewTable:
    """Iterate over it for its batches. There is always one, even if it has no rows."""

    run: dict[str, Any]
    path: Path
    given: ReadOptions = field(default_factory=ReadOptions)
    others: Sequence[str] = ()
    """Columns that are wanted besides the model's own."""
    own_reader: Callable[[str], Any] | None = None
    watch: Callable[[int, float], None] = lambda rows, share: None
    notes: dict[str, str] = field(default_factory=dict)
    """On how the file was read."""
    shifts: dict[str, str] = field(default_factory=dict)
    """On how its columns differ from those in training."""

    def __iter__(self) -> Iterator[Batch]:
        start = 0
        for file, share in self._chunks():
            typed = self._placed(file.frame)
            check_named_columns(missing_pairs(self.given.missing, list(typed)), list(typed))
            declared = missing_pairs(remembered(self.run, self.given).missing, list(typed))
            cells = without_missing(typed, declared)
            rows, shifts = as_trained(cells, self.run, self.others)
            end = start + len(typed)
            where = f"In rows {start + 1:,} to {end:,}: " if start or share < 1 else ""
            _keep_first(self.notes, file.notes, "")
            _keep_first(self.shifts, shifts, where)
            yield Batch(typed, cells, rows)
            self.watch(start := end, share)

    def _chunks(self) -> Iterator[tuple[TableFile, float]]:
        if self.own_reader:
            return iter([(read_with_own(self.own_reader, self.path, self.given), 1.0)])
        options = replace(remembered(self.run, self.given), missing=())
        if options.encoding and not self.given.encoding:
            note = f"Text is read as {options.encoding}, as in training. --encoding changes that."
            self.notes["encoding"] = note
        expected = [*self.run["columns"], *self.run["targets"], *self.others]
        rows = min(CHUNK_ROWS, CHUNK_CELLS // max(len(self.run["columns"]), 1))
        return open_chunks(self.path, options, expected, rows)

    def _placed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Without a header, the columns after the target move up once the target is gone."""
        trained = list(self.run["columns"])
        numbered = all(re.fullmatch(r"column_\d+", name) for name in [*trained, *frame])
        return (
            frame.set_axis(trained, axis=1)
            if numbered and len(trained) == frame.shape[1]
            else frame
        )


def read_with_own(read_table: Callable[[str], Any], path: Path, given: ReadOptions) -> TableFile:
    """Read a file with the `read_table` of a `pipeline.py` whose reading the user has edited."""
    if given != ReadOptions():
        raise InputError(
            "This model reads tables with its own edited read_table, so --encoding, --sheet and "
            "--missing do not apply. Put them in pipeline.py, and run `crowdlearn refit`."
        )
    with running_program(f"reading {str(path)!r}", "Check the file against its read_table"):
        return TableFile(as_frame(read_table(str(path))), "")


def as_trained(
    cells: pd.DataFrame, run: dict[str, Any], others: Sequence[str] = ()
) -> tuple[Any, list[str]]:
    """The rows as the pipeline takes them, and how they differ from those in training."""
    cells = cells.drop(columns=run["targets"], errors="ignore")
    if run["profile"]:
        return conform(with_trained_names(cells, run["needed"]), run["profile"])
    if names := run.get("matrix_columns"):
        return _as_matrix(with_trained_names(cells, names)[names]), []
    return _as_matrix(cells.drop(columns=list(others), errors="ignore")), []


def _as_matrix(cells: pd.DataFrame) -> Any:
    numbers = as_number(pd.Series(cells.to_numpy().ravel())).to_numpy().reshape(cells.shape)
    for row, column in np.argwhere(~np.isfinite(numbers))[:1]:
        raise InputError(
            f"The model was fitted on a sparse matrix, but column {cells.columns[column]!r} holds "
            f"{str(cells.iat[row, column])!r}. Give just the matrix's numbers, in their order."
        )
    return sparse.csr_matrix(numbers)


def _keep_first(kept: dict[str, str], notes: Sequence[str], prefix: str) -> None:
    for note in notes:
        kind = _KIND_OF_NOTE.match(note)
        kept.setdefault(kind[0] if kind else note, prefix + note)
