"""Seeded tables of any size, with the mix of columns that a business export has."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyarrow import csv

BLOCK_ROWS = 250_000
LEVELS = (3, 12, 2, 50, 7, 2000, 25, 300)
"""How many values each column of categories has, in turn."""
VOCABULARY = 20_000


@dataclass(frozen=True)
class Recipe:
    """An id, a date, and then two numbers to each category; perhaps a text; and the target `y`."""

    columns: int = 30
    classes: int = 2
    words: int = 0
    """In each row's text."""

    def write(self, path: Path, rows: int, first: int = 0) -> Path:
        """As CSV or Parquet, unless it is there. Tables with another `first` id share no row."""
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".part")
            writer = pq.ParquetWriter if path.suffix == ".parquet" else csv.CSVWriter
            with writer(draft, self.block(0, 1).schema) as file:
                for start in range(0, rows, BLOCK_ROWS):
                    file.write_table(self.block(first + start, min(BLOCK_ROWS, rows - start)))
            draft.rename(path)
        return path

    def block(self, start: int, rows: int) -> pa.Table:
        laws, rng = np.random.default_rng(0), np.random.default_rng([1, start])
        days = pd.date_range("2020", periods=1500)
        day = rng.integers(len(days), size=rows)
        table = {
            "id": pa.array(np.arange(start, start + rows)),
            "day": pa.array(days.strftime("%Y-%m-%d").tolist()).take(day),
        }
        causes = [(days.dayofweek[day] >= 5) + day / len(days) - 0.8]
        for place in range(self.columns - len(table)):
            make = _category if place % 3 == 2 else _number
            table[f"{make.__name__[1:]}_{place}"], cause = make(place, rows, laws, rng)
            causes.append(cause)
        if self.words:
            table["text"], cause = _text(self.words, rows, laws, rng)
            causes.insert(1, cause)
        scores = [_score(causes[:20], laws) + rng.gumbel(size=rows) for _ in range(self.classes)]
        labels = pa.array([f"class_{number}" for number in range(self.classes)])
        return pa.table(table | {"y": labels.take(np.argmax(scores, axis=0))})


Generator = np.random.Generator
Column = tuple[pa.Array, np.ndarray]
"""The cells, and what they do to the target."""


def _number(place: int, rows: int, laws: Generator, rng: Generator) -> Column:
    hidden = rng.normal(size=rows)
    forms = hidden.round(3), np.exp(4 + hidden).round(2), np.rint(40 + 12 * hidden).astype(int)
    gaps = rng.random(rows) < (0.1 if place % 4 == 0 else 0)
    bend = np.sin(laws.uniform(0.5, 2.5) * hidden + laws.uniform(0, 6))
    return pa.array(forms[place // 3 % 3], mask=gaps), 0.5 * hidden + bend


def _category(place: int, rows: int, laws: Generator, rng: Generator) -> Column:
    count = LEVELS[place // 3 % len(LEVELS)]
    codes = (count * rng.random(rows) ** 2).astype(int)
    names = pa.array([f"level_{number}" for number in range(count)])
    return names.take(codes), laws.normal(size=count)[codes]


def _text(words: int, rows: int, laws: Generator, rng: Generator) -> Column:
    letters = laws.choice(list("abcdefghijklmnopqrstuvwxyz"), size=(VOCABULARY, 6))
    vocabulary = pa.array(["".join(word) for word in letters])
    codes = (VOCABULARY ** rng.random((rows, words))).astype(int) - 1
    lists = pa.ListArray.from_arrays(np.arange(rows + 1) * words, vocabulary.take(codes.ravel()))
    return pc.binary_join(lists, " "), laws.normal(size=VOCABULARY)[codes].sum(axis=1) / words**0.5


def _score(causes: list[np.ndarray], laws: Generator) -> np.ndarray:
    """Each cause alone, and products of two and of three."""
    score = np.zeros(len(causes[0]))
    for order, terms, size in ((1, 16, 0.25), (2, 10, 0.2), (3, 4, 0.15)):
        for _ in range(terms):
            chosen = laws.choice(len(causes), order, replace=False)
            score += laws.normal(scale=size) * np.prod([causes[c] for c in chosen], axis=0)
    return score
