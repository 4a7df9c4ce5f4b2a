"""The contract that every strategy of a grammar keeps, on made-up losses."""

import json
from collections import Counter
from random import Random

import pytest

from crowdlearn.errors import InputError
from crowdlearn.program.tree import calls
from crowdlearn.search.grammar import load_grammar
from crowdlearn.search.opening import Opening, opening_list
from crowdlearn.search.strategies import make_strategy, strategy_names
from crowdlearn.search.trial import Trial

each_strategy = pytest.mark.parametrize("name", [n for n in strategy_names() if n != "crowd"])
TINY = "START = SVC(C=1 | 2 | 3) | GaussianNB()"


def noise(program):
    return 0.2 + 0.1 * Random(repr(program)).random()


def drive(strategy, loss_of=noise, most=40, at_once=3, status="ok"):
    """Answer proposals out of order, as workers do. The blend is the best program alone."""
    trials, waiting, random = [], [], Random(0)
    while len(trials) < most:
        if len(waiting) < at_once and (program := strategy.propose()) is not None:
            waiting.append(program)
            continue
        if not waiting:
            break
        trial = Trial(waiting.pop(random.randrange(len(waiting))), status, cost=0.1)
        if status == "ok":
            trial.loss = loss_of(trial.program)
            best = min(trials, key=lambda t: t.loss, default=Trial(trial.program, "ok"))
            if trial.loss < best.loss:
                trial.gain = abs(1 - trial.loss / best.loss)
            trial.blend = ((1.0, (trial if trial.gain else best).program),)
        trials.append(trial)
        strategy.tell(trial)
    return [trial.program for trial in trials]


@each_strategy
def test_it_proposes_new_programs_of_the_grammar(context_for, name):
    context = context_for(grammar="paper", depth=4)
    grammar, programs = load_grammar(context), drive(make_strategy(name, context), most=30)
    assert len(set(programs)) == 30
    assert set(programs) <= set(map(grammar.program, grammar))


@each_strategy
def test_it_repeats_with_a_seed(context_for, name):
    first, again = (drive(make_strategy(name, context_for(seed=3)), most=25) for _ in range(2))
    assert len(first) == 25
    assert first == again


@each_strategy
@pytest.mark.parametrize("loss_of", [noise, lambda _: 0.0])
def test_it_ends_when_the_grammar_is_used_up(context_for, grammar_file, name, loss_of):
    programs = drive(make_strategy(name, context_for(grammar=grammar_file(TINY))), loss_of)
    assert len(programs) == len(set(programs)) == 4


@each_strategy
@pytest.mark.parametrize("status", ["failed", "skipped"])
def test_it_goes_on_after_trials_without_a_result(context_for, name, status):
    strategy = make_strategy(name, context_for(grammar="paper"))
    assert len(set(drive(strategy, most=15, status=status))) == 15


@each_strategy
def test_it_refuses_a_bad_grammar_before_any_proposal(context_for, name):
    with pytest.raises(InputError, match="no readable grammar"):
        make_strategy(name, context_for(grammar="nowhere"))


@pytest.mark.parametrize("name", ["astar", "auto", "genetic", "mcts", "metropolis", "vlns"])
@pytest.mark.parametrize("lowest", [0.1, -10], ids=["positive", "negative"])
def test_results_steer_it(context_for, name, lowest):
    def share_of_later_trials(favourite):
        def loss_of(program):
            return noise(program) * (lowest if calls(program)[-1].class_name == favourite else 1)

        programs = drive(make_strategy(name, context_for(grammar="paper")), loss_of, 100, 1)[10:]
        return sum(calls(p)[-1].class_name == "LogisticRegression" for p in programs) / len(
            programs
        )

    liked, disliked = map(share_of_later_trials, ["LogisticRegression", "KNeighborsClassifier"])
    assert liked > 1.5 * disliked


def test_an_unknown_strategy_gets_the_nearest_name(context_for):
    with pytest.raises(InputError, match="Did you mean 'astar'"):
        make_strategy("a-star", context_for())


def test_auto_opens_with_the_tuned_list_and_then_tunes_the_leader(context_for):
    def loss_of(program):
        model = calls(program)[-1]
        if model.class_name != "LGBMClassifier":
            return 0.3 + 0.01 * noise(program)
        return 0.2 - 0.005 * model.get("reg_lambda", 0) ** 0.5

    context = context_for()
    opening = opening_list(context)
    programs = drive(make_strategy("auto", context), loss_of, len(opening) + 25, at_once=1)
    assert programs[: len(opening)] == opening
    assert min(map(loss_of, programs)) < 0.95 * min(map(loss_of, opening))
    later = Counter(calls(program)[-1].class_name for program in programs[len(opening) :])
    assert later.most_common(1)[0][0] == "LGBMClassifier"


