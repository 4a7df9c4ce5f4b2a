"""Peak memory and time of `predict` and `score` as a table of 30 mixed columns grows."""

import argparse
from pathlib import Path

from benchmarks.records import RESULTS, Records
from benchmarks.synthetic import Recipe
from benchmarks.systems import CROWDLEARN, measure

CASES = {
    "csv": ("predict", ".csv"),
    "parquet": ("predict", ".parquet"),
    "score": ("score", ".csv"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("work", type=Path, help="the folder of `large`, with the model it made")
    parser.add_argument("--rows", type=int, nargs="+", default=[500_000, 5_000_000])
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--results", type=Path, default=RESULTS / "streaming.jsonl")


def main(args: argparse.Namespace) -> None:
    records, model = Records(args.results), args.work / "crowdlearn" / "model"
    for rows in args.rows:
        for case in args.cases:
            if not records.has(case=case, rows=rows):
                command, suffix = CASES[case]
                table = Recipe().write(args.work / f"{rows}{suffix}", rows)
                options = ["--proba", "--id", "id", "--out", args.work / f"out{suffix}"]
                words = [*CROWDLEARN, command, model, table, *options * (command == "predict")]
                records.add(case=case, rows=rows, **measure(words, args.work / "log.txt"))
