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


Row = Sequence[str | Bar | Shaded]


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Row]
    note: str = ""
    words: int = 1
    """How many of the first columns hold words. The rest hold figures."""
    marked: int | None = None
    """A row to stress."""
    width: int = 3
    """In charts, of which three fit across a wide page."""

    @property
    def figure_length(self) -> int:
        """The characters to leave before each bar, so that all start level."""
        bars = [cell for row in self.rows for cell in row if isinstance(cell, Bar)]
        return max((len(bar.text) for bar in bars), default=0)


@dataclass(frozen=True)
class Section:
    title: str
    paragraphs: Sequence[str] = ()
    blocks: Sequence[Table | Chart] = ()
    cautions: Sequence[str] = ()
    facts: Sequence[tuple[str, str]] = ()
    """Large figures, each with what it means."""
