"""How often the first reason is the true cause, and how long 1,000 rows of adult take."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.records import RESULTS, Records
from benchmarks.systems import CROWDLEARN, measure
from benchmarks.tables import select_tables

TRAIN_ROWS, EXPLAINED_ROWS = 3000, 1000
SEARCH = ["--trials", 3, "--jobs", 1]
Generated = tuple[pd.DataFrame, Any, np.ndarray]
"""The columns, the outcome, and the name of each row's cause ("" where it has none)."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--cases", nargs="+", default=[*CASES, "adult"])
    parser.add_argument(
        "--model", type=Path, help="a model of adult to time, in place of a new one"
    )
    parser.add_argument("--results", type=Path, default=RESULTS / "reasons.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for case in args.cases:
        if args.model or not records.has(case=case):
            with TemporaryDirectory() as name:
                folder = Path(name)
                facts = timed(args, folder) if case == "adult" else judged(CASES[case], folder)
                records.add(case=case, **facts)


def judged(generate: Callable[[np.random.Generator], Generated], folder: Path) -> dict[str, Any]:
    X, y, causes = generate(np.random.default_rng(0))
    X.assign(outcome=y)[:TRAIN_ROWS].to_csv(folder / "train.csv", index=False)
    X[TRAIN_ROWS:].to_csv(folder / "new.csv", index=False)
    explain(fit(folder / "train.csv", "outcome", folder), folder)
    first = pd.read_csv(folder / "out.csv")["reason_1"].str.split().str[0]
    caused = causes[TRAIN_ROWS:] != ""
    right = (first == causes[TRAIN_ROWS:])[caused]
    return {"rows_with_a_cause": len(right), "right": round(float(right.mean()), 3)}


def timed(args: argparse.Namespace, folder: Path) -> dict[str, Any]:
    (table,) = select_tables(args.data, ["adult"])
    train, test = table.split(folder)
    pd.read_csv(test, dtype=str)[:EXPLAINED_ROWS].to_csv(folder / "new.csv", index=False)
    model = args.model or fit(train, table.targets[0], folder)
    run = json.loads((model / "run.json").read_text())
    return {"trials": len(run["trials"]), "members": len(run["members"])} | explain(model, folder)


def fit(train: Path, target: str, folder: Path) -> Path:
    command = ["fit", train, "--target", target, *SEARCH, "--out", folder / "model"]
    measure([*CROWDLEARN, *command], folder / "log.txt")
    return folder / "model"


def explain(model: Path, folder: Path) -> dict[str, float]:
    command = ["predict", model, folder / "new.csv", "--explain", 3, "--out", folder / "out.csv"]
    return measure([*CROWDLEARN, *command], folder / "log.txt")


def columns(rng: np.random.Generator) -> pd.DataFrame:
    """Six columns that may be causes, a noisy copy of one of them, and five of noise."""
    rows = TRAIN_ROWS + EXPLAINED_ROWS
    X = pd.DataFrame(rng.normal(size=(rows, 5)).round(2)).add_prefix("noise_")
    X["heat"], X["tilt"] = rng.normal(size=(2, rows)).round(2)
    X["echo"] = (X["heat"] + rng.normal(size=rows)).round(2)
    X["load"] = rng.lognormal(size=rows).round(2)
    X["maker"] = rng.choice([f"maker_{n}" for n in range(12)], rows)
    X["check"] = np.where(rng.random(rows) < 0.08, np.nan, rng.random(rows).round(2))
    X["day"] = pd.Timestamp("2022") + pd.to_timedelta(rng.integers(0, 700, rows), "D")
    return X


def triggers(X: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "heat": X["heat"] > 1.4,
            "tilt": X["tilt"].abs() > 1.75,
            "load": X["load"] > 4,
            "maker": X["maker"] == "maker_3",
            "check": X["check"].isna(),
            "day": X["day"].dt.day_of_week == 6,
        }
    )


def lone(fired: pd.DataFrame) -> np.ndarray:
    return np.where(fired.sum(axis=1) == 1, fired.idxmax(axis=1), "")


def sum_of_effects(rng: np.random.Generator) -> Generated:
    """Every row's cause is its largest centred term, however close the next one is."""
    X = columns(rng)
    terms = 3 * triggers(X).astype(float)
    terms = terms.assign(heat=X["heat"], tilt=0.7 * X["tilt"] ** 2, load=np.log(X["load"] + 0.1))
    terms -= terms.mean()
    y = terms.sum(axis=1) + rng.normal(0, 0.3, len(X))
    return X, y, terms.abs().idxmax(axis=1).to_numpy()


def shocks(rng: np.random.Generator) -> Generated:
    """A price that each trigger multiplies."""
    fired = triggers(X := columns(rng))
    logs = fired @ np.array([0.8, -0.7, 0.6, 0.9, -0.8, 0.7]) + rng.normal(0, 0.1, len(X))
    return X, 100 * np.exp(logs), lone(fired)


def faults(rng: np.random.Generator) -> Generated:
    """A machine fails if any trigger fires, and 3% of the labels are wrong."""
    fired = triggers(X := columns(rng))
    failed = fired.any(axis=1) ^ (rng.random(len(X)) < 0.03)
    return X, np.where(failed, "fail", "pass"), lone(fired)


def kinds_of_fault(rng: np.random.Generator) -> Generated:
    """Three kinds of fault, with two triggers each."""
    fired = triggers(X := columns(rng))
    kinds = np.array(["worn", "bent", "burnt"])[fired.to_numpy().argmax(axis=1) % 3]
    return X, np.where(fired.any(axis=1), kinds, "sound"), lone(fired)


CASES = {case.__name__: case for case in (sum_of_effects, shocks, faults, kinds_of_fault)}
