"""Every strategy on the `paper` grammar at equal time, and `auto` without the crowd's prior."""

import argparse
from contextlib import nullcontext
from itertools import product
from math import inf
from unittest.mock import patch

from benchmarks.records import RESULTS, Records
from benchmarks.searches import Holdout, add_search_arguments, problem_of, slicer
from benchmarks.tables import select_tables
from crowdlearn.search.strategies._prior import Prior

TABLES = [
    "blood-transfusion",
    "breast_cancer",
    "car-evaluation",
    "fri_c1_1000_25",
    "ilpd",
    "monks-problem",
    "pc4",
    "pima-diabetes",
    "quake",
    "tic-tac-toe",
    "titanic",
    "website-phishing",
]
STRATEGIES = ["astar", "bfs", "genetic", "mcts", "metropolis", "random", "vlns", "auto"]
UNIFORM = "auto-uniform"
SECONDS = 4
DEPTH = 5
MEMBERS = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_search_arguments(parser, TABLES, RESULTS / "grammar_rivals.jsonl")
    parser.add_argument("--searches", nargs="+", default=[*STRATEGIES, UNIFORM])
    parser.add_argument("--splits", type=int, default=3)


def main(args: argparse.Namespace) -> None:
    records, end_if_late = Records(args.results), slicer(args.slice)
    for split, table in product(range(args.splits), select_tables(args.data, args.tables)):
        key = {"table": table.name, "split": split}
        if not (missing := [s for s in args.searches if not records.has(**key, search=s)]):
            continue
        end_if_late()
        holdout = Holdout(problem_of(table, "log_loss"), split, None, SECONDS / 2, args.memo)
        for search in missing:
            records.add(**key, search=search, **run_once(holdout, search))


def run_once(holdout: Holdout, search: str) -> dict[str, object]:
    with patch.object(Prior, "odds", lambda *_: 1.0) if search == UNIFORM else nullcontext():
        trials, blend = holdout.search(search.partition("-")[0], DEPTH, inf, SECONDS, MEMBERS)
    curve = [(0.0, holdout.dummy_loss())]
    for trial in trials:
        if trial.loss < curve[-1][1]:
            curve.append((trial.finished, trial.loss))
    return {
        "error": round(holdout.test_loss(blend), 6),
        "trials": len(trials),
        "curve": [[round(seconds, 3), round(loss, 5)] for seconds, loss in curve],
    }
