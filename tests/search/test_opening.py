"""The learned lists, and what their recipes become on a table."""

import json
from dataclasses import replace

import pytest

from crowdlearn.model.preparing import Examples, prepare
from crowdlearn.model.settings import Settings
from crowdlearn.program.catalogue import LIBRARIES, learner, libraries
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import calls, chain
from crowdlearn.search import views
from crowdlearn.search.bench import Bench
from crowdlearn.search.costs import Costs
from crowdlearn.search.journal import Journal
from crowdlearn.search.opening import KINDS, LISTS, Opening, kind_of, opening_list
from crowdlearn.search.recipes import Cook, Recipe
from crowdlearn.search.rounds import rounds_of, stopped_early, with_rounds
from crowdlearn.search.strategies.base import Context
from crowdlearn.search.trial import Trial
from crowdlearn.table.schema import ColumnChoices

NUMBERS = Shape(20_000, "regression", numbers=tuple("abcdefgh"))


def context_of(shape, **options):
    return Context(shape, Costs(shape, 2, shape.rows * 4 // 5).trial, **options)


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_every_kind_of_table_gets_every_library(kind):
    shape = replace(
        NUMBERS,
        rows=5000 if kind.is_large else 500,
        task="binary" if kind.has_classes else "regression",
        texts=(("note", 200),) * kind.has_prose,
    )
    assert kind_of(shape) == kind
    assert set().union(*map(libraries, opening_list(context_of(shape)))) == set(LIBRARIES)


@pytest.mark.parametrize(
    ("targets", "choices"),
    [(["tier"], {}), (["bill"], {"weight": "age", "group": "town"})],
    ids=["classes", "steered numbers"],
)
def test_every_shipped_recipe_runs_and_most_beat_chance(targets, choices, customers, tmp_path):
    settings = Settings(columns=ColumnChoices(**choices))
    problem = prepare(Examples(customers(*targets, rows=300), targets), settings).problem
    problem = replace(problem, folds=problem.folds[:1])
    bench, cook = Bench(problem, tmp_path), Cook(context_of(problem.shape, budget=0.1))
    entries = [each for order in json.loads(LISTS.read_text())["lists"].values() for each in order]
    recipes = {Recipe(e["view"], e["learner"], tuple(e["params"].items())) for e in entries}
    programs = {cook.program(r) for r in recipes if "." not in r.learner} - {None}
    chance = problem.smooth_loss(problem.validated, problem.dummy_predictions(problem.folds[0]))
    losses = [
        problem.smooth_loss(problem.validated, bench.trial(p, 0.2).predictions) for p in programs
    ]
    assert len(losses) > 30
    assert sum(loss < chance for loss in losses) > 0.7 * len(losses)


def test_more_time_buys_shorter_steps_but_never_more_than_there_are_trees_for():
    def rate(**options):
        program = Cook(context_of(NUMBERS, **options)).program(Recipe("trees", "lightgbm"))
        return calls(program)[-1].get("learning_rate")

    assert rate(budget=5) > rate(budget=100) < rate(budget=100, journey=150)


def test_the_probe_runs_once_whatever_it_measures():
    opening = Opening(context_of(NUMBERS, budget=20))
    probe = opening.take()
    settled = chain(views.trees(NUMBERS), with_rounds(calls(probe)[-1], 3000))
    opening.tell(Trial(probe, "ok", 0.2, cost=30, settled=settled))
    assert opening_list(opening.context)[0] == probe
    rest = list(iter(opening.take, None))
    assert probe not in rest
    boosters = [b for p in rest if (b := stopped_early(calls(p)[-1])) and rounds_of(b) == 3000]
    assert boosters and min(booster.get("learning_rate") for booster in boosters) >= 0.12


def test_a_resumed_run_leaves_out_trials_that_an_older_helper_made(customers, tmp_path):
    problem = prepare(Examples(customers("churn"), ["churn"]), Settings()).problem
    old, new = learner("network", True, hidden_layer_sizes=(8,)), learner("network", True, width=8)
    journal = Journal(tmp_path, problem, "")
    for program in old, new:
        journal.record(Trial(program, "ok", settled=program))
    assert [trial.program for trial in Journal(tmp_path, problem, "").resume()] == [new]
