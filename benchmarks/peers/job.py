"""What the peers' scripts share. They run in environments that lack crowdlearn."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from timeit import timeit
from typing import Any

import pandas as pd

JOB = json.loads(sys.argv[1])


def finish(predict: Callable[[pd.DataFrame], Any], labels: Any) -> None:
    """Call as soon as the fit is done: writes the predictions and the timings."""
    seconds = time.time() - JOB["started"]
    rows = pd.read_csv(JOB["test"]).drop(columns=JOB["target"])
    columns = [JOB["target"]] if labels is None else [f"p_{label}" for label in labels]
    pd.DataFrame(predict(rows), columns=columns).to_csv(JOB["out"], index=False)
    timings = {
        "seconds": round(seconds, 2),
        "predict_all": round(timeit(lambda: predict(rows), number=1), 4),
        "predict_one": round(timeit(lambda: predict(rows[:1]), number=5) / 5, 4),
    }
    Path(JOB["out"]).with_name("timings.json").write_text(json.dumps(timings))
