import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from crowdlearn.cli.project import app
from crowdlearn.features import Project

HEADER = """import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder, TargetEncoder

from crowdlearn.features import Feature, Lag, Rolling

"""


class Checkout:
    """A project's folder, worked on as its contributors and maintainer would."""

    def __init__(self, folder):
        self.folder = folder

    def git(self, *words):
        identity = ["-c", "user.name=stream_0", "-c", "user.email=stream_0@example.invalid"]
        command = ["git", *identity, *map(str, words)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def write(self, label, arguments):
        file = self.folder / "features" / f"{label}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{HEADER}feature = Feature({arguments})\n")
        return file

    def propose(self, branch, label, arguments):
        self.git("switch", "-c", branch, "main")
        self.git("add", self.write(label, arguments))
        self.git("commit", "-m", f"Propose {label}")
        self.git("switch", "main")

    def run(self, *words, status=0):
        """`crowdlearn project ...` in this process, which spares the imports."""
        place = [] if words[0] == "init" else ["--project", self.folder]
        done = CliRunner().invoke(app, list(map(str, [*words, *place])), catch_exceptions=False)
        assert done.exit_code == status, done.output
        return done.stdout

    def init(self, table, *options):
        data = self.folder.with_name("table.csv")
        table.to_csv(data, index=False)
        self.run("init", self.folder, "--data", data, *options)
        return self

    @property
    def project(self):
        return Project(self.folder)


@pytest.fixture(scope="session")
def houses():
    rng = np.random.default_rng(0)
    width, depth, age = rng.uniform(5, 15, (3, 600)).round(2)
    town = rng.choice(list("abcdefgh"), 600)
    price = 3 * width * depth + 60 * np.isin(town, list("abc")) + rng.normal(200, 15, 600)
    built = pd.Timestamp("2000-01-01") + pd.to_timedelta(rng.integers(0, 5000, 600), "D")
    return pd.DataFrame(
        {
            "width": width,
            "depth": [f"{value} m" for value in depth],
            "age": np.where(rng.random(600) < 0.1, np.nan, age),
            "town": town,
            "built": built.strftime("%d/%m/%Y"),
            "price": price.round(),
        }
    )


@pytest.fixture(scope="session")
def weeks():
    """Two weekly series, in which each week is much like the one before."""
    rng = np.random.default_rng(0)
    cases = pd.DataFrame(rng.normal(size=(250, 2))).ewm(alpha=0.15).mean() * 40 + 100
    return pd.DataFrame(
        {
            "city": ["north", "south"] * 250,
            "week": pd.date_range("2015-01-05", periods=250, freq="7D").repeat(2).astype(str),
            "rain": rng.random(500).round(2),
            "cases": cases.to_numpy().ravel().round(1),
        }
    )


@pytest.fixture(scope="session")
def pristine(houses, tmp_path_factory):
    """A new project, for tests that change nothing."""
    return Checkout(tmp_path_factory.mktemp("pristine") / "houses").init(
        houses, "--target", "price"
    )


@pytest.fixture
def checkout(pristine, tmp_path):
    return Checkout(shutil.copytree(pristine.folder, tmp_path / "houses"))


@pytest.fixture
def blank(tmp_path):
    return Checkout(tmp_path / "blank")
