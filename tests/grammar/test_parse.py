import re
import sys
from contextlib import suppress
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdlearn.errors import InputError
from crowdlearn.program.printer import Printer
from crowdlearn.program.settling import ends_in_learner
from crowdlearn.search.grammar import FILES, load_grammar, outline, read_rules
from crowdlearn.search.grammar.moves import neighbours
from crowdlearn.search.grammar.show import show_rules

GOOD = "# A comment.\nSTART = MODEL\nMODEL = SVC()\n"


@pytest.mark.parametrize(
    ("rest", "line", "message"),
    [
        ("  | MODLE", 4, "no symbol 'MODLE'. Did you mean 'MODEL'"),
        ("  | NuSVC", 4, "needs brackets"),
        ("\n  # Why not.\n  | LogisticRegresion()", 6, "Did you mean 'LogisticRegression'"),
        ("  | SVC(gama=1)", 4, "no SVC parameter 'gama'. Did you mean 'gamma'"),
        ("  | SVC(kernel='rfb')", 4, "'kernel' parameter of SVC must be"),
        ("  | SVC(C=SIZE)\nSIZE = 1\n  | -1", 6, "Got -1 instead"),
        ("  | SVC(1)", 4, "as name=value"),
        ("  | SVC(C=1, C=2)", 4, "once"),
        ("  | sequence(RFE(), SVC())", 4, "needs the parameter 'estimator'"),
        ("  | sequence()", 4, "List the steps"),
        ("  | sequence(3, SVC())", 4, "Steps are components"),
        ("  | sequence(SVC(), PCA())", 4, "End it with a classifier or regressor"),
        ("  | sequence(SVC(), passthrough)", 4, "End it with a classifier or regressor"),
        ("  | SVC(C=1e999)", 4, "Only symbols"),
        ("  | MLPClassifier(hidden_layer_sizes=(5, default))", 4, "whole parameter"),
        ("  | SVC(C=1))", 4, "brackets and commas"),
        ("  | LOOP\nLOOP = sequence(PCA(), LOOP)", 5, "LOOP never ends"),
        ("MODEL = NuSVC()", 4, "'MODEL' is taken"),
        ("EMPTY =", 4, "empty"),
        ("NuSVC()", 4, "Start a rule with `NAME =`"),
        (f"  | {'sequence(' * 30}SVC(){')' * 30}", 4, "brackets deep"),
        (f"A = parallel({'B,' * 20})\nB = parallel({'C,' * 20})\nC = PCA()", 4, "over 300 symbols"),
    ],
)
def test_a_mistake_is_reported_with_its_line(grammar_file, rest, line, message):
    with pytest.raises(InputError, match=f"own.grammar', line {line}: .*{re.escape(message)}"):
        read_rules(grammar_file(GOOD + rest))


@pytest.mark.parametrize(
    "step",
    [
        "print('hello')",
        "this.Estimator()",
        "sklearn.base.clone(estimator=SVC())",
        "sklearn.utils.Bunch()",
        "FunctionTransformer(func=print)",
        "FunctionTransformer(func=builtins.print)",
        "FunctionTransformer(func=lambda x: x)",
        "SVC(**{'C': 1})",
        "CatBoostClassifier(train_dir='elsewhere')",
        "sklearn.feature_extraction.text.CountVectorizer(input='filename')",
    ],
)
def test_only_estimators_can_be_named_and_they_touch_no_file(grammar_file, capsys, step):
    with pytest.raises(InputError, match="line 1"):
        read_rules(grammar_file(f"START = sequence({step}, SVC())"))
    assert "this" not in sys.modules
    assert not capsys.readouterr().out


def test_files_that_cannot_be_read(tmp_path, grammar_file):
    with pytest.raises(InputError, match=r"'papr'\. Name a file, or one of 'default'"):
        read_rules("papr")
    with pytest.raises(InputError, match="no readable grammar"):
        read_rules(str(tmp_path))
    with pytest.raises(InputError, match="no rule START"):
        read_rules(grammar_file(""))
    with pytest.raises(InputError, match="over 100,000 characters"):
        read_rules(grammar_file(GOOD + "#" * 100_000))
    (tmp_path / "wide").write_text(GOOD, encoding="utf-16")
    with pytest.raises(InputError, match="not UTF-8"):
        read_rules(str(tmp_path / "wide"))


@pytest.mark.parametrize(
    "text",
    [
        *(path.read_text() for path in FILES.values()),
        "\ufeffSTART =\r\n  | sequence(SelectKBest(score_func=chi2 | f_classif), MODEL)\r\n"
        "MODEL = MLPClassifier(hidden_layer_sizes=(8,) | [4, 4])  # Small.\r\n"
        "  | lightgbm.LGBMClassifier(extra_trees=True, objective='a # b')",
    ],
)
def test_printed_rules_read_back_the_same(grammar_file, text):
    rules = read_rules(grammar_file(text))
    assert read_rules(grammar_file(show_rules(rules))) == rules


WORDS = ["START", "A", "B", "SVC()", "PCA()", "Ridge()", "passthrough", "default", "1", "'x'"]
EXPRESSIONS = st.recursive(
    st.sampled_from(WORDS),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(["{} | {}", "sequence({}, {})", "parallel({}, {})", "PCA(tol=({}, {}))"]),
        inner,
        inner,
    ),
    max_leaves=5,
)
GRAMMARS = st.builds(
    "START = SVC() | sequence({}, SVC())\nA = PCA() | {}\nB = SVC()\n  | {}".format,
    *[EXPRESSIONS] * 3,
)
NOISE = st.text("()[]|=,.#'\"\\\n\r\t\0 *-:_é1", max_size=3) | st.text(max_size=3)


@settings(max_examples=400)
@given(GRAMMARS, st.just("") | NOISE, st.integers(0, 100))
def test_any_text_gives_programs_or_a_clear_message(context_for, grammar_file, text, noise, place):
    path = grammar_file(text[:place] + noise + text[place:])
    try:
        grammar = load_grammar(context_for(grammar=path))
    except InputError as error:
        assert re.search(r"line \d+: |the task is binary", str(error))
        return
    with suppress(InputError):
        assert outline(path, None).sizes()[-1] > 0
    sample = grammar.sample(Random(0))
    for derivation in [sample, *neighbours(grammar, sample)[:3]]:
        program = grammar.program(derivation)
        assert derivation.height <= grammar.depth
        assert ends_in_learner(program)
        compile(Printer(context_for().shape.constants).expression(program), "", "eval")
