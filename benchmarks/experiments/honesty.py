"""How far the reported score can be trusted: on shuffled targets, and against test rows."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.records import RESULTS, Records
from benchmarks.tables import select_tables
from crowdlearn import AutoClassifier


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--table", default="pima-diabetes", help="a binary table to shuffle")
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--system", default="crowdlearn@15", help="whose results of `run` to use")


def main(args: argparse.Namespace) -> None:
    shuffled = pd.DataFrame(shuffled_runs(args).rows)
    print(f"Shuffled targets, {len(shuffled)} runs, mean AUC:")
    print(shuffled[["reported", "best_trial"]].mean().round(4).to_string())
    runs = pd.DataFrame(Records(RESULTS / "accuracy.jsonl").rows).query("system == @args.system")
    if len(runs):
        compare_with_test_rows(runs, args.data)


def shuffled_runs(args: argparse.Namespace) -> Records:
    records, (table,) = Records(RESULTS / "shuffled.jsonl"), select_tables(args.data, [args.table])
    X = pd.read_csv(table.path).drop(columns=table.drop)
    y = X.pop(table.targets[0]).to_numpy()
    for seed in range(args.runs):
        if not records.has(table=table.name, seed=seed):
            model = AutoClassifier(trials=args.trials, metric="roc_auc", random_state=seed)
            model.fit(X, np.random.default_rng(seed).permutation(y))
            scores = {"reported": model.run_["score"], "best_trial": model.leaderboard_.score.max()}
            records.add(table=table.name, seed=seed, **scores)
    return records


def compare_with_test_rows(runs: pd.DataFrame, data: Path) -> None:
    metrics = runs["table"].map({t.name: t.metric for t in select_tables(data, ["all"])})
    reported = runs["reported"].where(metrics != "roc_auc", 1 - runs["reported"])
    # Near a perfect score, a ratio of errors says nothing.
    ratios = (runs["error"] / reported)[reported.gt(0.005) & runs["error"].gt(0.005)]
    print(f"Test error over reported error, {len(ratios)} of {len(runs)} tables:")
    print(ratios.quantile([0.1, 0.25, 0.5, 0.75, 0.9]).round(3).to_string())
    print(f"The test error is higher on {(ratios > 1).sum()}.")
