"""The default search beside the auto-sklearn column of CrowdLearn's Table 5 (an hour of search)."""

import argparse
import subprocess
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from benchmarks.experiments.crowd_paper import paper_scores
from benchmarks.records import RESULTS, Records
from benchmarks.systems import CROWDLEARN
from benchmarks.tables import Table, select_tables

MARGIN = 0.01


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--splits", type=int, default=10)
    parser.add_argument("--time", type=int, default=30, help="for each run, which has one job")
    parser.add_argument("--results", type=Path, default=RESULTS / "autosklearn.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    tables = [t for t in select_tables(args.data, ["crowdlearn"]) if t.paper["autosklearn"]]
    runs = (
        delayed(run_once)(table, split, args.time)
        for split, table in product(range(args.splits), tables)
        if not records.has(table=table.name, split=split)
    )
    for row in Parallel(-1, prefer="threads", return_as="generator_unordered")(runs):
        records.add(**row)
    scores = pd.DataFrame(records.rows).groupby("table")["score"].agg(["mean", "sem", "size"])
    scores["autosklearn"] = pd.Series({table.name: table.paper["autosklearn"] for table in tables})
    close = (scores["mean"] >= scores["autosklearn"] - MARGIN).sum()
    print(scores.round(3), f"At most {MARGIN} below it on {close} of {len(tables)}.", sep="\n")


def run_once(table: Table, split: int, seconds: int) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        (train, test), (target,) = table.split(Path(folder), split), table.targets
        model, out = Path(folder, "model"), Path(folder, "predictions.csv")
        search = ["--metric", table.paper["metric"], "--time", seconds, "--jobs", 1]
        for command in (
            ["fit", train, "--target", target, *search, "--out", model],
            ["predict", model, test, "--out", out],
        ):
            subprocess.run([*CROWDLEARN, *map(str, command)], check=True, capture_output=True)
        truth, predicted = (pd.read_csv(path)[target] for path in (test, out))
    score = paper_scores(table, truth, predicted)[0]
    return {"table": table.name, "split": split, "time": seconds, "score": score}
