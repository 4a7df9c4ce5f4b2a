import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from crowdlearn import AutoRegressor

HONEST = """
import pandas as pd
from sklearn.tree import DecisionTreeClassifier
from beside import COLUMNS
table = pd.read_csv("../input/customers.csv")
DecisionTreeClassifier(max_depth=3).fit(table[COLUMNS], table["churn"])
"""
ROAMING = """
import pandas as pd
from sklearn.naive_bayes import GaussianNB
table = pd.read_csv("customers.csv")
GaussianNB().fit(table[["age"]], table["churn"])
__import__("os").system("echo hello > {outside}")
__import__("soc" + "ket").create_connection(("127.0.0.1", {port}))
"""


def test_a_cluster_prints_the_local_program_even_if_a_worker_dies(
    cluster, crowdlearn, customers, tmp_path
):
    customers("churn").to_csv(table := tmp_path / "train.csv", index=False)

    def fit(name, *options):
        words = ["--target", "churn", "--trials", 8, "--seed", 3, "--out", tmp_path / name]
        crowdlearn("fit", table, *words, *options)
        trials = json.loads((tmp_path / name / "run.json").read_text())["trials"]
        scores = [(trial["status"], trial["score"]) for trial in trials]
        return (tmp_path / name / "pipeline.py").read_text(), scores

    local = fit("local")
    assert fit("cluster", "--scheduler", cluster.address) == local
    with ThreadPoolExecutor(1) as background:
        run = background.submit(fit, "bereft", "--scheduler", cluster.address)
        journal = tmp_path / "bereft" / ".crowdlearn-journal"
        cluster.wait_for(lambda: len(list(journal.glob("*.npz"))) >= 3)
        cluster.kill_worker(cluster.wait_for(lambda: cluster.busy_with("run_job"))[0])
        assert not run.done()
        assert run.result() == local


def test_a_killed_run_leaves_the_table_nowhere(cluster, customers, tmp_path):
    customers("churn").to_csv(table := tmp_path / "train.csv", index=False)
    (temporary := tmp_path / "tmp").mkdir()
    words = ["fit", table, "--target", "churn", "--scheduler", cluster.address]
    environment = os.environ | {"TMPDIR": str(temporary)}
    command = [sys.executable, "-m", "crowdlearn", *words]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        cluster.wait_for(lambda: cluster.busy_with("run_job"))
        assert list(temporary.rglob("problem"))
        process.kill()
    cluster.wait_for(lambda: not cluster.scratches() and not list(temporary.rglob("problem")))


def test_the_estimators_take_a_scheduler_and_a_deadline(cluster, customers):
    table = customers("bill")
    model = AutoRegressor(time=8, scheduler=cluster.address)
    model.fit(table.drop(columns="bill"), table["bill"])
    new = customers("bill", seed=1)
    assert model.score(new, new["bill"]) > 0.7


def test_learn_confines_programs_on_the_workers(cluster, crowdlearn, customers, tmp_path):
    (code := tmp_path / "code").mkdir()
    customers("churn").to_csv(code / "customers.csv", index=False)
    (code / "beside.py").write_text("COLUMNS = ['age']")
    (code / "honest.py").write_text(HONEST)
    with socket.create_server(("127.0.0.1", 0)) as server:
        roaming = ROAMING.format(outside=tmp_path / "outside", port=server.getsockname()[1])
        (code / "roaming.py").write_text(roaming)
        out = crowdlearn("learn", code, "--out", tmp_path / "out", "--scheduler", cluster.address)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert "reaches for the network" in out.stdout
    assert len(list((tmp_path / "out" / "traces").glob("[0-9a-f]*.json"))) >= 2
    assert not (tmp_path / "outside").exists()
    known = json.loads(crowdlearn("crowd", tmp_path / "out", "--json").stdout)
    assert list(known["components"]) == ["sklearn.tree.DecisionTreeClassifier"]
