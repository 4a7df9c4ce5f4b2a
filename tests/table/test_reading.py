import numpy as np
import pandas as pd
import polars as pl
import pytest
from pandas.testing import assert_frame_equal

from crowdlearn.errors import InputError
from crowdlearn.table.limits import MOST_COLUMNS
from crowdlearn.table.reading import ReadOptions, as_frame, open_table, resolve


def csv(table, **options):
    return table.to_csv(index=False, **options)


def lines(table):
    return csv(table).splitlines(keepends=True)


TEXT_STYLES = {
    "semicolons": lambda t: csv(t, sep=";"),
    "tabs": lambda t: csv(t, sep="\t"),
    "pipes": lambda t: csv(t, sep="|"),
    "CRLF": lambda t: csv(t, lineterminator="\r\n"),
    "byte-order mark": lambda t: "\ufeff" + csv(t, quoting=1),
    "separator line": lambda t: "sep=;\n" + csv(t, sep=";"),
    "title": lambda t: "Orders, all cities\n\n" + csv(t),
    "padded title": lambda t: "Orders,,,,,\nTarget:,late,,,,\n,,,,,\n" + csv(t),
    "long comment": lambda t: "# a remark\n" * 100 + csv(t),
    "empty rows": lambda t: "".join([*lines(t)[:5], ",,,,,\n\n", *lines(t)[5:], ",,,,,\n"]),
    "empty columns": lambda t: "".join(f",{line.strip()},,\n" for line in lines(t)),
    "trailing separators": lambda t: lines(t)[0] + "".join(lines(t)[1:]).replace("\n", ",\n"),
    "padded quotes": lambda t: csv(t, quoting=1).replace('","', '", "'),
    "repeated header": lambda t: csv(t[:30]) + csv(t[30:]),
    "units": lambda t: "".join([lines(t)[0], ",USD,%,,,\n", *lines(t)[1:]]),
    "totals": lambda t: csv(t) + "Total,99999,,,,\n",
    "other case": lambda t: csv(t.rename(columns={"late": " LATE"})),
}


@pytest.fixture
def read(tmp_path):
    """Open some text as a file, and check that the printed reader gives the same table."""

    def read(text, expected=(), name="table.csv", **options):
        path = tmp_path / name
        if text is not None:
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        file = open_table(path, ReadOptions(**options), expected)
        exec(file.reader, scope := {"pd": pd})
        assert_frame_equal(scope["read_table"](path), file.frame)
        return file.frame

    return read


@pytest.mark.parametrize("style", TEXT_STYLES)
def test_text_styles_give_the_clean_table(orders, read, style):
    assert_frame_equal(read(TEXT_STYLES[style](orders), ["late"]), orders)
    assert read(TEXT_STYLES[style](orders)).to_numpy().tolist() == orders.to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("t.csv.gz", lambda t, path: t.to_csv(path, index=False)),
        ("t.tsv.zip", lambda t, path: t.to_csv(path, index=False, sep="\t")),
        ("t.parquet", lambda t, path: t.set_index("city").to_parquet(path)),
        ("t.xlsx", lambda t, path: t.to_excel(path, index=False, startrow=2, startcol=1)),
        ("t.jsonl", lambda t, path: t.to_json(path, orient="records", lines=True)),
        ("t.json", lambda t, path: t.to_json(path, orient="records", indent=2)),
        ("t.json", lambda t, path: t.to_json(path)),
    ],
)
def test_formats_give_the_clean_table(orders, read, tmp_path, name, save):
    save(orders, tmp_path / name)
    assert_frame_equal(read(None, name=name), orders, check_dtype=False)


def test_a_clean_file_gets_one_plain_call(orders, tmp_path):
    orders.to_csv(path := tmp_path / "t.csv", index=False)
    call = "pd.read_csv(path, dtype=str, na_filter=False)"
    assert open_table(path).reader == f"def read_table(path):\n    return {call}\n"


@pytest.mark.parametrize("rows", ["1.5,'a b'\n0,c\n", "{0 1.5, 1 'a b'}\n{}\n"])
def test_dense_and_sparse_arff(read, rows):
    head = "% note\n@relation r\n@attribute x numeric\n@attribute y {c,'a b'}\n@data\n"
    assert read(head + rows, name="t.arff").to_dict("list") == {"x": [1.5, 0], "y": ["a b", "c"]}


