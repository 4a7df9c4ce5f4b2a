import numpy as np
import pytest
from scipy.special import expit

from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import call
from crowdlearn.search.blending import Blender
from crowdlearn.search.early_stopping import Grown, best_counts
from crowdlearn.search.problem import Problem
from crowdlearn.search.standings import Standings
from crowdlearn.search.trial import Trial
from crowdlearn.table.metrics import METRICS
from crowdlearn.table.splits import make_folds


def setting(y, metric, guesses, max_members=6):
    task = "binary" if y.dtype.kind == "i" else "regression"
    metric = METRICS[metric].for_task(task, 1 if task == "binary" else None)
    problem = Problem(None, y, make_folds(y), Shape(len(y), task), metric)
    if task == "binary":
        guesses = [np.column_stack([1 - p, p]) for p in guesses]
    trials = [
        Trial(call("some.Learner", number=number), "ok", predictions=guess[problem.validated])
        for number, guess in enumerate(guesses)
    ]
    return Blender(problem, max_members), trials


@pytest.mark.parametrize("max_members", [1, 3, 6])
def test_independent_errors_are_averaged_away_by_few_members(max_members):
    rng = np.random.default_rng(0)
    y = rng.normal(size=2000)
    blender, trials = setting(y, "rmse", y + rng.normal(size=(10, 2000)), max_members)
    choice = blender.choose(trials)
    assert len(choice.members) == max_members
    assert sum(weight for weight, _ in choice.members) == pytest.approx(1)
    assert blender.loss(choice) == pytest.approx(max_members**-0.5, rel=0.1)


def test_on_few_rows_the_weight_is_spread_over_several_classifiers():
    def heaviest(rows, seed):
        rng = np.random.default_rng(seed)
        odds = rng.normal(0, 2, rows)
        y = (rng.random(rows) < expit(odds)).astype(int)
        noise = rng.normal(size=(12, rows)) * np.r_[0, [0.7] * 11][:, None]
        blender, trials = setting(y, "log_loss", expit(odds + noise))
        return blender.choose(trials).members[0][0]

    assert max(heaviest(100, seed) for seed in range(10)) <= 0.35
    assert heaviest(20_000, 0) >= 0.7  # With rows enough, the first is seen to be the best.


def test_the_threshold_follows_the_metric():
    rng = np.random.default_rng(0)
    p = rng.beta(1, 9, 20_000)
    blender, trials = setting((rng.random(20_000) < p).astype(int), "balanced_accuracy", [p])
    assert blender.choose(trials).thresholds[1] == pytest.approx(0.1, abs=0.03)


def test_choosing_among_guesses_flatters_the_blend_but_not_the_estimate():
    chosen, estimated, covered = [], [], []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        blender, trials = setting(np.arange(200) % 2, "roc_auc", rng.random((24, 200)))
        estimate = blender.estimate(trials)
        chosen.append(1 - blender.loss(blender.choose(trials)))
        estimated.append(estimate.score)
        covered.append(estimate.interval[0] < 0.5 < estimate.interval[1])
    assert np.mean(chosen) > 0.58
    assert np.mean(estimated) == pytest.approx(0.5, abs=0.03)
    assert np.mean(covered) > 0.7


@pytest.mark.parametrize("has_begun", [True, False])
def test_lack_of_time_never_trades_the_leader_for_a_poor_program(has_begun):
    rng = np.random.default_rng(0)
    y = rng.normal(size=500)
    blender, trials = setting(y, "rmse", y + rng.normal(size=(3, 500)) * [[1], [1.2], [5]])
    standings = Standings(blender.problem, 6)
    for trial, cost in zip(trials, [9, 8, 0], strict=True):
        trial.refit_cost = cost
    standings.begun = {id(trials[0])} if has_begun else set()
    standings.rechoose(
        trials, lambda c: all(id(t) in standings.begun or not t.refit_cost for _, t in c.members)
    )
    assert standings.choice.members[0][1] is trials[0]


def test_each_half_is_predicted_with_the_other_halfs_tree_count():
    curve = np.column_stack([(np.arange(30) - 4) ** 2, (np.arange(30) - 20) ** 2])
    assert best_counts([Grown(None, curve, False)]) == (21, 5, 13)


def test_a_hurried_choice_comes_close_and_is_made_good():
    rng = np.random.default_rng(0)
    y = rng.normal(size=2000)
    guesses = y + rng.normal(size=(40, 2000)) * rng.uniform(1, 3, (40, 1))
    blender, trials = setting(y, "rmse", guesses)
    hurried, careful = Standings(blender.problem, 6), Standings(blender.problem, 6)
    for trial in trials:
        hurried.add(trial, lambda choice: True, hurried=True)
        careful.add(trial, lambda choice: True)
    assert (hurried.is_stale, careful.is_stale) == (True, False)
    assert hurried.loss == pytest.approx(careful.loss, rel=0.05)
    hurried.rechoose(hurried.shortlist, lambda choice: True)
    assert hurried.loss == pytest.approx(careful.loss)