def test_auto_ends_when_it_no_longer_gains(context_for):
    assert len(drive(make_strategy("auto", context_for()), lambda _: 0.2, most=100)) < 40


def test_auto_skips_what_cannot_fit_the_budget(context_for):
    context = context_for(grammar="paper", budget=0.2)
    assert max(map(context.estimate, drive(make_strategy("random", context)))) > 0.2
    assert max(map(context.estimate, drive(make_strategy("auto", context)))) <= 0.2


def test_a_strategy_without_a_grammar_refuses_one(context_for):
    with pytest.raises(InputError, match="'crowd' follows no grammar"):
        make_strategy("crowd", context_for(grammar="interpretable"))


def test_auto_tries_the_users_own_components_early(context_for, tmp_path):
    own = {"sklearn.svm.NuSVC": "classifier", "sklearn.decomposition.FastICA": "transform"}
    model = {"intercepts": {}, "weights": {}, "spans": {}}
    knowledge = {
        "format": 1,
        "components": {p: {"kind": kind, "programs": 1, "params": {}} for p, kind in own.items()},
        "models": {"transform": model, "learner": model},
    }
    (tmp_path / "knowledge.json").write_text(json.dumps(knowledge))
    programs = drive(make_strategy("auto", context_for(crowds=(tmp_path,))), most=3, at_once=1)
    assert set(own) <= {node.path for program in programs for node in calls(program)}


@pytest.mark.parametrize("grammar", ["default", "paper"])
def test_auto_feeds_a_hundred_workers(context_for, grammar):
    context = context_for(grammar=grammar, budget=6000, workers=100)
    strategy = make_strategy("auto", context)
    programs = [strategy.propose() for _ in range(100)]
    assert len(set(programs) - {None}) == 100
    assert len({calls(program)[-1].path for program in programs}) >= 5
    for program in programs:
        strategy.tell(Trial(program, "ok", noise(program), cost=0.1))
    programs += drive(strategy, most=150, at_once=100)
    assert len(set(programs)) == 250
    assert max(map(context.estimate, programs[100:])) <= 60


def test_auto_fills_the_wait_for_its_probe_and_then_goes_on_with_the_list(context_for):
    context = context_for(budget=15)
    strategy, opening = make_strategy("auto", context), Opening(context)
    listed = list(iter(opening.take, None))
    programs = [strategy.propose() for _ in range(len(listed) + 5)]
    assert programs[: len(listed)] == listed
    assert None not in programs
    probe = Trial(listed[0], "ok", 0.2, cost=30 * context.estimate(listed[0]), settled=listed[0])
    strategy.tell(probe)
    opening.tell(probe)
    rest = [program for program in iter(opening.take, None) if program not in programs]
    assert set(rest) - set(opening_list(context))
    assert [strategy.propose() for _ in rest] == rest
    assert strategy.propose() not in [None, *programs, *rest]


@each_strategy
def test_asking_again_while_it_waits_changes_nothing(context_for, grammar_file, name):
    values = " | ".join(map(str, range(1, 9)))
    context = context_for(grammar=grammar_file(f"START = SVC(C={values}, degree={values})"))

    def proposals(askings):
        strategy, programs = make_strategy(name, context), []
        while len(programs) < 60 and (batch := list(iter(strategy.propose, None))):
            assert not any(strategy.propose() for _ in range(askings))
            for program in batch:
                strategy.tell(Trial(program, "ok", noise(program), cost=0.1))
            programs += batch
        return programs

    assert proposals(0) == proposals(5)


def test_auto_puts_no_scaler_before_a_tree_unless_the_grammar_does(context_for, grammar_file):
    def later_trials(start):
        values = " | ".join(map(str, range(2, 40)))
        text = f"{start}\nMODEL = SVC(C={values}) | DecisionTreeClassifier(max_depth={values})"
        strategy = make_strategy("auto", context_for(grammar=grammar_file(text)))
        programs = drive(strategy, lambda _: 0.2, most=22, at_once=1)[2:]
        return Counter(tuple(node.class_name for node in calls(p)[1:]) for p in programs)

    idle = "StandardScaler", "DecisionTreeClassifier"
    assert later_trials("START = MODEL | sequence(StandardScaler(), MODEL)")[idle] == 0
    assert later_trials("START = sequence(StandardScaler(), MODEL)")[idle] >= 4
