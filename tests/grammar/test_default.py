from dataclasses import replace
from inspect import signature
from pkgutil import resolve_name
from random import Random

import pytest

from crowdlearn.program.naming import view_name
from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import PASSTHROUGH, Union, call, calls, chain, split_last, walk
from crowdlearn.search.grammar import EXAMPLE, load_grammar
from crowdlearn.search.grammar.moves import cover
from crowdlearn.search.opening import opening_list
from crowdlearn.search.recipes import FREE

SHAPES = [
    EXAMPLE,
    Shape(8, "multiclass", 3, numbers=("a",)),
    Shape(50_000, "regression", numbers=tuple("abcdefg"), categories=(("h", 900),), skewed=True),
    Shape(900, "regression", 2, texts=(("note", 200),)),
    Shape(900, "multilabel", 3, categories=(("a", 3), ("b", 20))),
    Shape(900, "binary", sparse_width=5000, sparse_filled=20),
]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_default_grammar_holds_the_opening_list(context_for, shape):
    context = context_for(shape)
    grammar = load_grammar(context)
    assert [grammar.program(each) for each in grammar.opening] == opening_list(context)
    assert all(each.height <= grammar.depth for each in cover(grammar))


def test_trees_with_sloping_leaves_never_get_raw_numbers(context_for):
    grammar, random = load_grammar(context_for(SHAPES[2])), Random(0)
    programs = [grammar.program(grammar.sample(random)) for _ in range(500)]
    sloping = [program for program in programs if calls(program)[-1].get("linear_tree")]
    assert sloping
    assert all("SimpleImputer" in {node.class_name for node in calls(p)} for p in sloping)
    assert not any(PASSTHROUGH in walk(program) for program in sloping)


def test_features_with_a_hint_are_named_after_it(context_for):
    grammar, random = load_grammar(context_for(SHAPES[2])), Random(0)
    views = [split_last(grammar.program(grammar.sample(random)))[0] for _ in range(500)]
    hinted = {view_name(view) for view in views if isinstance(view, Union) and not view.name}
    assert hinted == {"tree_pca_features", "tree_stacked_features"}


def test_every_component_has_the_arguments_that_it_needs(context_for):
    grammar = load_grammar(context_for(SHAPES[2]))
    for node in {node for each in cover(grammar) for node in calls(grammar.program(each))}:
        signature(resolve_name(node.path)).bind(**dict(node.params))


def test_a_mined_step_that_compares_all_rows_is_known_to_be_slow(context_for):
    def seconds(rows):
        context = context_for(replace(SHAPES[2], rows=rows))
        return context.estimate(chain(call("sklearn.decomposition.KernelPCA"), FREE))

    assert seconds(300) < 1 < 60 < seconds(15_000)


def test_it_knows_the_roles_of_the_columns(context_for):
    def components(shape):
        grammar = load_grammar(context_for(shape))
        return {node.class_name for each in cover(grammar) for node in calls(grammar.program(each))}

    mixed, numeric = map(components, SHAPES[:2])
    assert {"TfidfVectorizer", "OneHotEncoder", "MultinomialNB"} <= mixed - numeric
