"""What ten times the rows, columns, text or classes cost, with `--trials` fixed."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.records import RESULTS, Records
from benchmarks.synthetic import Recipe
from benchmarks.systems import CROWDLEARN, measure

TRIALS = 4
CASES = {
    "rows": [(Recipe(), 20_000), (Recipe(), 200_000), (Recipe(), 2_000_000)],
    "columns": [(Recipe(), 20_000), (Recipe(columns=300), 20_000)],
    "text": [(Recipe(words=20), 20_000), (Recipe(words=200), 20_000)],
    "classes": [(Recipe(classes=3), 20_000), (Recipe(classes=30), 20_000)],
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("work", type=Path, help="a folder for the generated files")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--results", type=Path, default=RESULTS / "scaling.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for recipe, rows in (size for case in args.cases for size in CASES[case]):
        if not records.has(**(key := {"rows": rows} | vars(recipe))):
            table = recipe.write(args.work / f"{'-'.join(map(str, key.values()))}.csv", rows)
            with TemporaryDirectory() as folder:
                fit = [*CROWDLEARN, "fit", table, "--target", "y", "--trials", TRIALS]
                facts = measure([*fit, "--out", Path(folder, "model")], args.work / "log.txt")
            records.add(**key, **facts)
