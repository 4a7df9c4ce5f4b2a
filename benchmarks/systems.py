"""Fit and predict with one system, each in processes of its own."""

import json
import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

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
    return facts | {
        "reported": run["score"],
        "trials": len(run["trials"]),
        "fitted_rows": run["fitted_rows"],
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
