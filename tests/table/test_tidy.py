import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

from crowdlearn.table.tidy import Tidy

FILE = """n,code,flag,word,day,price
3,03,TRUE,Oslo,31/01/2024,"1.234,5 €"
NA,7,False,None,,"2,5 €"
+2.50,,true, oslo ,01/02/2024,N/A
1e999,-4.0,,NULL,29/02/2024,-200
"""
TIDY = Tidy(
    numbers=("n", "price"),
    categories=("code", "flag", "word"),
    lengths=("word",),
    dates=(("day", "%d/%m/%Y"),),
    units=("price",),
    decimal_commas=("price",),
    missing=(("price", "-200"),),
)
TYPED = pd.read_csv(io.StringIO(FILE), dtype=str, na_filter=False)
PARSED = pd.read_csv(io.StringIO(FILE))


def test_values():
    tidy = TIDY.transform(TYPED)
    np.testing.assert_equal(tidy["n"].tolist(), [3, np.nan, 2.5, np.nan])
    np.testing.assert_equal(tidy["price"].tolist(), [1234.5, 2.5, np.nan, np.nan])
    np.testing.assert_equal(tidy["day (day)"].tolist(), [31, np.nan, 1, 29])
    assert tidy["code"].tolist() == ["3", "7", "", "-4"]
    assert tidy["flag"].tolist() == ["true", "false", "true", ""]
    assert tidy["word"].tolist() == ["Oslo", "", "oslo", ""]
    assert set(map(str, tidy.dtypes)) == {"float64", "str"}


@pytest.mark.parametrize(
    "rows",
    [
        PARSED,
        PARSED.convert_dtypes(),
        PARSED.astype("category"),
        PARSED.set_axis([5, 5, 1, 0]).iloc[:, ::-1].assign(extra=1),
        PARSED.assign(day=pd.to_datetime(PARSED["day"], dayfirst=True)),
        PARSED.assign(day=["2024-01-31", None, "2024-02-01T00:00:00Z", "2024-02-29"]),
        PARSED.assign(price=[1234.5, 2.5, None, -200]),
        pl.from_pandas(PARSED),
        json.loads(PARSED.to_json(orient="records")),
    ],
)
def test_every_container_gives_the_same_values(rows):
    assert_frame_equal(TIDY.transform(rows), TIDY.transform(TYPED))


@pytest.mark.parametrize("rows", [[0], [1], [2], [3], []])
def test_a_row_alone_is_as_in_a_batch(rows):
    expected = TIDY.transform(TYPED).iloc[rows].reset_index(drop=True)
    for table in [TYPED, PARSED]:
        assert_frame_equal(TIDY.transform(table.iloc[rows]), expected)


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("$1,200.50", 1200.5),
        ("-$5", -5),
        ("($1,200)", -1200),
        ("12 %", 12),
        ("Rs. 1,00,000", 100_000),
        ("1'234", 1234),
        ("1 234 m2", 1234),
        ("\u22123.5°C", -3.5),
        ("45-", -45),
    ],
)
def test_units(cell, number):
    assert Tidy(numbers=("x",), units=("x",)).transform([{"x": cell}])["x"][0] == number


def test_huge_numbers_fit_in_float32():
    tidy = Tidy(numbers=("0",)).transform(np.array([[1e308], [-1e308]]))
    assert np.isfinite(tidy.to_numpy(np.float32) ** 2).all()


def test_derived_names_give_way():
    tidy = Tidy(numbers=("d (day)",), dates=(("d", "ISO8601"),))
    row = tidy.transform([{"d": "2024-01-31", "d (day)": 5}]).iloc[0]
    assert row["d (day)"] == 5 and row.index.is_unique


def test_steering_columns_go_to_the_index_and_may_be_absent():
    index = (("group", "g"), ("order", "t"), ("weight", "w"))
    tidy = Tidy(numbers=("x",), index=index, order_spelling="%d/%m/%Y")
    out = tidy.transform([{"x": 1, "g": 7.0, "t": "03/01/1970", "w": "0.5"}])
    assert (list(out), out.index.tolist()) == (["x"], [("7", 2.0, 0.5)])
    assert tidy.transform([{"x": 1}])["x"].tolist() == [1]
