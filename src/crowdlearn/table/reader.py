"""A table is read by running source text, so that `pipeline.py` can repeat it exactly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

LARGE_BYTES = 2**21


@dataclass(frozen=True)
class TableFile:
    """A table, and the source of the `read_table(path)` that gives it."""

    frame: pd.DataFrame
    reader: str
    notes: tuple[str, ...] = ()


class Reader:
    """Runs the steps of `read_table` as they are chosen, and keeps their source."""

    is_last = True
    """Whether `table` reaches the end of the file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.scope: dict[str, Any] = {"pd": pd, "path": path}
        self.lines: list[str] = []
        self.notes: list[str] = []

    @property
    def table(self) -> pd.DataFrame:
        return self.scope["table"]

    def run(self, *lines: str) -> None:
        exec("\n".join(lines), self.scope)
        self.lines += lines

    def call(self, function: str, **arguments: object) -> None:
        given = [
            f"{name}={'str' if value is str else repr(value)}" for name, value in arguments.items()
        ]
        line = f"table = pd.{function}({', '.join(['path', *given])})"
        if function == "read_csv" and (table := self._read_at_speed(arguments)) is not None:
            self.scope["table"] = table
            self.lines.append(line)
        else:
            self.run(line)

    def _read_at_speed(self, arguments: dict[str, Any]) -> pd.DataFrame | None:
        """Arrow gives the same cells several times as fast, for a file of one full row a line."""
        is_plain = (
            set(arguments) <= {"sep", "dtype", "na_filter"} and len(arguments.get("sep", "")) < 2
        )
        if not is_plain or self.path.stat().st_size < LARGE_BYTES:
            return None
        options = {"sep": arguments.get("sep", ","), "dtype": str, "keep_default_na": False}
        try:
            table = pd.read_csv(self.path, engine="pyarrow", **options)
        except ValueError:
            return None
        # It would not object to a quote that is never closed, and swallows the rows after it.
        return None if table.iloc[:, -1].str.contains("\n", regex=False).any() else table

    def finish(self) -> TableFile:
        *steps, last = self.lines
        body = [*steps, "return " + last.removeprefix("table = ")]
        source = "def read_table(path):\n" + "".join(f"    {line}\n" for line in body)
        return TableFile(self.table, source, tuple(self.notes))
