import linecache

import pytest

from crowdlearn import Feature, InputError

CELLS = [
    """
import numpy as np
from numpy import sqrt as root
from sklearn.base import BaseEstimator
from sklearn.impute import SimpleImputer
from crowdlearn import Feature
SCALES = {"width": np.float64(2), "depth": float("inf")}
unrelated = object()

def side(df, name):
    # The root evens out the sizes.
    return root(df[name]) * min(SCALES[name], 3)

class Centre(BaseEstimator):
    def __init__(self, by="mean"):
        self.by = by
    def fit(self, X, y):
        self.centre_ = X.agg(self.by)
        return self
    def transform(self, X):
        return X - self.centre_

def raised_to(power):
    return lambda values: np.abs(values) ** power
""",
    """
steps = [lambda df: side(df, "width") * side(df, "depth"), lambda area: area + 1, raised_to(2)]
steps += [Centre(by="median"), SimpleImputer(strategy="median")]
feature = Feature(["width", "depth"], steps, "Floor area", 'A "rough" area.', "stream_1")
""",
]


def run_cells(cells, monkeypatch):
    """As IPython does: one namespace, and the text of each cell only in `linecache`."""
    scope = {"__name__": "__main__"}
    for number, cell in enumerate(cells):
        name = f"<cell {number}>"
        monkeypatch.setitem(linecache.cache, name, (len(cell), None, cell.splitlines(True), name))
        exec(compile(cell, name, "exec"), scope)
    return scope


def test_a_live_feature_becomes_a_branch_with_the_same_verdict(checkout, monkeypatch):
    feature, project = run_cells(CELLS, monkeypatch)["feature"], checkout.project
    live = project.check(feature)
    branch = project.submit(feature)
    assert checkout.git("status", "--porcelain", "--branch") == "## main\n"
    source = checkout.git("show", f"{branch}:features/stream_1/floor_area.py")
    assert "# The root evens out" in source and "unrelated" not in source
    assert project.submit(feature) != branch
    (verdict,) = project.accept(branch)
    assert verdict and str(verdict) == str(live)


def test_what_cannot_be_written_as_source_is_refused(checkout):
    project = checkout.project
    means = project.rows.groupby("town")["width"].mean()
    with pytest.raises(InputError, match="Cannot write the Series"):
        project.submit(Feature("town", lambda town: town.map(means), name="means"))
    with pytest.raises(InputError, match="Give it one"):
        project.submit(Feature("width"))
    assert checkout.git("branch") == "* main\n"
