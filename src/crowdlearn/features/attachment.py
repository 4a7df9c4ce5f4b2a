"""A project's accepted features as the first step of a pipeline."""

import sys
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin, clone

from crowdlearn.errors import InputError
from crowdlearn.features.columns import TargetCoder, typed
from crowdlearn.features.config import CONFIG, find_project
from crowdlearn.features.feature import Feature, finite, relied_on
from crowdlearn.features.git import Git
from crowdlearn.features.state import State
from crowdlearn.program.tree import call
from crowdlearn.table.reading import as_frame

if TYPE_CHECKING:
    from crowdlearn.model.settings import Extension


class ProjectFeatures(TransformerMixin, BaseEstimator):
    """Compute the features of the project installed as `package`, from raw rows.

    Fitting fails unless the project is at `version`, if one is given. Once fitted, it holds its
    own copy of the features, so later changes to the project cannot alter what it gives.
    The features' columns are added to the output of `tidy`, if that is given.
    """

    def __init__(self, package: str, version: str = "", tidy: Any = None) -> None:
        self.package = package
        self.version = version
        self.tidy = tidy

    def fit(self, X: Any, y: Any) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any) -> pd.DataFrame:
        return self.fit_to(_installed(self.package, self.version), X, y)

    def fit_to(self, state: State, X: Any, y: Any) -> pd.DataFrame:
        """Like `fit_transform`, for a project that is already at hand."""
        self.config_, self.coder_ = state.config, TargetCoder(y, state.config.task)
        self.features_ = [
            clone(feature).set_params(name=feature.label, author="") for feature in state.features()
        ]
        self.needed_ = _needed(self.features_, state.config.target)
        self.tidy_ = None if self.tidy is None else clone(self.tidy).fit(X, y)
        y = self.coder_.encode(y)
        rows = self._rows(X, self.needed_, y)
        return self._joined(X, lambda feature: feature.fit_transform(rows, y))

    def transform(self, X: Any) -> pd.DataFrame:
        rows = self._rows(X, self.needed_, np.nan)
        late = [f.chain_.steps_[0].beyond_history(rows) for f in self.features_ if f.look_back]
        if np.any(late):
            warnings.warn(
                f"{np.any(late, axis=0).sum():,} of {len(rows):,} rows lie further ahead than the "
                "known past reaches, so their lags repeat its last values. Give the rows that "
                "came since with --history.",
                stacklevel=2,
            )
        return self._joined(X, lambda feature: feature.transform(rows))

    def remember(self, X: Any, y: Any = None) -> Self:
        """Add past rows for lags and windows to look at. Their target is `y`, or among them."""
        features = [feature for feature in self.features_ if feature.look_back]
        if features:
            X, target = as_frame(X), self.config_.target
            if y is None and any(target in feature.columns for feature in features):
                y = typed(X, [target], self.config_)[target]
            known = np.nan if y is None else self.coder_.encode(y)
            rows = self._rows(X, _needed(features, target), known)
            for feature in features:
                feature.remember(rows)
        return self

    def _rows(self, X: Any, names: list[str], y: Any) -> pd.DataFrame:
        return typed(as_frame(X), names, self.config_).assign(**{self.config_.target: y})

    def _joined(self, X: Any, compute: Any) -> pd.DataFrame:
        tidy = as_frame(X).iloc[:, :0] if self.tidy_ is None else self.tidy_.transform(X)
        blocks = [tidy]
        for feature in self.features_:
            with relied_on(feature.label):
                values = compute(feature)
                finite(values)
            while tidy.columns.isin(values.columns).any():
                values = values.add_suffix("_")
            blocks.append(values.set_axis(tidy.index))
        return pd.concat(blocks, axis=1)


class Without(TransformerMixin, BaseEstimator):
    """Drop the columns of these features, for a learner that does better without them."""

    def __init__(self, features: tuple[str, ...]) -> None:
        self.features = features

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        self.kept_ = [name for name in X if name.partition(":")[0] not in self.features]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X[self.kept_]


def _needed(features: list[Feature], target: str) -> list[str]:
    names = (column for feature in features for column in feature.columns if column != target)
    return list(dict.fromkeys(names))


def _installed(package: str, version: str) -> State:
    # A wheel holds the project's files inside the package, and a checkout beside it.
    homes = [Path(entry, package) for entry in sys.path]
    homes = [home for home in homes if (home / "__init__.py").is_file()]
    folders = [folder for home in homes for folder in (home, home.parent)]
    folders = [folder for folder in folders if (folder / CONFIG).is_file()]
    if not folders:
        raise InputError(
            f"The feature project {package!r} is not installed. Run `pip install` on its folder."
        )
    for state in map(State.on_disk, folders):
        if version in ("", state.version):
            return state
    raise InputError(
        f"The features of {package!r} have changed since this program was written. Install the "
        "commit that its requirements.txt names, or run `crowdlearn fit --features` again."
    )


def attach(project: str | Path) -> "Extension":
    """What a search needs in order to build on a project's features."""
    from crowdlearn.model.settings import Extension

    folder = find_project(Path(project))
    state = State.on_disk(folder)
    state.warn_of_unused_files(folder)
    config, commit = state.config, Git(folder).commit_of("HEAD")
    origin = f"git+{folder.as_uri()}@{commit}" if commit else folder.as_uri()
    labels = tuple(state.sources)
    return Extension(
        step=call(
            "crowdlearn.features.ProjectFeatures", package=config.package, version=state.version
        ),
        needed=tuple(_needed(state.features(), config.target)),
        group=config.group,
        order_by=config.order_by,
        horizon=config.horizon,
        paths=(str(folder),),
        requirements=(f"{config.package} @ {origin}",),
        target=config.target,
        without=call("crowdlearn.features.Without", features=labels) if labels else None,
        barred=tuple(config.barred),
    )
