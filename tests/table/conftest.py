import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def orders():
    """A small mixed table with every cell a string, as a clean CSV file gives it."""
    generator, rows = np.random.default_rng(0), 80
    days = pd.Timestamp("2023-01-01") + pd.to_timedelta(generator.integers(0, 365, rows), "D")
    amount = generator.uniform(5, 4000, rows)
    return pd.DataFrame(
        {
            "city": generator.choice(["Zürich", "New York", "Paris, TX"], rows),
            "amount": [f"{value:.2f}" for value in amount],
            "share": generator.integers(1, 99, rows).astype(str),
            "placed": days.strftime("%Y-%m-%d"),
            "member": generator.choice(["True", "False"], rows),
            "late": np.where(amount + generator.normal(0, 1500, rows) > 2500, "yes", "no"),
        }
    )
