import json

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_iris
from typer import Typer
from typer.testing import CliRunner

from crowdlearn.cli.inspect import inspect
from crowdlearn.errors import InputError
from crowdlearn.table.limits import LONGEST_CELL
from crowdlearn.table.schema import ColumnChoices, describe
from crowdlearn.table.structure import suspected_split
from crowdlearn.table.target import read_target
from crowdlearn.table.tidy import Tidy

ROWS = 400
random = np.random.default_rng(0)
SIGNAL, NOISE, CHANCE = random.normal(size=(3, ROWS))
CHURNED = (SIGNAL + CHANCE > 0.5).astype(int)
PRICE = np.exp(SIGNAL + CHANCE)
DAYS = pd.date_range("2022-01-01", periods=ROWS)
WORDS = ["red", "green", "big", "small", "old", "new", "cheap", "fast", "slow", "good", "bad"]


def described(columns, y, **choices):
    X = pd.DataFrame(columns)
    target = read_target(pd.DataFrame({"y": y}), ["y"])
    return describe(X, target, ColumnChoices(**choices))


def each(make):
    return [make(i) for i in range(ROWS)]


@pytest.mark.parametrize(
    ("cells", "role", "fields"),
    [
        (NOISE, "number", "numbers"),
        (each(lambda i: "unknown" if i % 5 == 0 else str(i % 90)), "number", "numbers"),
        (each(lambda i: f"{i % 70},5"), "number", "numbers decimal_commas"),
        (each(lambda i: f"{i % 70} km"), "number", "numbers units"),
        (each(lambda i: f"{i % 70} {'kg' if i % 3 else 'g'}"), "number", "categories measures"),
        (each(lambda i: f"{i % 30}Nm@ {i % 7}00rpm"), "category", "categories measures"),
        (["2", "4", "5more", "2"] * 100, "category", "categories"),
        (pd.Categorical(CHURNED), "category", "categories"),
        (NOISE > 0, "category", "categories"),
        (each(lambda i: f"PC {i % 250}" if i % 2 else str(i % 99)), "category", "categories"),
        (each(lambda i: f"{WORDS[i % 11]} {WORDS[i % 7]} car"), "category", "categories texts"),
        (each(lambda i: " ".join(random.choice(WORDS, 9))), "text", "texts lengths"),
        (DAYS.strftime("%d.%m.%Y"), "datetime", "dates"),
        (DAYS.strftime("%b %d, %Y"), "datetime", "dates"),
        (DAYS + pd.to_timedelta(NOISE, "h"), "datetime", "dates times"),
        (each(lambda i: f"{i % 24:02}.00.00"), "datetime", "times"),
        (random.permutation(ROWS), "id", ""),
        (each(lambda i: f"C-{i:04}"), "id", ""),
        (["same"] * ROWS, "constant", ""),
        ([None] * ROWS, "constant", ""),
        ([np.inf] * ROWS, "constant", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_roles(cells, role, fields):
    schema = describe(pd.DataFrame({"x": cells}))
    assert (schema.roles["x"], " ".join(schema.tidy)) == (role, fields)


def test_dates_that_can_swap_are_read_with_a_note():
    months = pd.date_range("2020-01-01", periods=12, freq="MS")
    schema = describe(pd.DataFrame({"x": months.strftime("%d/%m/%Y")}))
    assert "first" in schema.notes[0]
    sure = describe(pd.DataFrame({"x": DAYS.strftime("%d/%m/%Y")}))
    assert (sure.tidy["dates"], sure.notes) == ((("x", "%d/%m/%Y"),), ())


@pytest.mark.parametrize(
    "respell",
    [
        lambda t: t.assign(amount=t["amount"].str.replace(".", ",")),
        lambda t: t.assign(amount=t["amount"].astype(float).map("${:,.2f}".format)),
        lambda t: t.assign(share=t["share"] + "%", member=t["member"].str.upper()),
        lambda t: t.assign(placed=pd.to_datetime(t["placed"]).dt.strftime("%d/%m/%Y")),
        lambda t: t.assign(placed=pd.to_datetime(t["placed"]).dt.strftime("%d-%b-%y")),
        lambda t: t.assign(city=t["city"].str.normalize("NFD")),
        lambda t: " " + t + " ",
    ],
)
def test_other_spellings_give_the_clean_values(orders, respell):
    clean, other = (Tidy(**describe(t).tidy).transform(t) for t in [orders, respell(orders)])
    assert_frame_equal(other, clean)


def test_codes():
    popular = random.choice(40, ROWS * 5, p=random.dirichlet(np.full(40, 0.5)))
    columns = {"zip": popular % 9, "a": popular, "count": random.poisson(2, ROWS * 5)}
    assert describe(pd.DataFrame(columns)).codes == ("zip", "a")


@pytest.mark.parametrize(
    ("y", "leak", "reason"),
    [
        (CHURNED, np.where(CHURNED, "gone", "here"), "copy"),
        (CHURNED, np.where(CHURNED, np.where(NOISE > 0, "left", "barred"), "here"), "restates"),
        (CHURNED, CHURNED + NOISE / 100, "restates"),
        (CHURNED, np.where(CHURNED & (NOISE > -1), DAYS.astype(str), ""), "filled in"),
        (CHURNED, CHURNED * PRICE, "filled in"),
        (PRICE, np.log(PRICE), "restates"),
        (PRICE, (PRICE * 1.2).round(2), "restates"),
        (PRICE, pd.qcut(PRICE, 4, labels=list("abcd")), "restates"),
        (PRICE * CHURNED, np.where(CHURNED, NOISE, np.nan), "filled in"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_leaks_are_left_out_unless_kept(y, leak, reason):
    columns = {"signal": SIGNAL, "leak": leak}
    left_out = described(columns, y).left_out
    assert list(left_out) == ["leak"] and reason in left_out["leak"]
    assert described(columns, y, keep=("LEAK",)).needed == ("signal", "leak")


def test_a_leak_of_a_rare_class_is_found():
    signal = random.normal(size=30_000)
    fraud = signal > 3.1
    assert list(described({"signal": signal, "refunded": fraud}, fraud).left_out) == ["refunded"]


def test_the_date_of_a_leak_and_the_parts_of_a_sum_are_leaks():
    columns = {"signal": SIGNAL, "status": CHURNED, "status_date": DAYS, "joined": DAYS}
    assert list(described(columns, CHURNED).left_out) == ["status", "status_date"]
    columns = {"signal": SIGNAL, "net": PRICE, "tax": NOISE}
    assert list(described(columns, PRICE + NOISE).left_out) == ["net", "tax"]


WALK = 100 + NOISE.cumsum() / 10 + np.arange(ROWS) / 5


@pytest.mark.parametrize(
    ("columns", "y"),
    [
        ({"x": SIGNAL}, 2 * SIGNAL),
        ({"x": SIGNAL, "other": NOISE}, 2 * SIGNAL),
        ({"x": SIGNAL, "other": NOISE}, SIGNAL > 0),
        ({"x": SIGNAL, "other": NOISE}, SIGNAL + NOISE),
        ({"x": np.arange(ROWS), "other": NOISE}, 2 * np.arange(ROWS)),
        ({"x": np.arange(10)}, np.arange(10) % 2),
        ({"x": SIGNAL, "strong": CHURNED ^ (NOISE > 1.7)}, CHURNED),
        ({"x": SIGNAL, "gaps": np.where(CHURNED + NOISE > 0.5, NOISE, np.nan)}, CHURNED),
        ({"yesterday": WALK[:-1], "volume": (WALK + 20 * SIGNAL)[1:]}, WALK[1:]),
    ],
)
def test_honest_predictors_stay(columns, y):
    assert described(columns, y).left_out == {}


@pytest.mark.parametrize("rows", [100, 150])
@pytest.mark.parametrize("name", ["Id", "n"])
def test_iris_loses_its_row_number_and_keeps_its_petals(rows, name):
    X, y = load_iris(return_X_y=True, as_frame=True)
    assert list(described(X.assign(**{name: range(150)})[:rows], y[:rows]).left_out) == [name]


def test_choices():
    columns = {"a": SIGNAL, "b": (NOISE > 0) * 1, "g": np.arange(ROWS) // 4, "t": DAYS}
    columns |= {"w": PRICE, "d": NOISE}
    choices = {"roles": (("B", "category"),), "group": "G", "order_by": "t", "weight": "w"}
    schema = described(columns, CHURNED, drop=("d",), missing=("a=-9",), **choices)
    assert (schema.needed, list(schema.left_out)) == (("a", "b", "t"), ["g", "w", "d"])
    assert (schema.tidy["categories"], schema.tidy["missing"]) == (("b",), (("a", "-9"),))
    index = Tidy(**schema.tidy).transform(columns).index
    assert index.get_level_values("order").is_monotonic_increasing
    np.testing.assert_allclose(index.get_level_values("weight"), PRICE)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"drop": ("x", "word")}, "No column is left"),
        ({"drop": ("y",)}, "is the target"),
        ({"drop": ("x",), "keep": ("x",)}, "Choose one"),
        ({"weight": "x"}, "not negative"),
        ({"order_by": "word"}, "a number or a date"),
        ({"group": "same"}, "only one value"),
        ({"roles": (("x", "numbr"),)}, "Did you mean 'number'"),
        ({"roles": (("word", "number"),)}, "no numbers"),
        ({"roles": (("word", "datetime"),)}, "as a date"),
        ({"missing": ("wrod=0",)}, "Did you mean 'word'"),
    ],
)
def test_bad_choices(choices, message):
    with pytest.raises(InputError, match=message):
        described({"x": NOISE, "word": random.choice(WORDS, ROWS), "same": 1}, CHURNED, **choices)


def test_a_cell_past_the_limit_is_refused_unless_dropped():
    columns = {"x": [1, 2], "essay": ["a" * (LONGEST_CELL + 1), "b"]}
    with pytest.raises(InputError, match="limit is 1,000,000"):
        described(columns, [0, 1])
    assert described(columns, [0, 1], drop=("essay",)).needed == ("x",)


CUSTOMERS = random.integers(0, 80, ROWS)


@pytest.mark.parametrize(
    ("columns", "y", "suspected"),
    [
        ({"customer_id": CUSTOMERS}, CHURNED[CUSTOMERS], ("group", "customer_id")),
        ({"customer_id": CUSTOMERS}, CHURNED, None),
        ({"zip": CUSTOMERS}, PRICE[CUSTOMERS] + NOISE, None),
        ({"day": DAYS}, PRICE, ("order", "day")),
        ({"born": random.permutation(DAYS)}, PRICE, None),
    ],
)
def test_suspected_split(columns, y, suspected):
    X, target = pd.DataFrame(columns), read_target(pd.DataFrame({"y": y}), ["y"])
    assert suspected_split(X, target, describe(X, target)) == suspected


def test_inspect(orders, tmp_path):
    orders.to_csv(path := tmp_path / "t.csv")
    (app := Typer()).command()(inspect)
    facts = json.loads(CliRunner().invoke(app, [str(path), "--json"]).stdout)
    assert facts["rows"] == len(orders)
    roles = ["id", "category", "number", "number", "datetime", "category", "category"]
    assert list(facts["columns"].values()) == roles
    shown = CliRunner().invoke(app, [str(path), "--target", "late"]).stdout
    assert "the target (binary)" in shown and "left out, an identifier" in shown
