"""Where the table is in a file: its separator, and the row that holds the names."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from crowdlearn.table.names import folded
from crowdlearn.table.tidy import GAP

WHITE_SPACE = r"\s+"
# On a tie the comma loses, as it is also found inside numbers and sentences.
SEPARATORS = ["\t", ";", "|", ","]
FIGURE = re.compile(r"[-+($€£ ]*[.,]?\d[\d.,:/ T-]*(?:[eE][-+]?\d+)?[%)$€£ ]*")

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Start:
    """The table's first row, and whether that row holds the names."""

    row: int
    has_header: bool
    # Whether a row of units stands below the names.
    has_units: bool = False


def split_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    if separator == WHITE_SPACE:
        lines, separator = [" ".join(line.split()) for line in lines], " "
    # The csv module refuses long cells, and their middles say nothing of the layout.
    long_run = re.compile(f'([^"{separator}]{{200}})[^"{separator}\r\n]+')
    lines = [long_run.sub(r"\1", line) if len(line) > 10_000 else line for line in lines]
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return rows
    return rows


def is_comment(row: Sequence[str]) -> bool:
    return len(row) < 3 and row[0].startswith("# ")


def usual_width(rows: Rows) -> tuple[int, float]:
    """The commonest number of cells in a row, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if row and not is_comment(row))
    if not widths:
        return 0, 0.0
    width = max(widths, key=lambda width: (widths[width], width))
    return width, widths[width] / widths.total()


def find_separator(lines: Sequence[str], expected: Sequence[str]) -> str:
    """The separator that lays bare the expected names and gives rows of one width."""
    wanted = {folded(name) for name in expected}

    def merit(separator: str) -> tuple[bool, float, bool]:
        rows = split_rows(lines, separator)
        width, share = usual_width(rows)
        named = any(folded(cell) in wanted for row in rows[:30] for cell in row)
        if separator == WHITE_SPACE:
            cells = [cell for row in rows[-5:] for cell in row]
            if 2 * sum(map(is_figure, cells)) <= len(cells):
                return False, 0.0, False
        # Under the wrong separator, a quote may open and swallow line after line.
        share *= len(rows) / len(lines)
        return named, share * (width > 1), width > 1 and width == len(rows[0])

    merits = {separator: merit(separator) for separator in [*SEPARATORS, WHITE_SPACE]}
    best = max(merits, key=merits.__getitem__)
    if best == WHITE_SPACE and any(merits[other][1] for other in SEPARATORS[1:]):
        best = max(SEPARATORS, key=merits.__getitem__)
    return best if merits[best][1] else ","


def has_stray_quotes(lines: Sequence[str], separator: str) -> bool:
    """Whether a lone quote, as in raw tab-separated text, would swallow the lines after it."""
    counts = {line.count(separator) for line in lines if line.strip()}
    return len(counts) == 1 and counts != {0} and len(split_rows(lines, separator)) < len(lines)


def has_padded_quotes(lines: Sequence[str], separator: str) -> bool:
    """Whether a space stands between separators and the quoted cells after them."""
    outside_quotes = "".join(lines).split('"')[:-1:2]
    return any(part.endswith(f"{separator} ") for part in outside_quotes)


def is_figure(cell: str) -> bool:
    return len(cell) < 40 and bool(FIGURE.fullmatch(cell))


def is_filled(cell: str) -> bool:
    return bool(cell.strip()) and not re.fullmatch(GAP, cell.strip())


def first_full_row(rows: Rows, filled: Sequence[int], fullest: int) -> int:
    first = next((i for i, count in enumerate(filled) if count > 0.6 * fullest), None)
    if first is None:
        raise ValueError("it has no rows of cells")
    # A header may leave its first cell blank, above the row labels.
    above = rows[first - 1] if first else []
    is_header = len(above) == len(rows[first]) > 1 and not above[0] and all(above[1:])
    return first - is_header


def find_start(rows: Rows, expected: Sequence[str]) -> Start:
    """Pass over titles and blank lines, to the first row that is about as full as any."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    fullest = min(max(filled, default=0), usual_width(rows)[0])
    first = first_full_row(rows, filled, fullest)
    wanted = {folded(name) for name in expected}
    # Names that are figures count only at the top, as the rows below hold figures too.
    named = [
        sum(folded(cell) in wanted for cell in row if cell and (i == first or not is_figure(cell)))
        * (2 * filled[i] >= fullest)
        for i, row in enumerate(rows[: first + 4])
    ]
    if any(named):
        # A line such as "Target:,price" above the table names a column too, but is less full.
        first = max(range(len(named)), key=lambda i: (named[i], min(filled[i], filled[first])))
    # A model that was fitted without a header is given none, even with a single row.
    numbered = wanted and all(re.fullmatch(r"column\d+", name) for name in wanted)
    body = rows[first + 1 :]
    if any(named) or ((body or not numbered) and holds_names(rows[first], body)):
        return Start(first, True, holds_units(body))
    return Start(first, False)


def filled_below(body: Rows, position: int) -> list[str]:
    return [row[position] for row in body[:100] if len(row) > position and is_filled(row[position])]


def holds_units(body: Rows) -> bool:
    """Whether the first row has no digit, and words over columns that hold only figures."""
    if len(body) < 10 or any(map(is_figure, body[0])):
        return False
    columns = [filled_below(body[1:], i) for i, cell in enumerate(body[0][:200]) if is_filled(cell)]
    return sum(bool(below) and all(map(is_figure, below)) for below in columns) > 1


def holds_names(top: Sequence[str], body: Rows) -> bool:
    """Whether the top row is unlike the rows below it."""
    alike = unlike = 0
    for position, cell in enumerate(top[:200]):
        below = filled_below(body, position)
        if not below or not is_filled(cell):
            continue
        if sum(map(is_figure, below)) > 0.8 * len(below):
            if not is_figure(cell):
                return True
            alike += 1
        elif cell in below:
            alike += 1
        elif 4 * len(set(below)) < len(below):
            unlike += 1
    # Names such as 0, 1, 2 or 2021, 2022, 2023 count upward.
    counted = [int(cell) for cell in top if cell.isdecimal() and len(cell) < 10]
    if len(counted) > 2 and all(b == a + 1 for a, b in pairwise(counted)):
        return True
    return alike <= unlike
