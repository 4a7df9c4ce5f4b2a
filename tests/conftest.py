import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def make_customers(rows=400, seed=0):
    """Numbers, categories, text, dates, an identifier and gaps, with a target for each task."""
    rng = np.random.default_rng(seed)
    age, spend = rng.integers(18, 80, rows), rng.lognormal(3, 0.6, rows).round(2)
    plan, mood = rng.choice(["basic", "plus", "pro"], rows), rng.integers(0, 2, rows)
    filler = ["the", "a", "service", "price", "support", "app", "delivery", "order", "team", "week"]
    notes = [
        " ".join([*rng.choice(filler, 7), ["happy", "angry"][angry], *rng.choice(filler, 3)])
        for angry in mood
    ]
    risk = (age - 50) / 15 + 1.5 * (plan == "basic") + 2 * mood - 1.8
    return pd.DataFrame(
        {
            "customer_id": rng.permutation(rows) + 1000,
            "age": age,
            "spend": np.where(rng.random(rows) < 0.1, np.nan, spend),
            "plan": plan,
            "town": [f"town_{n}" for n in rng.integers(0, 15, rows)],
            "joined": (
                pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D")
            ).strftime("%Y-%m-%d"),
            "note": notes,
            "churn": np.where(risk + rng.normal(0, 0.8, rows) > 0, "yes", "no"),
            "tier": pd.cut(risk + rng.normal(0, 0.6, rows), 3, labels=["low", "mid", "top"]),
            "bill": (3 * spend + age + 20 * mood + rng.normal(0, 8, rows)).round(2),
        }
    )


@pytest.fixture(scope="session")
def customers():
    """`customers("churn")` is a mixed table with that one of its targets: churn, tier or bill."""

    def make(*targets, rows=400, seed=0):
        others = [name for name in ("churn", "tier", "bill") if name not in targets]
        return make_customers(rows, seed).drop(columns=others)

    return make


@pytest.fixture(scope="session")
def crowdlearn():
    """Run the real command, and check its exit status."""

    def run(*arguments, status=0, **options):
        command = [sys.executable, "-m", "crowdlearn", *map(str, arguments)]
        environment = os.environ | options.pop("env", {})
        done = subprocess.run(command, capture_output=True, text=True, env=environment, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return run
