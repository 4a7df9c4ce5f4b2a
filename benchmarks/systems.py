"""Fit and predict with one system, each in processes of its own."""

import json
import subprocess
import sys
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from timeit import timeit
from typing import Any

import pandas as pd
import psutil

import crowdlearn
from benchmarks.tables import Table

PEERS = Path(__file__).parent / "peers"
CROWDLEARN = [sys.executable, "-m", "crowdlearn"]


def measure(command: Sequence[object], log: Path) -> dict[str, float]:
    """Run a command; give its wall time and the peak memory of all its processes together."""
    start, peak, weighed = time.monotonic(), 0, 0
    with log.open("a") as output:
        process = psutil.Popen([str(word) for word in command], stdout=output, stderr=output)
        while True:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                resident = sum(member.memory_info().rss for member in family)
                # Counting a shared page once is slow, so it waits for a change that could matter.
                if resident > peak and abs(resident - weighed) > 0.03 * resident:
                    peak = max(peak, sum(member.memory_full_info().pss for member in family))
                    weighed = resident
            with suppress(psutil.TimeoutExpired):
                status = process.wait(timeout=0.2)
                break
    if status:
        raise subprocess.SubprocessError(log.read_text()[-300:])
    return {"seconds": round(time.monotonic() - start, 2), "megabytes": peak // 10**6}


def run_crowdlearn(
    table: Table, train: Path, test: Path, out: Path, options: Sequence[object]
) -> dict[str, Any]:
    """Fit into a `model` folder beside `out`, then write the test predictions to `out`."""
    model, log = out.with_name("model"), out.with_name("log.txt")
    targets = [word for target in table.targets for word in ("--target", target)]
    fit = [*CROWDLEARN, "fit", train, *targets, "--metric", table.metric, "--out", model]
    facts = measure([*fit, *options], log)
    proba = ["--proba"] if table.has_classes else []
    measure([*CROWDLEARN, "predict", model, test, "--out", out, *proba], log)
    run = json.loads((model / "run.json").read_text())
    return (
        facts
        | prediction_times(model, test, table)
        | {
            "reported": run["score"],
            "trials": len(run["trials"]),
            "fitted_rows": run["fitted_rows"],
        }
    )


def prediction_times(folder: Path, test: Path, table: Table) -> dict[str, float]:
    """From Python, for all the test rows and for one, just as `peers/job.py` times a peer."""
    model, rows = crowdlearn.load(folder), pd.read_csv(test).drop(columns=table.targets)
    predict = getattr(model, "predict_proba", model.predict)
    with warnings.catch_warnings(action="ignore"):
        predict(rows)
        return {
            "predict_all": round(timeit(lambda: predict(rows), number=1), 4),
            "predict_one": round(timeit(lambda: predict(rows[:1]), number=5) / 5, 4),
        }


def run_peer(
    name: str, python: Path, table: Table, train: Path, test: Path, out: Path, seconds: float
) -> dict[str, Any]:
    """Fit and predict with a script of `peers/`, under the peer's own interpreter."""
    script, _, preset = name.partition("-")
    job = {
        "train": str(train),
        "test": str(test),
        "out": str(out),
        "target": table.targets[0],
        "task": table.task,
        "metric": table.metric,
        "seconds": seconds,
        "preset": preset,
        "started": time.time(),
    }
    facts = measure([python, PEERS / f"run_{script}.py", json.dumps(job)], out.with_name("log.txt"))
    timings: dict[str, float] = json.loads(out.with_name("timings.json").read_text())
    return facts | timings
