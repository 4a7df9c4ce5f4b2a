"""Whether the default search lowers the test error once its opening list is used up."""

import argparse
import time
import warnings
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.records import RESULTS, Records
from benchmarks.searches import Memo, add_search_arguments, problem_of, slicer
from benchmarks.tables import Table, select_tables
from crowdlearn.crowd.summary import summarize
from crowdlearn.program.tree import Program
from crowdlearn.search.bench import Bench
from crowdlearn.search.blending import Choice
from crowdlearn.search.costs import Costs
from crowdlearn.search.opening import Opening
from crowdlearn.search.standings import Standings
from crowdlearn.search.strategies import make_strategy
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.trial import Trial
from crowdlearn.table.splits import Fold, make_folds

TABLES = [
    "bike-sharing",
    "diamonds",
    "king-county-houses",
    "magic-telescope",
    "online-shoppers",
    "phoneme",
    "telco-churn",
    "used-cars",
]
# Few rows to train on keep it cheap, and many to test on show small gains.
TRAINING_ROWS = 2000
TEST_ROWS = 10_000
EARLY = 15
SECONDS = 60
MEMBERS = 6


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_search_arguments(parser, TABLES, RESULTS / "grammar_time.jsonl")


def main(args: argparse.Namespace) -> None:
    records, end_if_late = Records(args.results), slicer(args.slice)
    for table in select_tables(args.data, args.tables):
        if records.has(table=table.name):
            continue
        with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
            run = Run(table, Path(scratch), args.memo)
            try:
                records.add(table=table.name, **run.search(end_if_late))
            finally:
                run.memo.save()


class Run:
    def __init__(self, table: Table, scratch: Path, memo: Path) -> None:
        whole = problem_of(table, "log_loss" if table.has_classes else "rmse")
        order = np.random.default_rng(0).permutation(len(whole.y))
        self.train, self.test = order[:TRAINING_ROWS], order[TRAINING_ROWS:][:TEST_ROWS]
        groups = None if whole.groups is None else whole.groups[self.train]
        folds = [
            Fold(self.train[fold.train], self.train[fold.valid])
            for fold in make_folds(whole.y[self.train], groups)
        ]
        self.problem = replace(whole, folds=folds, shape=replace(whole.shape, rows=TRAINING_ROWS))
        self.bench, self.standings = Bench(self.problem, scratch), Standings(self.problem, MEMBERS)
        self.memo = Memo(memo / f"{table.name}-{TRAINING_ROWS}.pkl")

    def search(self, end_if_late: Callable[[], None]) -> dict[str, Any]:
        shape, folds = self.problem.shape, self.problem.folds
        estimate = Costs(shape, len(folds), len(folds[0].train)).trial
        summary = summarize(self.problem.X.iloc[self.train], self.problem.y[self.train])
        context = Context(shape, estimate, 0, SECONDS, summarize=lambda: summary)
        strategy, opening = make_strategy("auto", context), Opening(context)
        spent, facts = 0.0, {}
        while spent < SECONDS and (program := strategy.propose()) is not None:
            end_if_late()
            trial = self.trial(program)
            spent += trial.cost
            self.standings.add(trial, lambda _: True)
            strategy.tell(trial)
            facts["end"] = (self.standings.choice, len(self.standings.trials), spent)
            if spent <= EARLY:
                facts["early"] = facts["end"]
            if program == opening.take():
                opening.tell(trial)
                facts["opening"] = facts["end"]
        return {
            name: {"error": self.test_loss(choice), "trials": trials, "seconds": round(seconds, 1)}
            for name, (choice, trials, seconds) in facts.items()
        }

    def trial(self, program: Program) -> Trial:
        if program not in self.memo:
            start = time.process_time()
            try:
                trial = self.bench.trial(program, SECONDS / 4, self.standings.cutoff)
            except Exception as error:
                trial = Trial(program, "failed", message=str(error))
            self.memo[program] = replace(trial, cost=time.process_time() - start)
        return replace(self.memo[program])

    def test_loss(self, choice: Choice) -> float:
        members = tuple(
            (weight, replace(trial, predictions=self.test_predictions(trial.settled)))
            for weight, trial in choice.members
        )
        predictions = replace(choice, members=members).predictions()
        return float(f"{self.problem.metric.score(self.problem.y[self.test], predictions):.6g}")

    def test_predictions(self, settled: Program) -> np.ndarray:
        if ("test", settled) not in self.memo:
            fitted = self.bench.fit(settled, self.train)
            method = "predict_proba" if self.problem.shape.has_classes else "predict"
            features = fitted.features.transform(self.problem.X.iloc[self.test])
            self.memo["test", settled] = getattr(fitted.learner, method)(features)
        return self.memo["test", settled]
