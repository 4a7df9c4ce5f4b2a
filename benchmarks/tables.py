"""The benchmark tables, their splits and the error that every system is judged by."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

SMALLEST_CLASS = 20
METRICS = {"binary": "roc_auc", "multiclass": "log_loss"}
SETS = {
    "headline": [
        "adult",
        "airline-tweets",
        "amazon-employee-access",
        "bike-sharing",
        "concrete",
        "employee-salaries",
        "housing-prices",
        "king-county-houses",
        "online-shoppers",
        "phoneme",
        "spooky-author-identification",
        "telco-churn",
        "titanic",
        "used-cars",
        "wine-quality-white",
    ],
    # No learner's settings were chosen by looking at these.
    "held-out": [
        "abalone",
        "bank-marketing",
        "california-housing",
        "credit-card-default",
        "german-credit",
        "melbourne-houses",
        "qsar-biodeg",
        "spambase",
        "students-dropout",
        "womens-clothing-reviews",
    ],
}


@dataclass(frozen=True)
class Table:
    """One entry of `tables.json`."""

    name: str
    path: Path
    task: str
    targets: list[str]
    drop: list[str]
    suites: list[str]
    paper: dict[str, object] | None
    source: str = ""

    @property
    def metric(self) -> str:
        return METRICS.get(self.task, "rmse")

    @property
    def has_classes(self) -> bool:
        return self.task in METRICS

    def split(self, folder: Path, seed: int = 0) -> tuple[Path, Path]:
        """Write a 75/25 split under `folder`, with every cell as the source spells it."""
        cells = pd.read_csv(self.path, dtype=str, keep_default_na=False).drop(columns=self.drop)
        cells = cells[~cells[self.targets].isin(["", "NA", "NULL"]).any(axis=1)]
        labels = None
        if self.has_classes:
            target = self.targets[0]
            cells = cells[cells.groupby(target)[target].transform("size") >= SMALLEST_CLASS]
            labels = cells[target]
        train, test = train_test_split(cells, test_size=0.25, random_state=seed, stratify=labels)
        train.to_csv(folder / "train.csv", index=False)
        test.to_csv(folder / "test.csv", index=False)
        return folder / "train.csv", folder / "test.csv"

    def error(self, test: Path, predictions: Path) -> float:
        """1 - ROC AUC, log loss or RMSE of a file with target or `p_<label>` columns."""
        truth, predicted = pd.read_csv(test)[self.targets], pd.read_csv(predictions)
        if not self.has_classes:
            return float(root_mean_squared_error(truth, predicted[self.targets]))
        labels, codes = np.unique(truth.iloc[:, 0], return_inverse=True)
        if labels.dtype == bool:  # One system says TRUE, as the file does, and another True.
            predicted = predicted.rename(columns=str.lower)
            labels = np.array(["false", "true"])
        probabilities = predicted[[f"p_{label}" for label in labels]].to_numpy()
        if self.task == "binary":
            return 1 - float(roc_auc_score(codes, probabilities[:, 1]))
        return float(log_loss(codes, probabilities / probabilities.sum(axis=1, keepdims=True)))


def select_tables(folder: Path, names: list[str]) -> list[Table]:
    """The tables of `folder` that `names` picks: table names, sets, suites or `all`."""
    tables = [
        Table(
            name=entry["name"],
            path=folder / entry["file"],
            task=entry["task"],
            targets=np.atleast_1d(entry["target"]).tolist(),
            drop=entry["drop"],
            suites=entry["suites"],
            paper=entry["paper"],
            source=entry.get("source", ""),
        )
        for entry in json.loads((folder / "tables.json").read_text())
    ]
    wanted = {member for name in names for member in SETS.get(name, [name])}
    return [table for table in tables if wanted & {"all", table.name, *table.suites}]
