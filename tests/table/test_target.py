import numpy as np
import pandas as pd
import pytest

from crowdlearn.errors import InputError
from crowdlearn.table import tidy
from crowdlearn.table.target import read_target


def target_of(cells, **options):
    """Read a target, and check that its printed source gives the same rows and values."""
    frame = pd.DataFrame(cells if isinstance(cells, dict) else {"y": cells})
    names, frame = list(frame), frame.assign(x=1)
    target = read_target(frame, names, **options)
    exec(target.source, scope := vars(tidy) | {"TARGET": names if names[1:] else names[0]})
    X, y = scope["split_target"](frame)
    assert list(X) == ["x"] and len(X) == target.rows.sum() and y.equals(target.values)
    return target


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["1", "2", "", "NA"], [1, 2]),
        (["True", "False", "None"], [True, False]),
        (["TRUE", "FALSE"], ["TRUE", "FALSE"]),
        (["01", "02"], ["01", "02"]),
        (["1", "0", "1.0"], ["1", "0", "1"]),
        (["yes", "no", " yes"], ["yes", "no", "yes"]),
        (["None", "Mild", "Severe", "?"], ["None", "Mild", "Severe"]),
        (["NA", "EU", "AS"], ["NA", "EU", "AS"]),
        (["cat", "dog", "NA"], ["cat", "dog"]),
        (["MALE", "MALE", "FEMALE", "NA"], ["MALE", "MALE", "FEMALE"]),
        (pd.Series(["a", "b", None], dtype="category"), ["a", "b"]),
        (pd.Series(["a", "b", None], dtype="string"), ["a", "b"]),
        (pd.Series([True, False, None], dtype="boolean"), [True, False]),
        (pd.Series([1, 2, None], dtype="Int64"), [1, 2]),
    ],
)
def test_labels_are_the_users_own(cells, labels):
    assert repr(target_of(cells).values.tolist()) == repr(labels)


def test_labels_from_python_are_never_respelled():
    assert target_of(["1", "NA", "2"], verbatim=True).values.tolist() == ["1", "NA", "2"]


@pytest.mark.parametrize(
    ("cells", "options", "task"),
    [
        (["1", "2"], {}, "binary"),
        (list("345678") * 9, {}, "multiclass"),
        (list("345678") * 9, {"classify": False}, "regression"),
        (list(range(30)) * 3, {}, "regression"),
        (list(range(30)) * 3, {"classify": True}, "multiclass"),
        ({"class": list(range(30)) * 10}, {}, "multiclass"),
        (["0.5", "1.5", "2.5"] * 9, {}, "regression"),
        (["1 star", "2 stars", "3 stars"] * 9, {}, "multiclass"),
        ({"a": ["yes", "no", ""], "b": ["0", "1", "1"]}, {}, "multilabel"),
        ({"a": ["1", "2", "3"], "b": ["0", "1", "1"]}, {}, "regression"),
    ],
)
def test_task(cells, options, task):
    assert target_of(cells, **options).task == task


@pytest.mark.parametrize(
    "cells",
    [["$1,200.50", "$3", "-$4"], ["1.200,5", "3", "-4,0"], [" 1200.5", "3.0", "-4e0", "n/a"]],
)
def test_numbers_however_spelled(cells):
    assert target_of(cells).values.tolist() == [1200.5, 3, -4]


def test_gaps_are_counted():
    target = target_of(["1.5", "", "2", "7"])
    assert target.rows.tolist() == [True, False, True, True]
    assert "1 of 4 rows" in target.notes[0]


def test_positive_class():
    assert target_of(["no", "no", "yes"]).positive == "yes"
    assert target_of(["0", "1"]).positive == 1
    assert target_of(["1", "1", "2"], positive="1").positive == 1
    assert target_of(["True", "True", "False"], positive="true").positive is True


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["a", "a", ""], {}, "only the value 'a'"),
        (["", ""], {}, "no values"),
        (["1", "2.5", "inf"], {}, "infinite"),
        ([1, 2.5, np.inf], {}, "infinite"),
        ([*map(str, range(30)), "ask"], {}, "'ask', which is not a number"),
        ([f"{i} {'kg' if i % 2 else 'lb'}" for i in range(30)], {}, "mixes the units"),
        (list("abc"), {"task": "binary"}, "needs two"),
        (list("abc"), {"task": "binry"}, "Did you mean"),
        (list("ab"), {"task": "binary", "classify": False}, "metric"),
        (list("ab"), {"positive": "c"}, "no class 'c'"),
        (list("abc"), {"positive": "c"}, "two classes"),
        ([f"c{i}" for i in range(1001)] * 2, {}, "limit is 1,000"),
    ],
)
def test_bad_targets(cells, options, message):
    with pytest.raises(InputError, match=message):
        target_of(cells, **options)
