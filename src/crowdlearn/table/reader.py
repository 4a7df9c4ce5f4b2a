"""A table is read by running source text, so that `pipeline.py` can repeat it exactly."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from crowdlearn.table.large_csv import read_at_speed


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
        if function == "read_csv" and (table := read_at_speed(self.path, arguments)) is not None:
            self.scope["table"] = table
            self.lines.append(line)
        else:
            self.run(line)

    def finish(self) -> TableFile:
        *steps, last = self.lines
        body = [*steps, "return " + last.removeprefix("table = ")]
        source = "def read_table(path):\n" + "".join(f"    {line}\n" for line in body)
        return TableFile(self.table, source, tuple(self.notes))
