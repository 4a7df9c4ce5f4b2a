"""The test error of `fit` with and without the suggested features that the gate accepts."""

import argparse
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.records import RESULTS, Records
from benchmarks.systems import run_crowdlearn
from benchmarks.tables import Table, select_tables
from crowdlearn.features import Project, scaffold
from crowdlearn.table.reading import ReadOptions
from crowdlearn.table.schema import ColumnChoices

# Named before the first run. docs/features.md says where they have shaped the product since.
TABLES = [
    "abalone",
    "bike-sharing",
    "california-housing",
    "concrete",
    "employee-salaries",
    "insurance",
    "king-county-houses",
    "melbourne-houses",
    "phoneme",
    "used-cars",
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("work", type=Path, help="a folder to keep the projects in")
    parser.add_argument("--tables", nargs="+", default=TABLES)
    parser.add_argument("--trials", type=int, default=6)
    parser.add_argument("--steps", type=int, help="stop after this many new results")
    parser.add_argument("--results", type=Path, default=RESULTS / "features_suggest.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for row in islice(missing_rows(args, records), args.steps):
        records.add(**row)
    errors = pd.DataFrame(records.rows).reindex(columns=["table", "step", "error"])
    errors = errors.pivot(index="table", columns="step", values="error")
    errors = errors.reindex(columns=["without", "with"])
    print(errors.assign(change=errors["with"] / errors["without"] - 1))


def missing_rows(args: argparse.Namespace, records: Records) -> Iterator[dict[str, object]]:
    tables = select_tables(args.data, args.tables)
    for table in tables:
        folder = args.work / table.name
        if not records.has(table=table.name, step="gate"):
            yield {"table": table.name, "step": "gate", "accepted": suggest(table, folder)}
    for table in tables:
        if records.has(table=table.name, accepted=[]):
            continue  # With no feature accepted, the two fits are the same.
        for step, options in [("without", []), ("with", ["--features", args.work / table.name])]:
            if not records.has(table=table.name, step=step):
                error = error_of_fit(table, ["--trials", args.trials, "--jobs", 1, *options])
                yield {"table": table.name, "step": step, "trials": args.trials, "error": error}


def suggest(table: Table, folder: Path) -> list[str]:
    """Start a project from the training rows alone, and put its suggestions to the gate."""
    if (folder / "crowdlearn.toml").exists():
        shutil.rmtree(folder)  # An interrupted run left it.
    with TemporaryDirectory() as scratch:
        train, _ = table.split(Path(scratch))
        config = scaffold.configure(
            folder, train, table.targets[0], ColumnChoices(), ReadOptions(), table.task
        )
        scaffold.create(folder, train, replace(config, raw_columns=True))
    project = Project(folder)
    project.suggest()
    return [verdict.feature for verdict in project.accept() if verdict]


def error_of_fit(table: Table, options: list[object]) -> float:
    with TemporaryDirectory() as scratch:
        train, test = table.split(Path(scratch))
        out = Path(scratch, "predictions.csv")
        run_crowdlearn(table, train, test, out, options)
        return table.error(test, out)
