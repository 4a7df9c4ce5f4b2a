"""crowdlearn as scikit-learn estimators."""

import os
import time as clock
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self, TypedDict, Unpack

import joblib
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from crowdlearn.model.fitting import fit_table, workers
from crowdlearn.model.in_memory import examples_of, rows_for
from crowdlearn.model.intervals import bounds
from crowdlearn.model.reasons import reasons
from crowdlearn.model.report import notebook_summary
from crowdlearn.model.saved import Model
from crowdlearn.model.settings import Settings
from crowdlearn.table.schema import ColumnChoices

Names = str | Sequence[str]
Folder = str | os.PathLike[str]


class FitParams(TypedDict, total=False):
    sample_weight: Any
    groups: Any


@dataclass(eq=False, repr=False)
class _AutoModel(BaseEstimator):
    """Search for a short scikit-learn program that predicts `y` from the raw table `X`.

    The parameters are the options of `crowdlearn fit`, under the same names.

    Parameters
    ----------
    time : float, default=60
        Seconds for the whole of `fit`.
    trials : int, optional
        Try this many programs instead, whatever they take. The result then repeats exactly.
    metric : str or scorer, optional
        One of crowdlearn's metrics, or any scikit-learn scorer. By default log loss or RMSE.
    task, positive : optional
        The kind of classification, and the positive class (by default the rarer one).
    drop, keep : list of str
        Columns to leave out, and columns to use although they look like leaks or identifiers.
    role : dict, optional
        Roles for columns, such as `{"zip": "category"}`.
    group, order_by, weight : str, optional
        The columns of `X` that hold each row's group, time and weight.
    missing : list of str
        Values that stand for a gap, each as `VALUE` or `COL=VALUE`.
    max_members : int, default=6
        The most models to blend.
    libraries : list of str
        Use only these, besides scikit-learn.
    strategy, grammar, depth, crowd
        How and what to search, and folders of knowledge that `crowdlearn learn` wrote.
    features : path, optional
        A team's feature project.
    memory : float, optional
        Gigabytes for each trial. By default a share of what is free.
    n_jobs : int, optional
        Trials at once. By default one for each core, up to 8.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then run the trials.
    random_state : int, default=0
        The seed of the folds, the search and the learners.

    Attributes
    ----------
    source_ : str
        The text of `pipeline.py`.
    pipeline_ : Pipeline
        That program, fitted. It takes raw rows.
    leaderboard_ : DataFrame
        Every trial, the best first, with its weight in the blend.
    run_ : dict
        The contents of `run.json`: the score to expect, the columns' roles, what was left out.
    """

    time: float = Settings.time
    _: KW_ONLY
    trials: int | None = None
    metric: Any = None
    task: str | None = None
    positive: Any = None
    drop: Names = ()
    keep: Names = ()
    role: Mapping[str, str] | None = None
    group: str | None = None
    order_by: str | None = None
    weight: str | None = None
    missing: Names = ()
    max_members: int = Settings.max_members
    libraries: Names = ()
    strategy: str = Settings.strategy
    grammar: Folder = Settings.grammar
    depth: int | None = None
    crowd: Folder | Sequence[Folder] = ()
    features: Folder | None = None
    memory: float | None = None
    n_jobs: int | None = None
    scheduler: str | None = None
    random_state: Any = Settings.seed

    __metadata_request__fit: ClassVar = {"sample_weight": None, "groups": None}

    def fit(self, X: Any, y: Any, **params: Unpack[FitParams]) -> Self:
        """Search and fit. `sample_weight` and `groups` go by position, as `y` does."""
        started = clock.time()
        examples, choices = examples_of(self, X, y, self._choices(), **params)
        settings = self._settings(choices)
        with workers(settings) as pool:
            self._adopt(fit_table(examples, settings, pool, started))
        if not self.run_["profile"] and hasattr(self, "feature_names_in_"):
            self.run_["matrix_columns"] = self.feature_names_in_.tolist()
        if beside := list(self.run_["columns"])[self.n_features_in_ :]:
            self.run_["beside_x"] = beside  # The columns that hold `sample_weight` and `groups`.
        for name, reason in self.run_["left_out"].items():
            if "leak" in reason:
                warnings.warn(f"Left out {name!r}, {reason}. Override with `keep`.", stacklevel=2)
        return self

    def predict(self, X: Any) -> np.ndarray:
        rows = self._rows(X)
        return self._model.predict(rows)

    def explain(self, X: Any, n: int = 3) -> pd.DataFrame:
        """For each row, the `n` columns that moved its prediction most, as `reason_1` and so on."""
        rows = self._rows(X)
        return reasons(self._model, rows, n)

    def save(self, folder: Folder, force: bool = False) -> None:
        """Write the model folder. With `force`, replace what an earlier run wrote there."""
        check_is_fitted(self)
        self._model.save(Path(folder), force)

    @property
    def source_(self) -> str:
        return self._model.source

    @property
    def pipeline_(self) -> Any:
        return self._model.pipeline

    @property
    def leaderboard_(self) -> pd.DataFrame:
        return self._model.leaderboard()

    def _adopt(self, model: Model) -> Self:
        self._model, self.run_ = model, model.run
        if model.run["task"] != "regression":
            self.classes_ = model.pipeline.classes_
        return self

    def _rows(self, X: Any) -> Any:
        check_is_fitted(self)
        return rows_for(self, self._model, X)

    def _choices(self) -> ColumnChoices:
        roles = tuple((str(name), role) for name, role in (self.role or {}).items())
        drop, keep, missing = (_each(names) for names in (self.drop, self.keep, self.missing))
        return ColumnChoices(drop, keep, roles, self.group, self.order_by, self.weight, missing)

    def _settings(self, choices: ColumnChoices) -> Settings:
        seed, extension = self.random_state, None
        if not isinstance(seed, int | np.integer):
            # None would draw from the global state, which is the caller's.
            seed = check_random_state(seed or np.random.RandomState()).randint(2**31)
        if self.features:
            from crowdlearn.features import attach

            extension = attach(Path(self.features))
        return Settings(
            time=self.time,
            trials=self.trials,
            metric=self.metric,
            task=self.task,
            positive=self.positive,
            seed=int(seed),
            jobs=self.n_jobs and joblib.effective_n_jobs(self.n_jobs),
            memory=self.memory,
            scheduler=self.scheduler,
            max_members=self.max_members,
            libraries=tuple(name for names in _each(self.libraries) for name in names.split(",")),
            strategy=self.strategy,
            grammar=str(self.grammar),
            depth=self.depth,
            crowds=tuple(map(Path, _each(self.crowd))),
            columns=choices,
            extension=extension,
        )

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        """In a notebook, a fitted estimator shows the top of its report."""
        bundle = super()._repr_mimebundle_(**options)
        summary = notebook_summary(self._model.files) if hasattr(self, "_model") else ""
        return bundle | {"text/html": summary} if summary and "text/html" in bundle else bundle

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.sparse = inputs.string = True
        tags.non_deterministic = self.trials is None
        return tags


