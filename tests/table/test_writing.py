import pandas as pd
import pytest

from crowdlearn.errors import InputError
from crowdlearn.table.writing import write_table

TABLE = pd.DataFrame({"=name": ["=1+1", "@x", "-5", "-a", "a\r=b"], "n": [-1.5, 2, 3, 4, 5]})


@pytest.mark.parametrize("name", ["out.csv", "out.csv.gz"])
def test_csv_holds_no_formula(tmp_path, name):
    write_table(TABLE, tmp_path / name)
    assert pd.read_csv(tmp_path / name).to_dict("list") == {
        "'=name": ["'=1+1", "'@x", "-5", "'-a", "a\r=b"],
        "n": [-1.5, 2, 3, 4, 5],
    }


@pytest.mark.parametrize("name", ["out.parquet", "out.pq"])
def test_parquet_is_verbatim(tmp_path, name):
    write_table(TABLE, tmp_path / name)
    assert pd.read_parquet(tmp_path / name).equals(TABLE)


def test_standard_output(capsys):
    write_table(pd.DataFrame([["+x", True]], columns=["a", "a"]), None)
    assert capsys.readouterr().out == "a,a\n'+x,True\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (path := tmp_path / "out.parquet").write_text("old")
    with pytest.raises(InputError, match="Cannot write"):
        write_table(pd.DataFrame([[1, 2]], columns=["a", "a"]), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("name", ["absent/out.csv", ".", "out.xlsx", "out.ndjson", "out.arff"])
def test_bad_paths(tmp_path, name):
    with pytest.raises(InputError, match="--out"):
        write_table(TABLE, tmp_path / name)
