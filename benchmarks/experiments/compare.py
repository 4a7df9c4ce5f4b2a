"""Print each system's error over a baseline's, table by table, as Markdown."""

import argparse
from pathlib import Path

import pandas as pd
from scipy.stats import gmean

from benchmarks.records import RESULTS, Records
from benchmarks.tables import SETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--baseline", nargs="+", default=["autogluon@60"], help="of several, each table's best"
    )
    parser.add_argument("--tables", choices=[*SETS, "all"], default="headline")
    parser.add_argument("--results", type=Path, nargs="+", default=[RESULTS / "accuracy.jsonl"])
    parser.add_argument("--chart", type=Path, help="also draw error against time, as this image")


def main(args: argparse.Namespace) -> None:
    every = pd.DataFrame([row for path in args.results for row in Records(path).rows])
    if args.chart:
        draw(every, args.baseline, args.chart)
    runs = every[every["table"].isin(SETS.get(args.tables, every["table"]))]
    systems, ratios = runs.groupby("system"), over_baseline(runs, "error", args.baseline)
    summary = {
        "**geometric mean**": ratios.agg(geometric_mean),
        "**median**": ratios.median(),
        "tables won": (ratios < 1).sum(),
        "median seconds taken": systems["seconds"].median(),
        "most seconds taken": systems["seconds"].max(),
        "most gigabytes": systems["megabytes"].max() / 1000,
        "predicting all rows, median": over_baseline(runs, "predict_all", args.baseline).median(),
        "predicting one row, median": over_baseline(runs, "predict_one", args.baseline).median(),
        "runs that failed": systems["error"].size() - systems["error"].count(),
    }
    lines = [["table", *ratios.columns], ["---"] * (ratios.shape[1] + 1)]
    lines += [[name, *row.map("{:.3f}".format)] for name, row in ratios.iterrows()]
    lines += [
        [name, *row.reindex(ratios.columns).map("{:.4g}".format)] for name, row in summary.items()
    ]
    for line in lines:
        print("|", " | ".join(line), "|")


def over_baseline(runs: pd.DataFrame, figure: str, baseline: list[str]) -> pd.DataFrame:
    """Tables by systems."""
    figures = runs.pivot_table(figure, ["table", "split"], "system")
    ratios = figures.div(figures[baseline].min(axis=1, skipna=False), axis=0)
    return ratios.groupby("table").agg(geometric_mean)


def draw(every: pd.DataFrame, baseline: list[str], path: Path) -> None:
    import matplotlib.pyplot as plt

    figure = plt.figure(figsize=(8, 3), layout="constrained")
    panels = figure.subplots(1, len(SETS), sharex=True, sharey=True)
    products = {label: label.partition("@")[0] for label in every["system"]}
    # Fixed here, as a panel may lack some of them.
    colours = {product: f"C{n}" for n, product in enumerate(sorted(set(products.values())))}
    for panel, (name, tables) in zip(panels, SETS.items(), strict=True):
        runs = every[every["table"].isin(tables)]
        errors = over_baseline(runs, "error", baseline).agg(geometric_mean)
        points = pd.DataFrame(
            {"seconds": runs.groupby("system")["seconds"].median(), "error": errors}
        )
        for product, line in points.sort_values("seconds").groupby(products):
            panel.plot(*line.to_numpy().T, "o-", c=colours[product], label=product)
        panel.axhline(1, color="grey", linewidth=0.5)
        panel.set(title=f"{len(tables)} {name} tables", xlabel="median seconds taken", xscale="log")
        panel.xaxis.set_major_formatter("{x:g}")
    panels[0].set_ylabel(f"test error over {' or '.join(baseline)}")
    panels[0].legend(frameon=False)
    figure.savefig(path, dpi=110)


def geometric_mean(ratios: pd.Series) -> float:
    return float(gmean(ratios.dropna())) if ratios.notna().any() else float("nan")
