"""Peak memory and time of `predict` and `score` as a table of 30 mixed columns grows."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import csv

from benchmarks.records import RESULTS, Records
from benchmarks.systems import CROWDLEARN, measure

BLOCK_ROWS = 250_000
CASES = {
    "csv": ["predict", "new.csv", "--proba", "--id", "id", "--out", "out.csv"],
    "parquet": ["predict", "new.parquet", "--proba", "--id", "id", "--out", "out.parquet"],
    "score": ["score", "new.csv"],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("work", type=Path, help="a folder for the generated files and the model")
    parser.add_argument("--rows", type=int, nargs="+", default=[250_000, 1_000_000])
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--results", type=Path, default=RESULTS / "streaming.jsonl")


def main(args: argparse.Namespace) -> None:
    records, model, log = Records(args.results), args.work / "model", args.work / "log.txt"
    if not model.exists():
        args.work.mkdir(parents=True, exist_ok=True)
        csv.write_csv(block(0, 5000), train := args.work / "train.csv")
        search = ["--trials", 3, "--jobs", 1]
        measure([*CROWDLEARN, "fit", train, "--target", "y", *search, "--out", model], log)
    for rows in args.rows:
        folder = generated(args.work / str(rows), rows)
        for case in args.cases:
            if not records.has(case=case, rows=rows):
                command, *words = (folder / w if "." in w else w for w in CASES[case])
                facts = measure([*CROWDLEARN, command, model, *words], log)
                records.add(case=case, rows=rows, **facts)


def generated(folder: Path, rows: int) -> Path:
    if not folder.exists():
        draft, schema = folder.with_suffix(".part"), block(0, 1).schema
        draft.mkdir(exist_ok=True)
        with (
            csv.CSVWriter(draft / "new.csv", schema) as text,
            pq.ParquetWriter(draft / "new.parquet", schema) as parquet,
        ):
            for start in range(0, rows, BLOCK_ROWS):
                text.write_table(table := block(start + 1, min(BLOCK_ROWS, rows - start)))
                parquet.write_table(table)
        draft.rename(folder)
    return folder


def block(start: int, rows: int) -> pa.Table:
    """An id, 20 numbers, 8 categories, a date and the target."""
    rng = np.random.default_rng(start)
    numbers, codes = rng.normal(size=(20, rows)).round(3), rng.integers(12, size=(8, rows))
    levels = pa.array([f"level_{n}" for n in range(12)])
    days = pa.array(pd.date_range("2020", periods=1000).strftime("%Y-%m-%d").tolist())
    risk = numbers[0] + numbers[1] * numbers[2] + (codes[0] < 4) + rng.normal(size=rows)
    return pa.table(
        {"id": np.arange(start, start + rows)}
        | {f"number_{n}": column for n, column in enumerate(numbers)}
        | {f"category_{n}": levels.take(column) for n, column in enumerate(codes)}
        | {"day": days.take(rng.integers(1000, size=rows)), "y": (risk > 1).astype(int)}
    )
