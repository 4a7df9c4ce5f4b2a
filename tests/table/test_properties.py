"""Generated tables give a result or a clear message, never a traceback."""

import json
from contextlib import suppress

import numpy as np
import pandas as pd
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from crowdlearn.errors import InputError
from crowdlearn.table.drift import conform, profile
from crowdlearn.table.reading import open_table
from crowdlearn.table.schema import describe
from crowdlearn.table.structure import suspected_split
from crowdlearn.table.target import read_target
from crowdlearn.table.tidy import Tidy

HOSTILE = ["a,b", "x[0]", "'\"", "two\nlines", "名前", "0", "", " ", "self", "{}", "\\", "d (day)"]
NAMES = st.sampled_from([*HOSTILE, "d", "id", "date"]) | st.text(max_size=5)
CELLS = [
    st.floats().map(str),
    st.integers(-3, 3).map(str),
    st.integers().map("${:,}".format),
    st.floats(0, 99).map(lambda x: f"{x:.1f} km".replace(".", ",")),
    st.dates().map(str),
    st.datetimes().map(lambda time: time.strftime("%d/%m/%Y %H:%M")),
    st.sampled_from(["", "NA", "None", "TRUE", "false", "inf", "1e308", "=1", "٣", "now"]),
    st.text(max_size=12),
]


@st.composite
def tables(draw):
    rows = draw(st.sampled_from([1, 2, 10, 45, 120]))
    random = np.random.default_rng(rows)
    columns = []
    for _ in range(draw(st.integers(2, 5))):
        cells = draw(st.lists(draw(st.sampled_from(CELLS)), min_size=2, max_size=25, unique=True))
        columns.append(
            random.choice(np.array(cells + draw(st.lists(CELLS[6], max_size=1)), object), rows)
        )
    return pd.DataFrame(np.column_stack(columns), columns=[draw(NAMES) for _ in columns])


# Shrinking a failure through pandas takes minutes, so it is left out.
@settings(max_examples=40, phases=[Phase.generate])
@given(table=tables(), separator=st.sampled_from(",;\t"))
def test_generated_tables(tmp_path_factory, table, separator):
    path = tmp_path_factory.getbasetemp() / "generated.csv"
    table.to_csv(path, index=False, sep=separator)
    try:
        frame = open_table(path).frame
        target = read_target(frame, [frame.columns[-1]])
        X = frame[target.rows].drop(columns=list(target.names))
        schema = describe(X, target)
    except InputError:
        return
    tidy = Tidy(**schema.tidy)
    out = tidy.transform(X)
    assert len(out) == len(target.values) and out.columns.is_unique
    assert not np.isinf(out.select_dtypes(float).to_numpy(np.float32)).any()
    assert_frame_equal(tidy.transform(X[:1]), out[:1])
    suspected_split(X, target, schema)
    facts = json.loads(json.dumps(profile(X, schema), allow_nan=False))
    assert_frame_equal(tidy.transform(conform(X, facts)[0]), out)


@settings(max_examples=60, phases=[Phase.generate])
@given(text=st.text(',;\t"\n\r 1a.#\ufeff', max_size=40), kind=st.sampled_from(["csv", "json"]))
def test_generated_text(tmp_path_factory, text, kind):
    path = tmp_path_factory.getbasetemp() / f"generated.{kind}"
    path.write_bytes(text.encode())
    with suppress(InputError):
        frame = open_table(path).frame
        assert list(describe(frame).roles) == list(frame)
