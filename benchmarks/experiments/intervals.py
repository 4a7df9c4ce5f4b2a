"""How many test rows the 90% intervals hold, on the regression tables of over 4,000 rows."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.records import RESULTS, Records
from benchmarks.systems import CROWDLEARN, measure
from benchmarks.tables import Table, select_tables

COVERAGE = 0.9
FEWEST_ROWS = 4000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--tables", nargs="+", default=["all"])
    parser.add_argument("--results", type=Path, default=RESULTS / "intervals.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for table in select_tables(args.data, args.tables):
        is_due = table.task == "regression" and not records.has(table=table.name)
        if is_due and len(pd.read_csv(table.path, usecols=table.targets)) > FEWEST_ROWS:
            with TemporaryDirectory() as folder:
                records.add(table=table.name, **run_once(table, Path(folder)))


def run_once(table: Table, folder: Path) -> dict[str, Any]:
    (target,), (train, test) = table.targets, table.split(folder)
    model, out, log = folder / "model", folder / "out.csv", folder / "log.txt"
    fit = ["fit", train, "--target", target, "--metric", "rmse", "--trials", 3, "--jobs", 1]
    measure([*CROWDLEARN, *fit, "--out", model], log)
    measure([*CROWDLEARN, "predict", model, test, "--interval", COVERAGE, "--out", out], log)
    truth, result = pd.read_csv(test)[target], pd.read_csv(out)
    low, high = result[f"{target}_low"], result[f"{target}_high"]
    # The rival is one width for every row, from the same out-of-fold errors.
    folds = pd.read_csv(model / "out_of_fold.csv")
    margin = (folds[f"{target}_actual"] - folds[f"{target}_predicted"]).abs().quantile(COVERAGE)
    fifths = pd.qcut((high - low).rank(method="first"), 5, labels=False)
    held, held_evenly = truth.between(low, high), (truth - result[target]).abs() <= margin
    figures = {
        "coverage": held.mean(),
        "worst_fifth": held.groupby(fifths).mean().min(),
        "worst_fifth_at_one_width": held_evenly.groupby(fifths).mean().min(),
        "median_over_one_width": np.median(high - low) / (2 * margin),
    }
    return {"test_rows": len(truth)} | {name: round(float(v), 3) for name, v in figures.items()}
