"""One system on five million generated rows: test error, time and memory."""

import argparse
import shutil
from pathlib import Path

from benchmarks.experiments.run import add_system_arguments, label_of, run_system
from benchmarks.records import RESULTS, Records
from benchmarks.synthetic import Recipe
from benchmarks.tables import Table

TEST_ROWS = 250_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("work", type=Path, help="a folder for the generated files and the models")
    add_system_arguments(parser, seconds=120)
    parser.add_argument("--rows", type=int, default=5_000_000)
    parser.add_argument("--results", type=Path, default=RESULTS / "large.jsonl")


def main(args: argparse.Namespace) -> None:
    records, key = Records(args.results), {"system": label_of(args), "rows": args.rows}
    train = Recipe().write(args.work / f"{args.rows}.csv", args.rows)
    test = Recipe().write(args.work / "test.csv", TEST_ROWS, first=10**8)
    table = Table("generated", train, "binary", ["y"], [], [], None)
    if not records.has(**key):
        shutil.rmtree(folder := args.work / args.system, ignore_errors=True)
        folder.mkdir()
        records.add(**key, **run_system(args, table, train, test, folder))
