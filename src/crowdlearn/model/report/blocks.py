"""The few things that a page is built of. All their strings are plain text."""

from collections.abc import Sequence
from dataclasses import dataclass

from crowdlearn.model.report.charts import Chart


@dataclass(frozen=True)
class Bar:
    """A table cell that draws its value. Lengths are shares of the cell's width."""

    text: str
    length: float
    whisker: tuple[float, float] | None = None
    is_muted: bool = False


@dataclass(frozen=True)
class Shaded:
    """A table cell whose colour is as deep as its `share`."""

    text: str
    share: float
    is_good: bool


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | Bar | Shaded]]
    note: str = ""
    words: int = 1
    """How many of the first columns hold words. The rest hold figures."""
    marked: int | None = None
    """A row to stress."""
    width: int = 3
    """In charts, of which three fit across a wide page."""


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    blocks: Sequence[Table | Chart] = ()
    cautions: Sequence[str] = ()
    facts: Sequence[tuple[str, str]] = ()
    """Large figures, each with what it means."""
