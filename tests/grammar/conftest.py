import pytest

from crowdlearn.program.shape import Shape
from crowdlearn.search.costs import Costs
from crowdlearn.search.strategies.base import Context

NUMBERS = Shape(1000, "binary", numbers=tuple("abcdefgh"))


@pytest.fixture
def context_for():
    def make(shape=NUMBERS, **options):
        return Context(shape, Costs(shape, 5, shape.rows * 4 // 5).trial, **options)

    return make


@pytest.fixture
def grammar_file(tmp_path):
    def write(text):
        path = tmp_path / "own.grammar"
        path.write_text(text, encoding="utf-8")
        return str(path)

    return write
