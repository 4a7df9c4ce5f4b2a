"""Print the tables of the grammar experiments as Markdown, and draw Lejeune's Figures 4 to 7."""

import argparse
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import friedmanchisquare, gmean

from benchmarks.experiments.grammar_paper import DEPTHS, RIVALS
from benchmarks.experiments.grammar_rivals import SECONDS, STRATEGIES, UNIFORM
from benchmarks.records import RESULTS, Records


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--folder", type=Path, default=RESULTS)


def main(args: argparse.Namespace) -> None:
    paper, rivals, time = (
        pd.json_normalize(Records(args.folder / f"grammar_{name}.jsonl").rows)
        for name in ("paper", "rivals", "time")
    )
    print_time(time)
    print_rivals(rivals)
    print_prior(rivals)
    for limits, runs in paper.groupby("limits"):
        print(f"Test accuracy, limits: {limits}, runs: {runs['run'].nunique()}")
        table = runs.pivot_table("accuracy", "table", "search")
        table.loc["mean"] = table.mean()
        accuracies = runs.pivot_table("accuracy", ["table", "run"], "search")
        gains = accuracies.sub(accuracies["bfs-2"], axis=0)
        table.loc["over bfs-2"], table.loc["its standard error"] = gains.mean(), gains.sem()
        table.loc["mean on validation"] = runs.groupby("search")["validation"].mean()
        table.loc["median pipelines"] = runs.groupby("search")["pipelines"].median()
        print_table(table[[name for name in [*DEPTHS[:2], *RIVALS] if name in table]])
    draw(paper[paper["limits"] == "paper"], args.folder)


def print_table(table: pd.DataFrame) -> None:
    lines = [["", *table.columns], ["---"] * (table.shape[1] + 1)]
    for line in [*lines, *([name, *row.map("{:.3f}".format)] for name, row in table.iterrows())]:
        print("|", " | ".join(line), "|")
    print()


def print_time(runs: pd.DataFrame) -> None:
    table = runs.set_index("table")
    ratios = table[["early.error", "end.error"]].div(table["opening.error"], axis=0)
    ratios.loc["geometric mean"] = gmean(ratios)
    print("Test error over that after the opening")
    print_table(ratios.join(table[["opening.seconds", "opening.trials", "end.trials"]]))


def print_rivals(runs: pd.DataFrame) -> None:
    errors = runs.pivot_table("error", ["table", "split"], "search")[STRATEGIES]
    summary = {
        "mean rank": errors.rank(axis=1).mean(),
        "median error over auto's": errors.div(errors["auto"], axis=0).median(),
        "median trials": runs.groupby("search")["trials"].median()[STRATEGIES],
    }
    print_table(pd.DataFrame(summary).sort_values("mean rank"))
    by_table = errors.rank(axis=1).groupby("table").mean()
    print(f"Friedman's test over tables: p = {friedmanchisquare(*by_table.T.values).pvalue:.3g}\n")


def print_prior(runs: pd.DataFrame) -> None:
    areas = []
    for _, split in runs.groupby(["table", "split"]):
        curves = dict(zip(split["search"], split["curve"], strict=True))
        least = min(curve[-1][1] for curve in curves.values())
        areas.append([regret_area(curves[name], least) for name in ("auto", UNIFORM)])
        # As if the best program that it ever found had been its first trial.
        start, (first, _), *_ = curve = curves["auto"]
        areas[-1].append(regret_area([start, [first, curve[-1][1]]], least))
    crowd, uniform, floor = np.mean(areas, axis=0)
    print(f"Area under the regret curve: {crowd:.3f} with the crowd's prior, {uniform:.3f} without")
    print(f"Ratio: {crowd / uniform:.2f}, and {floor / uniform:.2f} with its best trial first\n")


def regret_area(curve: Iterable[list[float]], least: float) -> float:
    """The mean over time of the best validation loss: 1 is a dummy's, 0 the best of any search."""
    seconds, losses = np.array(curve).T
    regrets = (losses - least) / max(losses[0] - least, 1e-9)
    return float(regrets @ np.diff([*seconds, SECONDS]) / SECONDS)


def draw(runs: pd.DataFrame, folder: Path) -> None:
    from matplotlib.figure import Figure

    titles = {
        4: "Test accuracy of A* by depth (a dot for each run, a bar for their mean)",
        5: "Test accuracy by search (a dot for each run, a bar for their mean)",
        6: "A*'s cost of each pipeline, in the order of its queue",
        7: "The time term of that cost, in the same order",
    }
    for number, title in titles.items():
        figure = Figure((10, 5), layout="constrained")
        figure.suptitle(f"Figure {number}. {title}")
        tables = runs.groupby("table")
        panels = figure.subplots(2, -(-len(tables) // 2), sharey=number in (4, 5, 7)).flat
        for axes, (name, rows) in zip(panels, tables, strict=False):
            axes.set_title(name, fontsize=10)
            if number < 6:
                for search in DEPTHS if number == 4 else RIVALS:
                    accuracies = rows.loc[rows["search"] == search, "accuracy"]
                    axes.plot(accuracies, [search] * len(accuracies), "o", color="C0", alpha=0.3)
                    axes.plot(accuracies.mean(), search, "|", color="black", markersize=14)
            else:
                axes.plot(np.array(rows["queue"].dropna().iloc[0])[:, number - 6])
        figure.savefig(folder / f"grammar_figure_{number}.png", dpi=80)
