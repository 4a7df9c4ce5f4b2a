"""The wall time of every way to use a model, each in a process of its own."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks.records import RESULTS, Records
from benchmarks.systems import CROWDLEARN, measure
from benchmarks.tables import Table, select_tables

ESTIMATOR = """
import sys, pandas as pd, crowdlearn
X = pd.read_csv(sys.argv[1])
getattr(crowdlearn, sys.argv[3])(time=float(sys.argv[4])).fit(X, X.pop(sys.argv[2]))
"""
LOAD = """
import sys, pandas as pd, crowdlearn
crowdlearn.load(sys.argv[1]).predict(pd.read_csv(sys.argv[2]))
"""
PICKLE = """
import sys, pickle, pandas as pd
pickle.load(open(sys.argv[1], "rb")).predict(pd.read_csv(sys.argv[2]))
"""
SCRIPT = """
import pandas as pd
from sklearn.tree import {learner}
X = pd.read_csv("train.csv")
y = X.pop({target!r})
{learner}(max_depth=5).fit(X.select_dtypes("number"), y)
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--tables", nargs="+", default=["ilpd", "nyc-airbnb"])
    parser.add_argument("--time", type=int, default=10)
    parser.add_argument("--results", type=Path, default=RESULTS / "interfaces.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for table in select_tables(args.data, args.tables):
        if not records.has(table=table.name):
            with TemporaryDirectory() as folder:
                ways = commands(table, Path(folder), args.time)
                measured = {name: measure(ways[name], Path(folder, "log.txt")) for name in ways}
            for name, facts in measured.items():  # Only now, as a table is resumed as a whole.
                records.add(table=table.name, interface=name, **facts)
    print(pd.DataFrame(records.rows).pivot_table("seconds", "interface", "table", sort=False))


def commands(table: Table, folder: Path, seconds: int) -> dict[str, list[object]]:
    (train, test), (target,), model = table.split(folder), table.targets, folder / "model"
    fit = [*CROWDLEARN, "fit", train, "--target", target, "--time", seconds]
    predict, python = [*CROWDLEARN, "predict", model, test], [sys.executable, "-c"]
    kind, project = "Classifier" if table.has_classes else "Regressor", folder / "project"
    (code := folder / "code").mkdir()
    (code / "tree.py").write_text(SCRIPT.format(learner=f"DecisionTree{kind}", target=target))
    in_project = [*CROWDLEARN, "project"]
    return {
        "importing pandas and scikit-learn": [*python, "import pandas, sklearn.compose"],
        "--help": [*CROWDLEARN, "--help"],
        "crowd": [*CROWDLEARN, "crowd"],
        "grammar": [*CROWDLEARN, "grammar"],
        "inspect": [*CROWDLEARN, "inspect", train, "--target", target],
        "fit": [*fit, "--out", model],
        "predict": predict,
        "predict --explain 3": [*predict, "--explain", 3],
        "score": [*CROWDLEARN, "score", model, test],
        "refit": [*CROWDLEARN, "refit", model, train, "--out", folder / "again"],
        "estimator": [*python, ESTIMATOR, train, target, f"Auto{kind}", seconds],
        "load and predict": [*python, LOAD, model, test],
        "model.pkl": [*python, PICKLE, model / "model.pkl", test],
        "pipeline.py": [sys.executable, model / "pipeline.py", train, test, folder / "out.csv"],
        "learn": [*CROWDLEARN, "learn", code, "--data", folder, "--out", folder / "crowd"],
        "project init": [*in_project, "init", project, "--data", train, "--target", target],
        "project suggest": [*in_project, "suggest", "--project", project],
    }
