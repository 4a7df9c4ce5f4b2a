"""Ballet's case study: streaming selection against forward selection by AIC, on Ames."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import orth
from sklearn.linear_model import RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.ames_features import streams
from benchmarks.records import RESULTS, Records
from benchmarks.tables import select_tables
from crowdlearn.features import Feature
from crowdlearn.features.accepters import find_accepter
from crowdlearn.features.baseline import Baseline, standardised
from crowdlearn.features.behaviour import examine
from crowdlearn.features.data import Data, read_rows
from crowdlearn.features.gate import Gate
from crowdlearn.features.sample import Sample
from crowdlearn.features.scaffold import configure
from crowdlearn.table.reading import ReadOptions
from crowdlearn.table.schema import ColumnChoices
from crowdlearn.table.splits import Fold

METHODS = {"held_out": "streaming,\nheld-out", "ols": "streaming,\nOLS", "aic": "forward,\nAIC"}
FIRST_SEED = 2  # The gate was developed on splits 0 and 1.
FIGURE = RESULTS.parents[1] / "docs" / "figures" / "features-ames.svg"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, help="the folder that holds tables.json")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--examine", action="store_true", help="first check their behaviour")
    parser.add_argument("--results", type=Path, default=RESULTS / "features_ames.jsonl")
    parser.add_argument("--figure", type=Path, default=FIGURE)


def main(args: argparse.Namespace) -> None:
    (table,) = select_tables(args.data, ["housing-prices"])
    config = configure(Path("ames"), table.path, "SalePrice", ColumnChoices(), ReadOptions())
    houses = Data(read_rows(table.path, config), config).everything
    houses = Sample(houses.rows, np.log(houses.y))
    records = Records(args.results)
    if args.examine:
        for feature in interleaved(0):
            examine(feature, houses, config)
    for seed in range(FIRST_SEED, FIRST_SEED + args.repeats):
        for method in METHODS:
            if not records.has(method=method, seed=seed):
                records.add(method=method, seed=seed, **run_once(houses, method, seed))
    results = pd.DataFrame(records.rows)
    print(results.groupby("method")[["kept", "r2", "r2_ridge"]].agg(["mean", "sem"]))
    draw(results, args.figure)


def run_once(houses: Sample, method: str, seed: int) -> dict[str, object]:
    split = Fold(*train_test_split(np.arange(len(houses.y)), test_size=0.25, random_state=seed))
    train, proposed = houses.take(split.train), interleaved(seed)
    kept = forward_by_aic(train, proposed) if method == "aic" else streamed(train, proposed, method)
    matrix, truth = houses.matrix(kept, split), houses.y[split.valid]
    fitted, tested = np.split(matrix, [len(split.train)])
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-1, 3, 9))).fit(fitted, train.y)
    return {
        "proposed": len(proposed),
        "kept": len(kept),
        "r2": r2_score(truth, Baseline(train, kept).predict(matrix, houses.y, split)),
        "r2_ridge": r2_score(truth, ridge.predict(tested)),
        "features": [feature.label for feature in kept],
    }


def interleaved(seed: int) -> list[Feature]:
    """Again and again, the next feature of a stream that is chosen at random."""
    generator, waiting, order = np.random.default_rng(seed), list(streams().values()), []
    while waiting := [stream for stream in waiting if stream]:
        order.append(waiting[generator.integers(len(waiting))].pop(0))
    return order


def streamed(sample: Sample, proposed: list[Feature], accepter: str) -> list[Feature]:
    gate = Gate(sample, find_accepter(accepter))
    for feature in proposed:
        gate.record(gate.weigh(feature), feature)
    return list(gate.accepted.values())


def forward_by_aic(sample: Sample, proposed: list[Feature]) -> list[Feature]:
    """Add the feature that lowers the AIC of least squares most, until none does."""
    everything = Fold(np.arange(len(sample.y)), np.arange(0))
    left = {f: standardised(sample.values(f, everything), most=np.inf) for f in proposed}
    residual, kept = sample.y - sample.y.mean(), []

    def change_in_aic(basis: np.ndarray) -> float:
        explained = np.sum((residual @ basis) ** 2) / np.sum(residual**2)
        return len(residual) * np.log1p(-explained) + 2 * basis.shape[1]

    while bases := {
        feature: orth(columns, rcond=1e-6 / size)
        for feature, columns in left.items()
        if (size := np.linalg.norm(columns)) > 1e-6
    }:
        best = min(bases, key=lambda feature: change_in_aic(bases[feature]))
        if change_in_aic(basis := bases[best]) >= 0:
            break
        kept.append(best)
        residual = residual - basis @ (basis.T @ residual)
        left = {f: columns - basis @ (basis.T @ columns) for f, columns in left.items()}
    return kept


def draw(results: pd.DataFrame, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 3.2), layout="constrained")
    *panels, right = figure.subplots(1, 3)
    results = results.assign(compactness=100 * results["kept"] / results["proposed"])
    titles = {"compactness": "Features kept (%)", "r2": "R² of log price on test rows"}
    for axes, (column, title) in zip(panels, titles.items(), strict=True):
        samples = [results.loc[results["method"] == method, column] for method in METHODS]
        axes.boxplot(samples, tick_labels=list(METHODS.values()))
        axes.set_title(title)
    sizes = pd.Series({name: len(stream) for name, stream in streams().items()})
    runs = results.loc[results["method"] == "held_out", "features"]
    authors = runs.explode().str.partition("/")[0]
    kept = authors.value_counts().reindex(sizes.index, fill_value=0) / len(runs)
    numbers = sizes.index.str.removeprefix("stream_")
    right.bar(numbers, kept, label="accepted")
    right.bar(numbers, sizes - kept, bottom=kept, label="rejected", color="lightgrey")
    right.set(title="Per stream, held-out test", xlabel="stream", ylim=(0, 24))
    right.legend(ncols=2, frameon=False, loc="upper center")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Date": None})
