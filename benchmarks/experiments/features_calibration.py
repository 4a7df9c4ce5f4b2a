"""Send streams of noise features through the gate, with and without real ones among them."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from benchmarks.records import RESULTS, Records
from crowdlearn.features import Feature
from crowdlearn.features.accepters import find_accepter
from crowdlearn.features.gate import Gate
from crowdlearn.features.sample import Sample

ROWS = 1460
NOISE_FEATURES = 200
PLANTED = [
    Feature("line", name="line"),
    Feature("bend", name="bend"),
    Feature("kind", TargetEncoder(), name="kind"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--streams", type=int, default=50)
    parser.add_argument("--accepter", default="held_out")
    parser.add_argument("--results", type=Path, default=RESULTS / "features_calibration.jsonl")


def main(args: argparse.Namespace) -> None:
    records = Records(args.results)
    for seed in range(args.streams):
        if not records.has(accepter=args.accepter, seed=seed):
            records.add(accepter=args.accepter, seed=seed, **run_streams(args.accepter, seed))
    figures = pd.DataFrame(records.rows).drop(columns="seed")
    print(figures.groupby("accepter").mean(numeric_only=True))


def run_streams(accepter: str, seed: int) -> dict[str, object]:
    """The same noise twice: alone, and with the real features at random places."""
    generator = np.random.default_rng(seed)
    task = ["regression", "binary"][seed % 2]
    sample, noise = make_sample(generator, task)
    mixed = [*noise, *PLANTED]
    mixed = [mixed[place] for place in generator.permutation(len(mixed))]
    alone, among = (accepted(sample, accepter, stream) for stream in (noise, mixed))
    found = among.intersection(feature.name for feature in PLANTED)
    return {
        "task": task,
        "noise_accepted": len(alone),
        "noise_accepted_with_planted": len(among - found),
        "planted_found": len(found),
    }


def accepted(sample: Sample, accepter: str, stream: list[Feature]) -> set[str]:
    gate = Gate(sample, find_accepter(accepter))
    for feature in stream:
        gate.record(gate.weigh(feature), feature)
    return set(gate.accepted)


def make_sample(generator: np.random.Generator, task: str) -> tuple[Sample, list[Feature]]:
    """A straight line, a V and a category of 20 levels each give a fifth of the variance."""
    line, bend, error = generator.normal(size=(3, ROWS))
    kind = generator.integers(0, 20, ROWS)
    effects = [line, np.abs(bend), generator.normal(size=20)[kind]]
    score = sum((effect - effect.mean()) / effect.std() for effect in effects) + np.sqrt(2) * error
    y = score if task == "regression" else (score > np.quantile(score, 0.7)).astype(int)
    columns, noise = {"line": line, "bend": bend, "kind": kind}, []
    for place in range(NOISE_FEATURES):
        name = f"noise_{place}"
        columns[name], transformer = make_noise(generator)
        noise.append(Feature(name, transformer, name=name))
    return Sample(pd.DataFrame(columns), y), noise


def make_noise(generator: np.random.Generator) -> tuple[np.ndarray, object]:
    kinds = ["normal", "skewed", "rare", "one-hot", "target-encoded"]
    match generator.choice(kinds, p=[0.4, 0.2, 0.1, 0.15, 0.15]):
        case "normal":
            return generator.normal(size=ROWS), None
        case "skewed":
            return generator.lognormal(sigma=2, size=ROWS), None
        case "rare":
            return generator.random(ROWS) < 0.02, None
        case "one-hot":
            levels = generator.choice([25, 50, 100])
            return generator.integers(0, levels, ROWS), OneHotEncoder(handle_unknown="ignore")
    return generator.integers(0, generator.choice([20, 100, 400]), ROWS), TargetEncoder()
