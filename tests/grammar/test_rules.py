from collections import Counter
from itertools import accumulate, islice
from random import Random

import pytest

from crowdlearn.errors import InputError
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import Sequence, Union, call, calls
from crowdlearn.search.grammar import MOST_DEPTH, load_grammar, outline
from crowdlearn.search.grammar.moves import mutate, neighbours, places, regrow
from crowdlearn.search.grammar.rules import STACKED
from crowdlearn.search.grammar.show import show_value

SIZES = [0, 5, 65, 910, 193515]


def spelled(grammar, derivations):
    return {show_value({}, grammar.program(each)) for each in derivations}


def test_the_papers_sizes_are_computed():
    assert outline("paper", None).sizes() == SIZES
    assert outline("paper", 6).sizes()[-1] == 7_495_175_490


def test_enumeration_agrees_with_the_sizes():
    derivations = list(outline("paper", 5))
    heights = [each.height for each in derivations]
    assert heights == sorted(heights)
    assert len(set(derivations)) == SIZES[-1]
    assert list(accumulate(map(Counter(heights).__getitem__, range(1, 6)))) == SIZES


def test_different_derivations_are_different_programs(context_for):
    grammar = load_grammar(context_for(grammar="paper", depth=4))
    assert len(set(map(grammar.program, grammar))) == 910


def test_the_deepest_grammar_is_enumerated_lazily():
    grammar = outline("paper", MOST_DEPTH)
    assert grammar.sizes()[-1] > 10**500
    assert len(list(islice(grammar, 1000))) == 1000


def test_samples_and_moves_stay_inside_the_grammar():
    grammar, random = outline("paper", 4), Random(0)
    language, samples = set(grammar), [grammar.sample(random) for _ in range(100)]
    assert {each.height for each in samples} == {2, 3, 4}
    for each in samples:
        moved = [mutate(grammar, each, random), *regrow(grammar, each, random, 3)]
        assert {each, *moved, *neighbours(grammar, each)} <= language


def test_the_neighbours_of_a_bare_classifier_are_the_others_and_itself_after_one_step():
    grammar = outline("paper", 5)
    found = spelled(grammar, neighbours(grammar, next(iter(grammar))))
    assert len(found) == 4 + 12
    assert {"LogisticRegression()", "sequence(PCA(), DecisionTreeClassifier())"} <= found


def test_neighbours_lead_to_every_program():
    grammar = outline("paper", 4)
    waiting, reached = [next(iter(grammar))], set()
    while waiting:
        fresh = set(neighbours(grammar, waiting.pop())) - reached
        reached |= fresh
        waiting += fresh
    assert reached == set(grammar)


def test_a_learner_before_the_last_step_is_stacked(context_for, grammar_file):
    text = "START = sequence(parallel(sequence(PCA(), MODEL), passthrough), MODEL)\nMODEL = SVC()"
    grammar = load_grammar(context_for(grammar=grammar_file(text)))
    (program,) = map(grammar.program, grammar)
    model = call("sklearn.svm.SVC")
    branch = Sequence((call("sklearn.decomposition.PCA"), call(STACKED, estimator=model)))
    assert program.steps[1] == Sequence((Union((branch, Sequence(()))), model))


def test_parameter_choices_are_productions(grammar_file):
    text = 'START = SVC(coef0=COST, kernel="poly" | default)\nCOST = 1\n  | -2.5 | 10'
    grammar = outline(grammar_file(text), 2)
    assert grammar.sizes() == [0, 6]
    assert {"SVC(coef0=-2.5)", "SVC(coef0=10, kernel='poly')"} < spelled(grammar, grammar)


def test_the_depth_leaves_room_for_every_production_unless_it_is_given(grammar_file):
    chain = "START = SVC() | A\nA = B\nB = C\nC = D\nD = E\nE = F\nF = NuSVC()"
    assert outline(grammar_file(chain), None).sizes() == [1, 1, 1, 1, 1, 1, 2]


@pytest.mark.parametrize("depth", [-1, 0, MOST_DEPTH + 1, 10**9])
@pytest.mark.parametrize("name", ["default", "paper"])
def test_a_depth_past_the_limits_is_refused(context_for, name, depth):
    with pytest.raises(InputError, match=f"--depth is {depth}. Give a depth from 1 to 12"):
        load_grammar(context_for(grammar=name, depth=depth))


def test_a_depth_with_no_program_is_refused(context_for):
    with pytest.raises(InputError, match=r"no program within --depth 1\. Its shallowest needs 2"):
        load_grammar(context_for(grammar="paper", depth=1))


def test_a_rule_that_explodes_is_sampled_within_bounds_and_not_counted(grammar_file):
    text = f"START = sequence(A, SVC())\nA = PCA() | parallel({'A, ' * 12})"
    grammar = outline(grammar_file(text), MOST_DEPTH)
    samples = [grammar.sample(Random(seed)) for seed in range(10)]
    assert 100 < max(len(list(places(each))) for each in samples) < 1300
    with pytest.raises(InputError, match="smaller --depth"):
        grammar.sizes()


def test_interpretable_keeps_the_learners_of_the_task(context_for):
    shape = Shape(100, "regression", numbers=("a",))
    grammar = load_grammar(context_for(shape, grammar="interpretable"))
    learners = {calls(grammar.program(each))[-1].class_name for each in grammar}
    assert learners == {"Ridge", "LassoCV", "DecisionTreeRegressor"}
    with pytest.raises(InputError, match="'paper' needs a classifier, and the task is regression"):
        load_grammar(context_for(shape, grammar="paper"))
