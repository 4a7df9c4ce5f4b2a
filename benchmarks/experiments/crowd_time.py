"""CrowdLearn's Table 6: the seconds of a whole `fit --strategy crowd`, with time to spare."""

import argparse
import signal
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.experiments.crowd_paper import fit_command, scored_trials
from benchmarks.records import RESULTS, Records
from benchmarks.tables import Table, select_tables

AMPLE_SECONDS = 3600
"""So that only the limit of 60 s a call holds the search back, as in the paper."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--tables", nargs="+", default=["crowdlearn"])
    parser.add_argument("--patience", type=float, default=600, help="seconds to wait for a run")
    parser.add_argument("--results", type=Path, default=RESULTS / "crowd_time.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for table in select_tables(args.data, args.tables):
        if table.paper["search_seconds"] and not records.has(table=table.name):
            records.add(table=table.name, **time_search(table, args.patience))


def time_search(table: Table, patience: float) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        train, model = table.split(Path(folder))[0], Path(folder, "model")
        command = fit_command(table, train, model, "--time", AMPLE_SECONDS, "--jobs", 2)
        start = time.monotonic()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as fit:
            try:
                fit.wait(patience)
            except subprocess.TimeoutExpired:
                fit.send_signal(signal.SIGINT)
                return {"finished": False, "seconds": patience}
        seconds = round(time.monotonic() - start, 1)
        return {"finished": True, "seconds": seconds, "programs": len(scored_trials(model))}
