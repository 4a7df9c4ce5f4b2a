import json
from textwrap import indent

import pytest

from crowdlearn.crowd.corpus import Outcome, gather
from crowdlearn.crowd.datafiles import DataFiles
from crowdlearn.crowd.screen import Unusable, screen

FIT = """import pandas as pd
from sklearn.svm import SVC
table = pd.read_csv('../input/train.csv')
X = table[['age']]
y = table['churn']
SVC().fit(X, y)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def reasons(folder):
    found = gather([folder], [folder])
    return {one.path.name: one.reason if isinstance(one, Outcome) else "" for one in found}


def test_shell_lines_listings_and_broken_cells_are_taken_out(tmp_path):
    cells = [
        "%matplotlib inline\nif True:\n    !ls ../input",
        "%%bash\nls ../input",
        "import os\nprint(check_output(['ls']).decode(), os.listdir('.'))\nos.system('ls')",
        "get_ipython().system('ls')",
        "this is not Python",
        f"%%time\n{FIT}",
    ]
    source = screen(write(tmp_path, {"a.ipynb": notebook(*cells)}) / "a.ipynb").source
    assert "SVC().fit(X, y)" in source
    assert not [word for word in ["ls'", "ls ", "listdir", "system", "%"] if word in source]


@pytest.mark.parametrize(
    "line",
    [
        "files = !ls",
        "table.head?",
        "?SVC",
        "pip install xgboost",
        "!pip install \\\n  xgboost lightgbm",
        "%pwd\nodd = (3\n  % 2\n  != 0)",
    ],
)
def test_a_line_for_ipython_does_not_cost_its_cell(tmp_path, line):
    path = write(tmp_path, {"a.ipynb": notebook(f"{line}\n{FIT}")}) / "a.ipynb"
    assert "SVC().fit(X, y)" in screen(path).source


def test_old_notebooks_and_indented_cells_are_read(tmp_path):
    cell = {"cell_type": "code", "input": indent(FIT, "  ").splitlines(keepends=True)}
    path = write(tmp_path, {"a.ipynb": json.dumps({"worksheets": [{"cells": [cell]}]})}) / "a.ipynb"
    assert "SVC().fit(X, y)" in screen(path).source


def test_a_programs_own_loader_is_no_downloader(tmp_path):
    text = f"def load_dataset():\n    return 1\nload_dataset()\n{FIT}"
    assert "load_dataset()" in screen(write(tmp_path, {"a.py": text}) / "a.py").source


def test_hidden_files_and_looping_links_are_passed_over(tmp_path):
    write(tmp_path, {"train.csv": "age,churn", "a.py": FIT, "._a.py": "\0", ".old/b.py": FIT})
    (tmp_path / "loop.py").symlink_to(tmp_path / "loop.py")
    assert reasons(tmp_path) == {"a.py": ""}


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.py", f"import urllib.request\n{FIT}", "reaches for the network"),
        ("a.py", f"{FIT}pd.read_csv('http://127.0.0.1/x.csv')", "reaches for the network"),
        ("a.py", f"{FIT}datasets.fetch_openml('x')", "reaches for the network"),
        ("a.py", "import pandas", "fits no learner"),
        ("a.py", "def broken(:", "is not valid Python"),
        ("a.py", FIT * 2000, "is too long"),
        ("a.ipynb", "{", "cannot be read"),
        ("a.ipynb", '{"cells": 3}', "cannot be read"),
    ],
    ids=range(8),
)
def test_the_screen_says_why_it_skips_a_program(tmp_path, name, text, reason):
    with pytest.raises(Unusable) as caught:
        screen(write(tmp_path, {name: text}) / name)
    assert caught.value.reason == reason


def test_an_address_in_a_comment_or_docstring_is_harmless(tmp_path):
    text = f'"""http://127.0.0.1/notes"""\n# http://127.0.0.1\n{FIT}'
    assert "http" not in screen(write(tmp_path, {"a.py": text}) / "a.py").source


def test_copies_go_everywhere_and_revisions_within_one_author(tmp_path):
    files = {
        "train.csv": "age,churn",
        "ann/a.py": FIT,
        "ann/b.py": FIT.replace("SVC()", "SVC(C=2)"),
        "bob/c.ipynb": notebook("!ls", FIT.replace("'", '"') + "# mine"),
        "bob/d.py": FIT.replace("SVC()", "SVC(C=3)"),
        "bob/e.py": FIT.replace("train.csv", "absent.csv"),
    }
    assert reasons(write(tmp_path, files)) == {
        "a.py": "",
        "b.py": "is a pseudo-duplicate",
        "c.ipynb": "is a duplicate",
        "d.py": "",
        "e.py": "has no table at hand",
    }
    write(tmp_path, {"provenance.csv": "file,author\nann/a.py,ann\nbob/d.py,ann\nann/b.py,cy"})
    assert [reasons(tmp_path)[name] for name in ["b.py", "d.py"]] == ["", "is a pseudo-duplicate"]


def test_of_tables_with_one_name_the_columns_decide(tmp_path):
    tables = {
        "a/train.csv": "x,y",
        "a/test.csv": "x",
        "b/train.csv": "age,churn",
        "b/test.csv": "z",
    }
    strings = frozenset({"../input/Train.csv.zip", "C:\\data\\test.csv", "age", "churn"})
    files = DataFiles([write(tmp_path, tables)]).match(tmp_path / "a/program.py", strings)
    assert files == {"train.csv": tmp_path / "b/train.csv", "test.csv": tmp_path / "b/test.csv"}


def test_a_link_out_of_the_folder_is_no_table(tmp_path):
    write(tmp_path, {"private.txt": "secret", "crowd/a.py": FIT})
    (tmp_path / "crowd/train.csv").symlink_to(tmp_path / "private.txt")
    assert reasons(tmp_path / "crowd") == {"a.py": "has no table at hand"}
