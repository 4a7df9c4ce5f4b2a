import shutil
import subprocess
import sys
import tomllib

import pandas as pd
import pytest

from crowdlearn import InputError

WIDTH = '"width", SimpleImputer()'


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_the_workflows_are_clean(pristine):
    done = subprocess.run(["actionlint"], cwd=pristine.folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")
    assert len(list(pristine.folder.glob(".github/workflows/*.yml"))) == 4


def test_crowdlearn_is_never_installed_by_its_bare_name(pristine):
    settings = tomllib.loads((pristine.folder / "pyproject.toml").read_text())
    (requirement,) = settings["project"]["dependencies"]
    assert requirement.startswith("crowdlearn @ ")


def test_the_readmes_example_passes(checkout):
    example = (checkout.folder / "README.md").read_text().split("```")[1].removeprefix("python")
    (file := checkout.folder.with_name("First try.py")).write_text(example)
    assert checkout.run("check", file).startswith("draft/first_try: accepted")


def test_init_refuses_bad_input_and_writes_nothing(blank, pristine, houses):
    for table, options, message in [
        (houses, ["--target", "prise"], "Did you mean 'price'"),
        (houses[:50], ["--target", "price"], "too few"),
        (houses, ["--target", "price", "--horizon", 2], "--order-by"),
        (houses, ["--target", "price", "--accepter", "old"], "Did you mean 'ols'"),
        (houses, ["--target", "town", "--accepter", "ols"], "more than two classes"),
        (houses.assign(side=[0, 1] * 300), ["--target", "price", "--group", "side"], "--group"),
    ]:
        with pytest.raises(InputError, match=message):
            blank.init(table, *options)
        assert not blank.folder.exists()
    with pytest.raises(InputError, match="is taken"):
        blank.run("init", pristine.folder, "--data", "table.csv", "--target", "price")


def test_awkward_names_and_leaking_columns(blank, houses):
    name = "wi\"d'th\n{{ 7 }}\\"
    table = houses.rename(columns={"width": name}).assign(tax=houses["price"] / 10)
    blank.init(table, "--target", "price")
    assert "accepted" in blank.run("check", blank.write("a/b", f"{name!r}, SimpleImputer()"))
    assert "is a leak" in blank.run("check", blank.write("a/c", '"tax"'), status=1)


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ("other = Feature('age')", "defines 2 features"),
        ("del feature", "defines 0 features"),
        ("def broken(:", "SyntaxError"),
        ("import houses_features", "imports the project's own"),
        ("salt = hash('a')", "not deterministic"),
    ],
)
def test_a_file_holds_exactly_one_self_contained_feature(checkout, ending, reason):
    file = checkout.write("stream_1/width", WIDTH)
    file.write_text(file.read_text() + ending)
    assert reason in checkout.run("check", file, status=1)


def test_a_branch_may_touch_nothing_else(checkout):
    checkout.propose("one", "stream_1/width", WIDTH)
    checkout.git("switch", "one")
    (checkout.folder / "notes.ipynb").write_text("{}")
    checkout.run("check")
    (checkout.folder / "crowdlearn.toml").write_text("format = 1")
    checkout.git("commit", "--all", "-m", "Loosen the gate")
    assert "touches 'crowdlearn.toml'" in checkout.run("check", status=1)
    with pytest.raises(InputError, match="git switch main"):
        checkout.run("accept")
    checkout.git("switch", "main")
    checkout.run("accept", "one", status=1)
    assert checkout.git("diff", "--name-only", "HEAD^") == "ledger.jsonl\n"


def test_a_project_names_its_own_accepter(blank, houses, monkeypatch):
    monkeypatch.setattr("sys.path", sys.path.copy())
    blank.init(houses, "--target", "price", "--accepter", "lenient:Everything")
    (blank.folder / "lenient.py").write_text(
        "from crowdlearn.features.accepters import Accepter, Evidence\n"
        "class Everything(Accepter):\n"
        "    def test(self, feature):\n"
        "        return Evidence(p_value=0.0, gain=0.125)\n"
    )
    assert "12.5%" in blank.run("check", blank.write("stream_1/age", '"age", SimpleImputer()'))


def test_a_class_that_first_comes_among_the_withheld_rows(blank, weeks):
    table = weeks.assign(cases=["low", "mid"] * 248 + ["high"] * 4)
    blank.init(table, "--target", "cases", "--order-by", "week", "--keep", "city")
    blank.run("accept", blank.write("a/city", '"city", OneHotEncoder(handle_unknown="ignore")'))
    assert blank.project.metrics()["score"] > 0.9


def test_what_a_feature_prints_stays_off_standard_output(checkout, capsys):
    file = checkout.write("a/width", '"width", [lambda w: print("here") or w, SimpleImputer()]')
    assert checkout.run("accept", file).startswith("a/width: accepted")
    checkout.project.build()
    printed = capsys.readouterr()
    assert not printed.out and "here" in printed.err


def test_other_data_or_a_newer_format_is_refused(checkout):
    with (checkout.folder / "data/table.csv").open("a") as table:
        table.write("1,1,1,a,01/01/2001,1\n")
    with pytest.raises(InputError, match="not the project's table"):
        checkout.run("check")
    (checkout.folder / "crowdlearn.toml").write_text("format = 2")
    with pytest.raises(InputError, match="has format 2"):
        checkout.run("build")


def test_build_keeps_the_rows_of_another_table_and_overwrites_nothing(checkout, tmp_path):
    with pytest.raises(InputError, match="No feature is accepted"):
        checkout.run("build")
    checkout.run("accept", checkout.write("stream_1/width", WIDTH))
    new, out = tmp_path / "new.csv", tmp_path / "matrix.csv"
    new.write_text("width,town\n7,a\n3,b\n")
    checkout.run("build", new, "--out", out)
    assert pd.read_csv(out).to_dict("list") == {"stream_1/width": [7, 3]}
    for target, options in [(out, []), (new, ["--force"])]:
        with pytest.raises(InputError, match="Name another"):
            checkout.run("build", new, "--out", target, *options)


def test_cells_quoted_by_an_error_stay_out_of_git(checkout):
    file = checkout.write("stream_1/town", '"town", lambda town: town.add("-private").map(float)')
    assert "-private" in checkout.run("accept", file, status=1)
    history = checkout.git("log", "--patch")
    assert "raises ValueError" in history and "-private" not in history
