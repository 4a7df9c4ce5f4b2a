"""A program's own `import`: nothing that draws is loaded, and old names still work."""

from __future__ import annotations

import sys
from functools import lru_cache
from importlib import import_module
from typing import Any

from crowdlearn.crowd.tracer.stub import STUB

DISPLAY_LIBRARIES = {
    *["IPython", "altair", "bokeh", "cufflinks", "eli5", "folium", "graphviz", "ipywidgets"],
    *["matplotlib", "missingno", "mpl_toolkits", "pandas_profiling", "plotly", "plotnine"],
    *["pydot", "pydotplus", "pylab", "scikitplot", "seaborn", "shap", "wordcloud", "yellowbrick"],
}
MOVED_MODULES = {
    "sklearn.cross_validation": "sklearn.model_selection",
    "sklearn.grid_search": "sklearn.model_selection",
    "sklearn.learning_curve": "sklearn.model_selection",
    "sklearn.externals.joblib": "joblib",
}


def import_for_program(name: str, *args: Any, **kwargs: Any) -> Any:
    library = name.partition(".")[0]
    if library in DISPLAY_LIBRARIES:
        return STUB
    if library == "sklearn":
        _restore_old_names()
    return __import__(name, *args, **kwargs)


@lru_cache(maxsize=None)
def _restore_old_names() -> None:
    for old, new in MOVED_MODULES.items():
        parent, _, child = old.rpartition(".")
        sys.modules[old] = vars(import_module(parent))[child] = import_module(new)
    vars(import_module("sklearn.preprocessing")).setdefault("Imputer", _imputer)


def _imputer(missing_values: Any = "NaN", strategy: str = "mean", **removed: Any) -> Any:
    gap = float("nan") if missing_values == "NaN" else missing_values
    return import_module("sklearn.impute").SimpleImputer(missing_values=gap, strategy=strategy)
