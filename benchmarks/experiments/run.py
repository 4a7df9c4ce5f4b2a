"""Fit one system on some tables and record its test error, time and memory."""

import argparse
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.records import RESULTS, Records
from benchmarks.systems import run_crowdlearn, run_peer
from benchmarks.tables import Table, select_tables


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    add_system_arguments(parser, seconds=15)
    parser.add_argument("--tables", nargs="+", default=["headline"])
    parser.add_argument("--splits", type=int, default=1)
    parser.add_argument("--results", type=Path, default=RESULTS / "accuracy.jsonl")


def add_system_arguments(parser: argparse.ArgumentParser, seconds: int) -> None:
    parser.add_argument(
        "--system",
        choices=["crowdlearn", "autogluon", "autogluon-best", "flaml"],
        default="crowdlearn",
    )
    parser.add_argument("--python", type=Path, help="the interpreter of the peer's environment")
    parser.add_argument("--time", type=int, default=seconds)
    parser.add_argument("--options", default="", help="more flags for `crowdlearn fit`")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for table in select_tables(args.data, args.tables):
        for split in range(args.splits):
            key = {"system": label_of(args), "table": table.name, "split": split}
            if not records.has(**key):
                with TemporaryDirectory() as folder:
                    train, test = table.split(Path(folder), split)
                    records.add(**key, **run_system(args, table, train, test, Path(folder)))


def label_of(args: argparse.Namespace) -> str:
    return f"{args.system}@{args.time} {args.options}".strip()


def run_system(
    args: argparse.Namespace, table: Table, train: Path, test: Path, folder: Path
) -> dict[str, Any]:
    if args.system != "crowdlearn" and not args.python:
        raise SystemExit(f"{args.system} needs --python, the interpreter that has it installed.")
    out = folder / "predictions.csv"
    try:
        if args.system == "crowdlearn":
            options = ["--time", args.time, *shlex.split(args.options)]
            facts = run_crowdlearn(table, train, test, out, options)
        else:
            facts = run_peer(args.system, args.python, table, train, test, out, args.time)
    except subprocess.SubprocessError as failure:
        return {"error": None, "failure": str(failure).strip().splitlines()[-1]}
    return {"error": table.error(test, out), **facts}
