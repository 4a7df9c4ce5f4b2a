import json
import socket
from types import SimpleNamespace

import pytest

from crowdlearn.crowd.knowledge import load_knowledge
from crowdlearn.crowd.learning import learn
from crowdlearn.crowd.tracing import Running
from crowdlearn.errors import InputError
from crowdlearn.program.catalogue import BY_PATH

RARE = "sklearn.linear_model.TweedieRegressor"
START = "import pandas as pd\ntable = pd.read_csv('../input/customers.csv')\n"
FIT = """
from sklearn.linear_model import TweedieRegressor
TweedieRegressor(alpha=0.25).fit(table[["age"]], table["bill"])
"""


def outcomes(out):
    rows = json.loads((out / "traces/outcomes.json").read_text())["programs"]
    return {row["path"].rpartition("/")[2]: (row["used"], row["reason"]) for row in rows}


@pytest.fixture(scope="module")
def table(tmp_path_factory, customers):
    path = tmp_path_factory.mktemp("data") / "customers.csv"
    customers("bill", rows=200).drop(columns="note").to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def team(tmp_path_factory, table, crowdlearn):
    """A real `learn` on a good program, and on two that get past the screen."""
    root = tmp_path_factory.mktemp("team")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = server.getsockname()
        programs = {
            "good": START + FIT,
            "writes": f"{START}open({str(root / 'escaped')!r}, 'w')\nraise SystemExit{FIT}",
            "connects": f"{START}__import__('socket').create_connection({address}){FIT}",
        }
        for name, text in programs.items():
            (root / "code" / name).mkdir(parents=True)
            (root / "code" / name / f"{name}.py").write_text(text)
        done = crowdlearn("learn", root / "code", "--data", table.parent, "--out", root / "out")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    return SimpleNamespace(code=root / "code", out=root / "out", root=root, done=done)


def test_programs_that_try_to_get_out_are_harmless_and_reported(team):
    assert outcomes(team.out) == {
        "good.py": (True, ""),
        "writes.py": (False, "tries to write outside its folder"),
        "connects.py": (False, "reaches for the network"),
    }
    assert not (team.root / "escaped").exists()
    assert "Used 1 of 3 programs" in team.done.stdout
    assert "reaches for the network" in team.done.stdout
    assert "[3/3]" in team.done.stderr


def test_an_endless_program_is_reported(tmp_path, table, crowdlearn):
    (tmp_path / "endless.py").write_text(f"while True: pass\n{START}{FIT}")
    options = ["--data", table.parent, "--out", tmp_path / "out", "--time", 1]
    done = crowdlearn("learn", tmp_path, *options, status=2)
    assert "ran out of time" in done.stdout
    assert "No program" in done.stderr


def test_a_teams_own_estimator_turns_up_among_the_trials(team, table, crowdlearn, tmp_path):
    assert RARE not in BY_PATH
    assert RARE not in load_knowledge().components
    options = ["--libraries", "sklearn", "--trials", 3, "--jobs", 1, "--out", tmp_path / "model"]
    crowdlearn("fit", table, "--target", "bill", "--crowd", team.out, *options)
    trials = json.loads((tmp_path / "model/run.json").read_text())["trials"]
    trial = next(trial for trial in trials if "TweedieRegressor" in str(trial["program"]))
    assert trial["status"] == "ok"
    assert "0.25" in str(trial["program"])


def test_a_second_run_traces_nothing_again(team, table):
    def written():
        return {path: path.stat().st_mtime_ns for path in team.out.glob("traces/[0-9a-f]*.json")}

    before = written()
    assert len(learn([team.code], team.out, [table.parent], Running()).examples) == 1
    assert len(before) == 3
    assert written() == before


def test_crowd_shows_what_is_known(team, crowdlearn):
    known = json.loads(crowdlearn("crowd", team.out, "--json").stdout)
    assert (known["programs"], known["components"]) == (1, {RARE: 1})
    assert [name.split()[0] for name in known["tables"]] == ["customers.csv"]
    assert "StandardScaler > " in crowdlearn("crowd").stdout


def test_bad_folders_are_refused_before_anything_is_written(team, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="holds other files"):
        learn([team.code], tmp_path, [], Running())
    with pytest.raises(InputError, match="is not a folder"):
        learn([tmp_path / "absent"], tmp_path / "out", [], Running())
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
