"""CrowdLearn's Table 6: the seconds of a whole `fit --strategy crowd`, with time to spare.

A search that ends is scored too, and serves `crowd-paper` as one of its splits.
"""

import argparse
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.experiments.crowd_paper import fit_command, score_best
from benchmarks.records import RESULTS, Records
from benchmarks.tables import Table, select_tables

SPLIT = 2
AMPLE_SECONDS = 3600
"""So that only the limit of 60 s a call holds the search back, as in the paper."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--tables", nargs="+", default=["crowdlearn"])
    parser.add_argument("--patience", type=float, default=600, help="seconds to wait for a run")
    parser.add_argument("--results", type=Path, default=RESULTS / "crowd_time.jsonl")
    parser.add_argument("--scores", type=Path, default=RESULTS / "crowd_paper.jsonl")


def main(args: argparse.Namespace) -> None:
    times, scores = Records(args.results), Records(args.scores)
    for table in select_tables(args.data, args.tables):
        if table.paper["search_seconds"] and not times.has(table=table.name):
            measure(table, args.patience, times, scores)


def measure(table: Table, patience: float, times: Records, scores: Records) -> None:
    with TemporaryDirectory() as folder:
        (train, test), model = table.split(Path(folder), SPLIT), Path(folder, "model")
        command = fit_command(table, train, model, "--time", AMPLE_SECONDS, "--jobs", 2)
        if (seconds := seconds_of(command, patience)) is None:
            times.add(table=table.name, finished=False, seconds=patience)
            return
        run = score_best(table, model, train, test)
    times.add(table=table.name, finished=True, seconds=seconds, programs=run["programs"])
    if not scores.has(table=table.name, split=SPLIT):
        scores.add(table=table.name, split=SPLIT, time=AMPLE_SECONDS, **run)


def seconds_of(command: list[str], patience: float) -> float | None:
    """None if it takes too long."""
    start = time.monotonic()
    try:
        subprocess.run(command, check=True, capture_output=True, timeout=patience)
    except subprocess.TimeoutExpired:
        return None
    return round(time.monotonic() - start, 1)