def test_no_header(orders, read):
    frame = read(csv(orders, header=False))
    assert list(frame) == [f"column_{i}" for i in range(1, 7)]
    assert frame.to_numpy().tolist() == orders.to_numpy().tolist()
    assert read("a,1,,3\n", ["column_3", "column_4"]).iloc[0].tolist() == ["a", "1", "", "3"]


@pytest.mark.parametrize(
    ("text", "columns", "last"),
    [
        ("1.5\t2\t3\n2.5\t\t4\t5\n" + "0.5\t6\t7\n" * 5, 3, "7"),
        ("1,5;2,5\n3,5;4,5\n", 2, "4,5"),
        ("a\tb\n" + '"open\t1\n' + "shut\t2\n", 2, "2"),
        ("a,b,c\n1,2,3\n4,5\n", 3, ""),
        ("review\ngood; cheap\nbad one\nfine\n", 1, "fine"),
        ('a,b\n1,"' + "x" * 200_000 + '"\n2,"two\nlines"\n', 2, "two\nlines"),
    ],
    ids=["doubled tabs", "decimal commas", "stray quote", "short row", "one column", "long cell"],
)
def test_hard_layouts(read, text, columns, last):
    frame = read(text)
    assert (frame.shape[1], frame.iloc[-1, -1]) == (columns, last)


@pytest.mark.parametrize("header", ["0,1,2", "2021,2022,2023", ",a,b"])
def test_odd_names_are_a_header(read, header):
    assert len(read(f"{header}\n5,3,8\n7,1,2\n")) == 2


def test_encodings_are_never_guessed(orders, read):
    for encoding in ["cp1252", "utf-16"]:
        with pytest.raises(InputError, match="--encoding"):
            read(csv(orders).encode(encoding))
        assert_frame_equal(read(None, encoding=encoding), orders)


def test_sheets(orders, read, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"about": ["orders"]}).to_excel(book, sheet_name="Notes", index=False)
        orders.to_excel(book, sheet_name="Data", index=False)
    assert_frame_equal(read(None, ["late"], "t.xlsx"), orders)
    assert_frame_equal(read(None, name="t.xlsx", sheet="data"), orders)
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        read(None, name="t.xlsx", sheet="Dta")


def test_declared_gaps(read):
    text = "a;b\n-200;-200,0\n1;2\n"
    assert read(text, missing=("-200",)).isna().sum().tolist() == [1, 1]
    assert read(text, missing=("B=-200",)).isna().sum().tolist() == [0, 1]


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [
        (None, "absent.csv", "does not exist"),
        ("\n\n", "t.csv", "is empty"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "t.csv", "Cannot read"),
        ("a,b\n1,2,3\n4,5,6\n", "t.csv", "Cannot read"),
        *[("a,b\n", f"t.{kind}", "Cannot read") for kind in ["csv.gz", "zip", "parquet", "xlsx"]],
        *[("a,b\n", f"t.{kind}", "Cannot read") for kind in ["json", "arff", "csv.xz"]],
        ("a," * MOST_COLUMNS + "a\n", "t.csv", "limit is 20,000"),
    ],
    ids=lambda value: str(value)[:16],
)
def test_bad_files_get_a_message(read, text, name, message):
    with pytest.raises(InputError, match=message):
        read(text, name=name)


def test_names_resolve():
    assert resolve("sale price", ["SalePrice", "Area"]) == "SalePrice"
    assert resolve("a", ["A", "a"]) == "a"
    with pytest.raises(InputError, match="Did you mean 'Area'"):
        resolve("aera", ["SalePrice", "Area"])
    with pytest.raises(InputError, match="exactly"):
        resolve("aB", ["AB", "ab"])


def test_python_tables_become_frames():
    mine = pd.DataFrame([[1, 2, 3, 4]], columns=["a", "a", "a.1", 7], index=[9])
    assert as_frame(mine).to_dict() == {"a": {0: 1}, "a.2": {0: 2}, "a.1": {0: 3}, "7": {0: 4}}
    assert (list(mine), list(mine.index)) == (["a", "a", "a.1", 7], [9])
    assert list(as_frame(np.eye(2))) == list(as_frame([[1, 2]])) == ["0", "1"]
    assert list(as_frame(pl.DataFrame({"x": [1]}))) == ["x"]
