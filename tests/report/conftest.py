import json
import os
import shutil
import subprocess
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from crowdlearn import AutoClassifier, AutoRegressor
from crowdlearn.model import assembling

MARKUP = '"><img src=x onerror=alert(1)><!--/summary-->'
QUIET = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--remote-debugging-pipe",
]


@dataclass
class Fit:
    estimator: Any
    evidence: Any
    table: pd.DataFrame

    @property
    def files(self):
        return self.evidence.model.files

    @property
    def page(self):
        return self.files["report.html"]


def _binary(customers):
    """Markup in names and labels, gaps in the target, and cells that must stay private."""
    table = customers("churn", rows=500).rename(columns={"age": f"age{MARKUP}"})
    table["note"] = np.where(table["note"].str.contains("angry"), "angry", "happy")
    table["churn"] = table["churn"].replace({"yes": f"=1+1{MARKUP}"}).mask(table.index % 9 == 4)
    table["plan"] = table["plan"].replace({"basic": f"basic{MARKUP}"})
    table["spend"] = table["spend"].astype(object).mask(table.index == 7, "secret price")
    table.loc[:2, "plan"] = "secret plan"
    return AutoClassifier(metric="f1"), table, "churn"


def _text(customers):
    table = customers("churn", rows=200)[["note", "churn"]]
    table.loc[:11, "note"] = "one secret and angry note that was pasted a dozen times"
    return AutoClassifier(), table, "churn"


def _regression(customers):
    """Ordered, so that half the rows are not validated, and much noisier for one plan."""
    table = customers("bill", rows=600).drop(columns="note")
    noise = np.random.default_rng(1).lognormal(0, 1, len(table))
    table["bill"] *= np.where(table["plan"] == "pro", noise, 1)
    return AutoRegressor(metric="rmsle", order_by="joined"), table, "bill"


def _multiclass(customers):
    table = customers("tier").drop(columns="note")
    table["weight"] = np.arange(len(table)) % 4
    return AutoClassifier(metric="accuracy", weight="weight"), table, "tier"


def _multilabel(customers):
    table = customers("churn", rows=200).drop(columns="note")
    table["old"] = np.where(table["age"] + table.index % 30 > 65, "yes", "no")
    return AutoClassifier(), table, ["churn", "old"]


def _targets(customers):
    table = customers("bill", rows=200).drop(columns="note")
    return AutoRegressor(metric="neg_median_absolute_error"), table, ["bill", "age"]


def _tiny(customers):
    return AutoClassifier(metric="roc_auc"), customers("churn", rows=8)[["age", "churn"]], "churn"


def _sparse(customers):
    return AutoRegressor(), customers("bill", rows=100)[["age", "customer_id", "bill"]], "bill"


CASES = [_binary, _text, _regression, _multiclass, _multilabel, _targets, _tiny, _sparse]
CASES = {case.__name__[1:]: case for case in CASES}


@pytest.fixture(scope="session")
def fits(customers):
    """`fits("binary")` is a real fit, made once, with what its report was made from."""
    known = {}

    def fit(name):
        if name not in known:
            estimator, table, target = CASES[name](customers)
            X = table.drop(columns=target)
            X = sparse.csr_matrix(X) if name == "sparse" else X
            estimator.set_params(trials=1 + (name == "binary"), n_jobs=1, libraries="lightgbm")
            with mock.patch.object(assembling, "report", wraps=assembling.report) as spy:
                estimator.fit(X, table[target])
            known[name] = Fit(estimator, spy.call_args.args[0], table)
        return known[name]

    return fit


@pytest.fixture(params=CASES)
def each_fit(request, fits):
    return fits(request.param)


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@dataclass
class Browser:
    """Chromium, spoken to in its DevTools protocol over a pipe."""

    process: subprocess.Popen
    session: dict = field(default_factory=dict)
    events: list = field(default_factory=list)

    def send(self, method, **params):
        message = {"id": 1, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while "id" not in (answer := self._receive()):
            self.events.append(answer)
        return answer["result"]

    def open(self, path, width):
        self.events.clear()
        metrics = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        self.send("Emulation.setDeviceMetricsOverride", **metrics)
        self.send("Page.navigate", url=path.as_uri())
        while not self._events("Page.loadEventFired"):
            self.events.append(self._receive())

    def evaluate(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        return answer["result"]["value"]

    @property
    def requests(self):
        return [event["request"]["url"] for event in self._events("Network.requestWillBeSent")]

    @property
    def complaints(self):
        return self._events("Log.entryAdded", "Runtime.exceptionThrown", "Runtime.consoleAPICalled")

    def _events(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def _receive(self):
        message = bytearray()
        while (byte := self.process.stdout.read(1)) != b"\0":
            assert byte, "Chromium has ended"
            message += byte
        return json.loads(message)


@pytest.fixture(scope="session")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    flags = [*QUIET, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    # Chromium reads from descriptor 3 and writes to 4.
    command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh", chromium, *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        browser = Browser(process)  # It ends when its pipe is closed.
        tab = browser.send("Target.createTarget", url="about:blank")
        browser.session = browser.send("Target.attachToTarget", flatten=True, **tab)
        for domain in "Page", "Network", "Log", "Runtime":
            browser.send(f"{domain}.enable")
        yield browser
