from random import Random

import pytest

from crowdlearn.program.shape import Shape
from crowdlearn.program.tree import calls
from crowdlearn.search.grammar import EXAMPLE, load_grammar
from crowdlearn.search.grammar.moves import cover
from crowdlearn.search.opening import opening_list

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
    assert not any("OrdinalEncoder" in {node.class_name for node in calls(p)} for p in sloping)


def test_it_knows_the_roles_of_the_columns(context_for):
    def components(shape):
        grammar = load_grammar(context_for(shape))
        return {node.class_name for each in cover(grammar) for node in calls(grammar.program(each))}

    mixed, numeric = map(components, SHAPES[:2])
    assert {"TfidfVectorizer", "OneHotEncoder", "MultinomialNB"} <= mixed - numeric
