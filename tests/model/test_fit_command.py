import json
import os
import pty
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest

from crowdlearn import load

FIT = ["fit", "train.csv", "--target", "churn"]


@pytest.fixture
def here(tmp_path, customers, monkeypatch):
    customers("churn").assign(same="x").to_csv(tmp_path / "train.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def start(*arguments, **options):
    command = [sys.executable, "-m", "crowdlearn", *FIT, *arguments]
    return psutil.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def wait_for(condition):
    deadline = time.time() + 120
    while not condition():
        assert time.time() < deadline
        time.sleep(0.02)


def finished_trials(folder):
    return len(list(folder.glob("model/.crowdlearn-journal/*.npz")))


def test_a_run_writes_the_folder_and_says_what_next(here, crowdlearn):
    done = crowdlearn(*FIT, "--trials", 4, "--metric", "roc_auc", "--libraries", "lightgbm")
    for words in [
        "binary",
        "a dummy gets 0.5",
        "Members",
        "customer_id",
        "crowdlearn predict model",
    ]:
        assert words in done.stdout
    assert "lightgbm on" in done.stderr
    names = {path.name for path in (here / "model").iterdir()}
    assert names >= {"pipeline.py", "model.pkl", "requirements.txt", "candidates", ".gitignore"}
    assert ".crowdlearn-journal" not in names
    run = json.loads((here / "model/run.json").read_text())
    assert run["format"] == 1
    assert 0.8 < run["interval"][0] < run["score"] < run["interval"][1]
    assert {run["columns"][name] for name in ("age", "note", "joined")} == {
        "number",
        "text",
        "datetime",
    }
    assert set(run["left_out"]) == {"customer_id", "same"}
    assert not any("catboost" in trial["name"] for trial in run["trials"])
    assert str(here) not in (here / "model/pipeline.py").read_text()


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["fit", "nowhere.csv", "--target", "churn"], "'nowhere.csv' does not exist"),
        (["fit", "train.csv", "--target", "chrun"], "Did you mean 'churn'"),
        (["fit", "train.csv", "--target", "same"], "one"),
        ([*FIT, "--out", "."], "not empty"),
        ([*FIT, "--out", "train.csv/model"], "cannot be written"),
        ([*FIT, "--metric", "auc"], "roc_auc"),
        ([*FIT, "--metric", "rmse", "--task", "binary"], "does not suit"),
        ([*FIT, "--time", "0"], "--time is 0"),
        ([*FIT, "--time", "5", "--trials", "5"], "Give one"),
        ([*FIT, "--role", "age"], "lacks a role"),
        ([*FIT, "--libraries", "lightgmb"], "Did you mean 'lightgbm'"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(here, crowdlearn, arguments, words):
    before = sorted(here.rglob("*"))
    done = crowdlearn(*arguments, status=2)
    assert words in done.stderr
    assert len(done.stderr.splitlines()) == 1
    assert sorted(here.rglob("*")) == before


def test_help_imports_nothing_heavy():
    code = "import sys, crowdlearn.cli; print({'numpy', 'pandas', 'sklearn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_terminal_gets_live_progress(here):
    ours, theirs = pty.openpty()
    process = start("--time", "6", stderr=theirs, env=os.environ | {"TERM": "xterm"})
    os.close(theirs)
    screen = b""
    with pytest.raises(OSError):  # That is how a terminal says that the other side has closed.
        while True:
            screen += os.read(ours, 4096)
    assert process.wait() == 0
    assert all(words in screen for words in (b"s left", b"best:", b"Running: "))


def test_trials_repeat_whatever_the_jobs_and_across_a_kill(here, crowdlearn):
    options = ["--trials", "20", "--seed", "1", "--drop", "note"]
    crowdlearn(*FIT, *options, "--jobs", 2, "--out", "whole")

    process = start(*options, "--jobs", "1", env=os.environ | {"TMPDIR": str(here)})
    wait_for(lambda: finished_trials(here) >= 3)
    workers = process.children(recursive=True)
    process.kill()
    process.wait()
    assert workers
    wait_for(lambda: all(not w.is_running() or w.status() == "zombie" for w in workers))
    assert not list(here.glob("crowdlearn-*"))
    assert "--resume" in crowdlearn("predict", "model", "train.csv", status=2).stderr
    assert "other options" in crowdlearn(*FIT, "--trials", 20, "--resume", status=2).stderr

    done = finished_trials(here)
    marks = {path: path.stat().st_mtime for path in here.glob("model/.crowdlearn-journal/*.npz")}
    process = start(*options, "--jobs", "1", "--resume")
    wait_for(lambda: finished_trials(here) > done)
    assert all(path.stat().st_mtime == mark for path, mark in marks.items())
    assert process.wait() == 0
    assert (here / "model/pipeline.py").read_text() == (here / "whole/pipeline.py").read_text()


def test_ctrl_c_finishes_with_the_best_so_far(here, customers):
    process = start("--trials", "500", start_new_session=True)
    wait_for(lambda: finished_trials(here) >= 2)
    os.killpg(process.pid, signal.SIGINT)  # A terminal signals the workers too.
    assert "interrupted" in process.communicate()[0]
    assert process.returncode == 0
    assert set(load("model").predict(customers())) == {"yes", "no"}


def test_a_disk_that_takes_no_more_harms_no_old_model(here, crowdlearn):
    crowdlearn(*FIT, "--trials", 1, "--drop", "note")
    old = contents(here / "model")

    def shrink():  # The table's copy for the workers fits, and a forest does not.
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    (here / "forest.grammar").write_text("START = RandomForestClassifier()\n")
    options = ["--trials", 1, "--grammar", "forest.grammar", "--drop", "note", "--force"]
    assert "--resume" in crowdlearn(*FIT, *options, status=2, preexec_fn=shrink).stderr
    assert old.items() <= contents(here / "model").items()
    crowdlearn(*FIT, *options, "--resume")
    assert "RandomForest" in load("model").source_
