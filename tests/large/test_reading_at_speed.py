"""A large file is read by another engine, which must never give other cells."""

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crowdlearn.errors import InputError
from crowdlearn.table import large_csv
from crowdlearn.table.reading import open_table

CELLS = ["", " ", "007", "1.50", "NA", "null", "True", "é", '""', '"a,b"', '"a\nb"', 'x"y', '"open']
LINES = st.lists(st.sampled_from(CELLS), min_size=2, max_size=4).map(",".join) | st.just("")


@settings(max_examples=150)
@given(st.lists(LINES, max_size=4), st.sampled_from(["\n", "\r\n"]), st.booleans())
def test_both_engines_agree(tmp_path_factory, last_lines, ending, has_mark):
    lines = ["\ufeff" * has_mark + "a,a,", *(f"{n},x,y" for n in range(230)), *last_lines]
    path = tmp_path_factory.mktemp("engines") / "table.csv"
    path.write_bytes(ending.join(lines).encode())

    def read(large_bytes):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(large_csv, "LARGE_BYTES", large_bytes)
            try:
                file = open_table(path)
            except InputError as error:
                return str(error)
        return file.frame.to_dict("split"), list(file.frame.dtypes), file.reader, file.notes

    assert read(0) == read(10**9)


@pytest.mark.parametrize("name", ["table.csv", "table.csv.gz"])
def test_a_plain_large_file_does_take_the_quick_engine(tmp_path, monkeypatch, name):
    monkeypatch.setattr(large_csv, "LARGE_BYTES", 0)
    table = pd.DataFrame({"a": ["007", "NA"], "b": ["x;y", ""]})
    table.to_csv(tmp_path / name, sep=";", index=False)
    pd.testing.assert_frame_equal(large_csv.read_at_speed(tmp_path / name, {"sep": ";"}), table)
