"""Print CrowdLearn's Tables 3, 5 and 6 beside the published figures, and draw its Figure 4."""

import argparse
from collections import Counter
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.records import RESULTS, Records
from benchmarks.tables import Table, select_tables
from crowdlearn.crowd.knowledge import load_knowledge

TOPS = [1, 3, 5, 10]
MARGIN = 0.02


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--folder", type=Path, default=RESULTS)


def main(args: argparse.Namespace) -> None:
    tables = sorted(select_tables(args.data, ["crowdlearn"]), key=lambda table: table.name)
    runs, times = (Records(args.folder / f"crowd_{name}.jsonl").rows for name in ["paper", "time"])
    by_table = pd.DataFrame(map(best_scores, runs)).groupby("table")
    means = by_table.mean().assign(splits=by_table.size())
    for rival in ["dummy", "autosklearn"]:
        print_scores([t for t in tables if t.paper[rival] is not None], means, rival)
    close = [t for t in tables if means.loc[t.name, "top1"] >= t.paper["top1"] - MARGIN]
    print(f"Top 1 is at most {MARGIN} below the paper's on {len(close)} of {len(tables)} tables.")
    print(f"Not on: {[table.name for table in tables if table not in close]}\n")
    for table in tables:
        if len(table.targets) > 1:
            print(
                f"Top 1 with even weights, {table.name}: {means.loc[table.name, 'even_top1']:.3f}"
            )
    print()
    print_times(tables, {row["table"]: row for row in times})
    draw([names for run in runs for names in run["top"]], args.folder / "crowd_components.png")


def best_scores(run: dict) -> dict:
    """A program that fails on the test rows scores as the dummy does."""
    scores = [run["dummy"] if score is None else score for score in run["scores"]]
    facts = {name: run[name] for name in ["table", "dummy", "programs", "even_top1"]}
    return facts | {f"top{k}": max(scores[:k]) for k in TOPS}


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|")


def print_scores(tables: list[Table], means: pd.DataFrame, rival: str) -> None:
    print_row("table", "metric", *(f"Top {k}" for k in TOPS), rival, "programs", "splits")
    print_row(*["---"] * (len(TOPS) + 5))
    for table in tables:
        ours, theirs = means.loc[table.name], table.paper
        cells = [
            f"{ours[name]:.3f} ({theirs[name]:.2f})" if name in ours else f"({theirs[name]:.2f})"
            for name in [*(f"top{k}" for k in TOPS), rival]
        ]
        print_row(
            table.name, theirs["metric"], *cells, round(ours["programs"]), int(ours["splits"])
        )
    print()


def print_times(tables: list[Table], times: dict[str, dict]) -> None:
    print_row("table", "seconds", "programs", "the paper's seconds")
    print_row(*["---"] * 4)
    timed = [(table, times[table.name]) for table in tables if table.name in times]
    for table, run in timed:
        seconds = run["seconds"] if run["finished"] else f"over {run['seconds']:.0f}"
        print_row(
            table.name, seconds, run.get("programs", ""), round(table.paper["search_seconds"])
        )
    ours = median(run["seconds"] if run["finished"] else float("inf") for _, run in timed)
    print_row("median", ours, "", round(median(t.paper["search_seconds"] for t, _ in timed)))


def draw(pipelines: list[list[str]], path: Path) -> None:
    import matplotlib.pyplot as plt

    components = load_knowledge().components.values()
    is_transform = {c.call.class_name: c.kind == "transform" for c in components}
    transforms = [{name for name in names if is_transform.get(name)} for names in pipelines]
    # The last is the learner itself, inside any wrapper for probabilities or several targets.
    learners = Counter(names[-1] for names in pipelines)
    counts = {"Learners": learners, "Transforms": Counter(n for own in transforms for n in own)}
    figure, panels = plt.subplots(1, 2, figsize=(11, 5.5), layout="constrained")
    for panel, (title, count) in zip(panels, counts.items(), strict=True):
        shares = pd.Series(count).sort_values() / count.total()
        shares.tail(20).plot.barh(ax=panel, title=title, xlabel="share of uses in the ten best")
    figure.savefig(path, dpi=80)
    sizes = pd.Series([len(own) + 1 for own in transforms]).value_counts(normalize=True)
    print(f"\nShares of pipelines by their components: {sizes.sort_index().round(2).to_dict()}")