class AutoClassifier(ClassifierMixin, _AutoModel):
    __doc__ = _AutoModel.__doc__

    def predict_proba(self, X: Any) -> np.ndarray:
        """A column for each of `classes_` or, for several labels, for each label."""
        rows = self._rows(X)
        if not rows.shape[0]:
            return np.empty((0, len(self.classes_)))
        return self._model.predictor.predict_proba(rows)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class AutoRegressor(RegressorMixin, _AutoModel):
    __doc__ = _AutoModel.__doc__

    def predict_interval(self, X: Any, coverage: float = 0.9) -> np.ndarray:
        """Bounds that hold this share of new rows. The last axis is the low and the high end."""
        rows = self._rows(X)
        return bounds(self._model, rows, self._model.predict(rows), coverage)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def load(folder: Folder) -> AutoClassifier | AutoRegressor:
    """Open a model folder. It holds a pickle, so open only folders that you trust."""
    model = Model.load(Path(folder))
    for message in model.warnings:
        warnings.warn(message, stacklevel=2)
    kind = AutoRegressor if model.run["task"] == "regression" else AutoClassifier
    estimator = kind(random_state=model.run["seed"])
    columns = model.run["columns"] or model.run.get("matrix_columns", ())
    if names := [name for name in columns if name not in model.run.get("beside_x", ())]:
        estimator.feature_names_in_ = np.array(names, dtype=object)
        estimator.n_features_in_ = len(names)
    return estimator._adopt(model)


def _each(values: Any) -> tuple[str, ...]:
    """One name stands for a list of one."""
    is_one = isinstance(values, str | int | os.PathLike)
    return (str(values),) if is_one else tuple(map(str, () if values is None else values))
