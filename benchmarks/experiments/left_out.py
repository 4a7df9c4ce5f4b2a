"""List the columns that are left out by default in each table, with nothing dropped first."""

import argparse
from pathlib import Path

from benchmarks.records import RESULTS, Records
from benchmarks.tables import Table, select_tables


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--tables", nargs="+", default=["all"])
    parser.add_argument("--results", type=Path, default=RESULTS / "left_out.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for table in select_tables(args.data, args.tables):
        if not records.has(table=table.name):
            records.add(table=table.name, known_leaks=table.drop, **examine(table))


def examine(table: Table) -> dict[str, object]:
    from crowdlearn.table.reading import open_table
    from crowdlearn.table.schema import describe
    from crowdlearn.table.structure import suspected_split
    from crowdlearn.table.target import read_target

    frame = open_table(table.path, expected=table.targets).frame
    target = read_target(frame, table.targets)
    X = frame[target.rows].drop(columns=table.targets)
    schema = describe(X, target)
    return {
        "columns": X.shape[1],
        "task_is_right": target.task == table.task.removeprefix("multi-"),
        "left_out": schema.left_out,
        "suspected_split": suspected_split(X, target, schema),
    }
