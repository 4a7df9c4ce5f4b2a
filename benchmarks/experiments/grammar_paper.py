"""Lejeune's two experiments: the depth of A*, and A* against other searches."""

import argparse
from itertools import product

from benchmarks.records import RESULTS, Records
from benchmarks.searches import Holdout, add_search_arguments, problem_of, slicer
from benchmarks.tables import select_tables
from crowdlearn.search.blending import Choice
from crowdlearn.search.strategies.astar import time_cost

TABLES = ["pima-diabetes", "spambase", "seeds", "breast_cancer", "blood-transfusion", "ilpd"]
RIVALS = ["bfs-2", "bfs-4", "astar-5", "genetic-5", "metropolis-5", "mcts-5", "vlns-5"]
DEPTHS = ["astar-3", "astar-4", "astar-5"]
# The most training rows, pipelines, seconds for a search, and seconds for one step.
LIMITS = {"paper": (300, 100, 250, 1.0), "lifted": (None, 200, 60, 6.0)}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_search_arguments(parser, TABLES, RESULTS / "grammar_paper.jsonl")
    parser.add_argument("--searches", nargs="+", default=[*DEPTHS[:2], *RIVALS], help="name-depth")
    parser.add_argument("--limits", choices=LIMITS, default="paper")
    parser.add_argument("--runs", type=int, default=10)


def main(args: argparse.Namespace) -> None:
    records, end_if_late = Records(args.results), slicer(args.slice)
    rows, pipelines, seconds, step_seconds = LIMITS[args.limits]
    for run, table in product(range(args.runs), select_tables(args.data, args.tables)):
        key = {"limits": args.limits, "table": table.name, "run": run}
        if not (missing := [s for s in args.searches if not records.has(**key, search=s)]):
            continue
        holdout = Holdout(problem_of(table, "accuracy"), run, rows, step_seconds, args.memo)
        for search in missing:
            end_if_late()
            name, depth = search.split("-")
            trials, _ = holdout.search(name, int(depth), pipelines, seconds, max_members=1)
            scored = [trial for trial in trials if trial.status == "ok"]
            best = min(scored, key=lambda trial: trial.loss)
            facts = {
                "accuracy": round(1 - holdout.test_loss(Choice(((1.0, best),))), 4),
                "validation": round(1 - best.loss, 4),
                "pipelines": len(trials),
                "seconds": round(trials[-1].finished, 1),
            }
            if search == "astar-5" and run == 0 and args.limits == "paper":
                queue = sorted((t.loss + time_cost(t), time_cost(t)) for t in scored)
                facts["queue"] = [[round(cost, 5) for cost in pair] for pair in queue]
            records.add(**key, search=search, **facts)
