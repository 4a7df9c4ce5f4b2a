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


def usual_width(rows: Rows) -> tuple[int, float]:
    """The commonest number of cells in a row, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if row)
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
        return named, share * (width > 1), width > 1 and width == len(rows[0])

    merits = {separator: merit(separator) for separator in [*SEPARATORS, WHITE_SPACE]}
    best = max(merits, key=merits.__getitem__)
    if best == WHITE_SPACE and any(merits[other][1] for other in SEPARATORS[1:]):
        best = max(SEPARATORS, key=merits.__getitem__)
    return best if merits[best][1] else ","


def is_figure(cell: str) -> bool:
    return len(cell) < 40 and bool(FIGURE.fullmatch(cell))


def is_filled(cell: str) -> bool:
    return bool(cell.strip()) and not re.fullmatch(GAP, cell.strip())


def find_start(rows: Rows, expected: Sequence[str]) -> Start:
    """Pass over titles and blank lines, to the first row that is about as full as any."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    fullest = min(max(filled), usual_width(rows)[0])
    wanted = {folded(name) for name in expected if not is_figure(name)}
    named = [len(wanted.intersection(map(folded, row))) for row in rows[:30]]
    first = next(i for i, count in enumerate(filled) if count > 0.6 * fullest)
    for i, count in enumerate(named):
        if count and count == max(named) and 2 * filled[i] >= fullest and i <= first + 5:
            return Start(i, True)
    if (
        filled[0]
        and len(rows[0]) > 1
        and filled[0] == len(rows[0]) - (not rows[0][0]) >= fullest - 1
    ):
        first = 0
    return Start(first, holds_names(rows[first], rows[first + 1 :]))


def holds_names(top: Sequence[str], body: Rows) -> bool:
    """Whether the top row is unlike the rows below it."""
    alike = unlike = 0
    for position, cell in enumerate(top[:200]):
        below = [row[position] for row in body[:100] if len(row) > position]
        below = [other for other in below if is_filled(other)]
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
