import json
import os
import pty
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from crowdlearn import load

FIT = ["fit", "train.csv", "--target", "churn"]


@pytest.fixture
def here(tmp_path, customers, monkeypatch):
    customers("churn").assign(same="x").to_csv(tmp_path / "train.csv", index=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path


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


FULL_DISK = """
fit() { "$PYTHON" -m crowdlearn fit train.csv --target churn --drop note --out disk/model "$@"; }
fit --trials 1 && cp -r disk/model old || exit 1
cat /dev/zero > disk/filler
truncate --size=-40K disk/filler  # Room for the journal, and not for a model.
fit --trials 2 --force 2> refusal.txt
echo $? > status.txt
cp -r disk/model after && rm disk/filler
fit --trials 2 --force --resume && cp -r disk/model resumed
"""


@pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap makes the small disk")
def test_a_full_disk_harms_no_old_model_and_the_run_can_be_resumed(here):
    (here / "disk").mkdir()
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", "8000000", "--tmpfs", here / "disk"]
    environment = os.environ | {"PYTHON": sys.executable}
    subprocess.run([*small_disk, "sh", "-c", FULL_DISK], env=environment, check=True)
    assert (here / "status.txt").read_text() == "2\n"
    assert "No space left" in (here / "refusal.txt").read_text()
    for path in filter(Path.is_file, (here / "old").rglob("*")):
        assert (here / "after" / path.relative_to(here / "old")).read_bytes() == path.read_bytes()
    assert list(here.glob("after/.crowdlearn-journal/*.npz"))
    assert len(load("resumed").leaderboard_) == 2
