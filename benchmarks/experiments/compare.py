"""Print each system's error over a baseline's, table by table, as Markdown."""

import argparse
from pathlib import Path

import pandas as pd
from scipy.stats import gmean

from benchmarks.records import RESULTS, Records
from benchmarks.tables import SETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--baseline", default="autogluon@60")
    parser.add_argument("--tables", choices=[*SETS, "all"], default="headline")
    parser.add_argument("--results", type=Path, nargs="+", default=[RESULTS / "accuracy.jsonl"])


def main(args: argparse.Namespace) -> None:
    runs = pd.DataFrame([row for path in args.results for row in Records(path).rows])
    runs = runs[runs["table"].isin(SETS.get(args.tables, runs["table"]))]
    systems = runs.groupby("system")
    errors = runs.pivot_table("error", ["table", "split"], "system")
    ratios = errors.div(errors[args.baseline], axis=0).groupby("table").agg(geometric_mean)
    summary = {
        "**geometric mean**": ratios.agg(geometric_mean),
        "**median**": ratios.median(),
        "tables won": (ratios < 1).sum(),
        "median seconds taken": systems["seconds"].median(),
        "most seconds taken": systems["seconds"].max(),
        "most gigabytes": systems["megabytes"].max() / 1000,
        "runs that failed": systems["error"].size() - systems["error"].count(),
    }
    lines = [["table", *ratios.columns], ["---"] * (ratios.shape[1] + 1)]
    lines += [[name, *row.map("{:.3f}".format)] for name, row in ratios.iterrows()]
    lines += [[name, *row[ratios.columns].map("{:.3g}".format)] for name, row in summary.items()]
    for line in lines:
        print("|", " | ".join(line), "|")


def geometric_mean(ratios: pd.Series) -> float:
    return float(gmean(ratios.dropna())) if ratios.notna().any() else float("nan")
