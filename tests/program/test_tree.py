import json
import os
import pickle
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdlearn.program.naming import view_name
from crowdlearn.program.printer import Printer, build
from crowdlearn.program.tree import (
    PASSTHROUGH,
    Columns,
    Constant,
    Ref,
    Sequence,
    Union,
    call,
    calls,
    chain,
    from_json,
    map_calls,
    split_last,
    to_json,
)

SCALER = call("sklearn.preprocessing.StandardScaler")
RIDGE = call("sklearn.linear_model.Ridge", alpha=2.0)

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3).map(tuple),
    max_leaves=5,
)
leaves = st.dictionaries(
    st.sampled_from(["node", "path", "params", "alpha"]),
    values | st.just(Ref("numpy.log1p")) | st.just(SCALER),
).map(lambda params: call("some.Component", **params))
programs = st.recursive(
    leaves,
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda steps: Sequence(tuple(steps)))
        | st.lists(inner, max_size=3).map(lambda branches: Union(tuple(branches)))
        | st.tuples(inner, st.text() | st.just((Constant("A"), "b"))).map(lambda r: Columns((r,)))
    ),
    max_leaves=6,
)


@given(programs)
def test_a_program_survives_json_and_keeps_its_hash(program):
    restored = from_json(json.loads(json.dumps(to_json(program))))
    assert restored == program
    assert hash(restored) == hash(program)


@given(values)
def test_any_value_is_printed_as_itself(value):
    assert eval(Printer({}).expression(value)) == value


@given(st.lists(st.text(), max_size=30))
def test_any_column_names_are_printed_as_themselves(names):
    printer = Printer({"NAMES": tuple(names)})
    printer.expression(Constant("NAMES"))
    namespace = {}
    exec(*printer.sections()[1], namespace)
    assert namespace["NAMES"] == names


def test_neither_names_nor_the_order_of_parameters_make_programs_differ():
    assert call("a.B", x=1, y=2) == call("a.B", y=2, x=1)
    assert Sequence((SCALER, RIDGE), name="scaled") == chain(SCALER, PASSTHROUGH, RIDGE)


def test_split_last_looks_into_nested_sequences():
    assert split_last(chain(SCALER, chain(SCALER, RIDGE))) == (chain(SCALER, SCALER), RIDGE)
    assert split_last(RIDGE) == (PASSTHROUGH, RIDGE)


def test_a_view_without_a_name_is_named_after_its_steps():
    named = Sequence((SCALER,), name="tree_features")
    assert view_name(named) == "tree_features"
    assert view_name(chain(named, call("sklearn.decomposition.PCA"))) == "tree_pca_features"


def test_map_calls_reaches_parameters():
    wrapped = chain(SCALER, call("some.Wrapper", estimator=RIDGE))
    assert all(node.get("seen") for node in calls(map_calls(wrapped, lambda c: c.set(seen=True))))


@pytest.mark.parametrize(
    "program",
    [call("os; import sys.exit"), call("sklearn.svm.SVC", **{"C=print(1),tol": 1})],
)
def test_names_that_are_code_are_refused(program):
    with pytest.raises(ValueError, match="not a Python name"):
        build(program)


def test_a_program_is_found_again_by_a_process_with_other_hashes():
    program = chain(call("a.B", c="d"), call("e.F"))
    code = "import pickle, sys; p = pickle.load(sys.stdin.buffer); from crowdlearn.program.tree "
    code += "import from_json, to_json; sys.exit(p not in {from_json(to_json(p))})"
    assert program in {program}
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    command = [sys.executable, "-c", code]
    assert not subprocess.run(command, input=pickle.dumps(program), env=environment).returncode
