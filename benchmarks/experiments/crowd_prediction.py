"""How well the crowd's models predict the next component on tables that they have not seen."""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from benchmarks.records import RESULTS, Records
from crowdlearn.crowd.examples import Example
from crowdlearn.crowd.knowledge import SHIPPED
from crowdlearn.crowd.renaming import kind_of
from crowdlearn.crowd.storing import read_examples
from crowdlearn.crowd.training import Observation, observations, train

LEAST_CHANCE = 1e-4
"""What a component gets that no program in training used."""
Guesser = Callable[[Observation], dict[str, float]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--knowledge", type=Path, default=SHIPPED)
    parser.add_argument("--results", type=Path, default=RESULTS / "crowd_prediction.jsonl")


def main(args: argparse.Namespace) -> None:
    records, examples = Records(args.results), read_examples(args.knowledge)
    for step in ["transform", "learner"]:
        if records.has(step=step):
            continue
        guesses = pd.DataFrame(held_out_guesses(examples, step == "learner"))
        sums = guesses.groupby(["model", "table"]).sum()
        for model, own in sums.groupby("model"):
            means = (own.sum() / own["weight"].sum()).drop("weight").round(4).to_dict()
            behind = excess_interval(own.droplevel("model"), sums.loc["full"])
            records.add(step=step, model=model, **means, excess_log_loss=behind)


def held_out_guesses(examples: list[Example], of_learners: bool) -> Iterator[dict[str, object]]:
    """Five folds of whole tables. Every guesser is told whether the task has classes."""
    tables = np.array([example.table for example in examples])
    for seen, unseen in GroupKFold(5).split(tables, groups=tables):
        models = guessers(observations([examples[place] for place in seen], of_learners))
        for table in np.unique(tables[unseen]):
            for choice in observations([e for e in examples if e.table == table], of_learners):
                for model, guess in models.items():
                    yield {"model": model, "table": table, **marks(guess(choice), choice)}


def guessers(observed: list[Observation]) -> dict[str, Guesser]:
    frequency = Counter()
    for choice in observed:
        frequency[choice.chosen] += choice.weight
    full, blind = train(observed), train([replace(choice, summary={}) for choice in observed])
    return {
        "frequency": lambda choice: frequency,
        "no summary": lambda choice: blind.probabilities(choice.previous, None),
        "full": lambda choice: full.probabilities(choice.previous, choice.summary),
    }


def marks(odds: dict[str, float], choice: Observation) -> dict[str, float]:
    odds = {path: p for path, p in odds.items() if kind_of(path) == kind_of(choice.chosen)}
    ranked = sorted(odds, key=odds.get, reverse=True)
    chance = max(odds.get(choice.chosen, 0) / sum(odds.values()), LEAST_CHANCE)
    hits = {f"top{k}": choice.chosen in ranked[:k] for k in (1, 3)}
    scores = {"weight": 1, "log_loss": -np.log(chance), **hits}
    return {name: choice.weight * score for name, score in scores.items()}


def excess_interval(own: pd.DataFrame, full: pd.DataFrame) -> list[float]:
    """A 95% interval, over resampled tables, for a guesser's log loss less the full model's."""
    draws = np.random.default_rng(0).integers(len(own), size=(2000, len(own)))
    excess, weight = (own["log_loss"] - full["log_loss"]).to_numpy(), own["weight"].to_numpy()
    means = excess[draws].sum(axis=1) / weight[draws].sum(axis=1)
    return np.quantile(means, [0.025, 0.975]).round(4).tolist()
