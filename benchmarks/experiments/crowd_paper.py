"""CrowdLearn's Tables 3 and 5: the test scores of the ten best programs of `--strategy crowd`."""

import argparse
import json
import subprocess
import warnings
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import f1_score, r2_score

from benchmarks.records import RESULTS, Records
from benchmarks.searches import slicer
from benchmarks.systems import CROWDLEARN
from benchmarks.tables import Table, select_tables
from crowdlearn.program.printer import run_source
from crowdlearn.program.tree import calls, from_json

TOP = 10
LARGE_CHARACTERS = 500_000
Rows = tuple[Any, Any]
"""Features and target."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--tables", nargs="+", default=["crowdlearn"])
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--time", type=int, default=25, help="for each run, which has one job")
    parser.add_argument("--large-time", type=int, default=45, help="the same, for a large table")
    parser.add_argument("--slice", type=float, default=float("inf"), help="seconds to go on for")
    parser.add_argument("--results", type=Path, default=RESULTS / "crowd_paper.jsonl")


def main(args: argparse.Namespace) -> None:
    records, end_if_late = Records(args.results), slicer(args.slice)
    for split, table in product(range(args.splits), select_tables(args.data, args.tables)):
        key = {"table": table.name, "split": split}
        if not records.has(**key):
            end_if_late()
            seconds = args.large_time if is_large(table) else args.time
            records.add(**key, time=seconds, **run_once(table, split, seconds))


def is_large(table: Table) -> bool:
    return len(pd.read_csv(table.path, dtype=str).to_csv()) > LARGE_CHARACTERS


def fit_command(table: Table, train: Path, out: Path, *options: object) -> list[str]:
    targets = [word for target in table.targets for word in ("--target", target)]
    # The product's r2 weighs targets evenly, so rmse ranks more as the paper's R² does.
    metric = "rmse" if len(table.targets) > 1 else table.paper["metric"]
    search = ["--strategy", "crowd", "--max-members", 1, "--metric", metric]
    return list(map(str, [*CROWDLEARN, "fit", train, *targets, *search, "--out", out, *options]))


def scored_trials(model: Path) -> list[dict[str, Any]]:
    """The best first."""
    run = json.loads((model / "run.json").read_text())
    scored = [trial for trial in run["trials"] if trial["score"] is not None]
    return sorted(scored, key=lambda trial: trial["score"], reverse=run["higher_is_better"])


def run_once(table: Table, split: int, seconds: int) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        (train, test), model = table.split(Path(folder), split), Path(folder, "model")
        command = fit_command(table, train, model, "--time", seconds, "--jobs", 1)
        subprocess.run(command, check=True, capture_output=True)
        return score_best(table, model, train, test)


def score_best(table: Table, model: Path, train: Path, test: Path) -> dict[str, Any]:
    """The first is the model itself, and the files of the others are fitted anew."""
    files = [model / "pipeline.py", *sorted(model.glob("candidates/*.py"))[1:]]
    programs = [run_source(path.read_text()) for path in files]
    read, separate = programs[0]["read_table"], programs[0]["split_target"]
    rows, trials = (separate(read(train)), separate(read(test))), scored_trials(model)
    with warnings.catch_warnings(action="ignore"):
        scores = [score(table, program["build_pipeline"](), *rows) for program in programs]
    dummy = DummyClassifier() if table.has_classes else DummyRegressor()
    return {
        "scores": [weighted for weighted, _ in scores],
        "even_top1": scores[0][1],
        "dummy": score(table, dummy, *rows)[0],
        "programs": len(trials),
        "top": [[c.class_name for c in calls(from_json(t["program"]))] for t in trials[:TOP]],
    }


def score(table: Table, model: Any, train: Rows, test: Rows) -> list[float | None]:
    """On the test rows, or None if the program fails on them."""
    try:
        predictions = model.fit(*train).predict(test[0])
    except ValueError:
        return [None, None]
    return [*paper_scores(table, test[1], predictions)]


def paper_scores(table: Table, truth: Any, predictions: Any) -> list[float]:
    """Macro F1 or R², in two ways.

    Several targets are weighed first by their variance, as `score` did in the paper's
    scikit-learn 0.18, and then evenly, as it does today.
    """
    if table.has_classes:
        return [round(f1_score(truth, predictions, average="macro"), 4)] * 2
    ways = ["variance_weighted", "uniform_average"]
    return [round(r2_score(truth, predictions, multioutput=way), 4) for way in ways]
