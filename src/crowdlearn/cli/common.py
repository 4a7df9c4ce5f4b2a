"""Options and output that several commands share."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

TableArgument = Annotated[Path, Argument(metavar="TABLE", help="A CSV, Parquet or Excel file.")]
ModelArgument = Annotated[Path, Argument(metavar="DIR", help="A folder that `fit` wrote.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The file's encoding, if not UTF-8.")]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")]
Missing = Annotated[
    list[str] | None, Option(metavar="[COL=]VALUE", help="A value that stands for a gap.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")
]
Force = Annotated[bool, Option("--force", help="Replace what an earlier run wrote there.")]


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def show(text: str) -> None:
    """Print a result."""
    print(printable(text))


def say(text: str) -> None:
    """Print a message."""
    print(printable(text), file=sys.stderr, flush=True)
