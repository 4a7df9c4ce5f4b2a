"""A team's feature project, for notebooks and for the command line alike."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from crowdlearn.errors import InputError, unknown
from crowdlearn.features import records
from crowdlearn.features.attachment import ProjectFeatures
from crowdlearn.features.config import find_project
from crowdlearn.features.data import Data, data_path, project_table, read_rows
from crowdlearn.features.feature import Feature
from crowdlearn.features.files import load, path_of, slug
from crowdlearn.features.git import Git
from crowdlearn.features.ledger import Verdict
from crowdlearn.features.metrics import measure, publish
from crowdlearn.features.review import Review, find_proposal
from crowdlearn.features.source import source_of
from crowdlearn.features.state import State
from crowdlearn.features.suggestions import write_suggestions


class Project:
    """The project in `folder`, or in a folder above it.

    Verdicts always start from the newest commit of main, so they are the same on any branch.
    """

    def __init__(self, folder: str | Path = ".") -> None:
        self.folder = find_project(Path(folder))
        self.git = Git(self.folder)
        self._kept: Review | None = None

    @property
    def rows(self) -> pd.DataFrame:
        """The rows for developing features, typed as features get them, less the withheld ones."""
        return self._data.development.rows.copy()

    @property
    def y(self) -> np.ndarray:
        """Their target: floats, or the codes of classes."""
        return self._data.development.y.copy()

    @property
    def data_path(self) -> Path:
        return data_path(self.folder, self._main().config)

    def check(self, feature: Feature) -> Verdict:
        """Judge a live feature. Nothing is recorded."""
        author, name = self._label(feature, "draft").split("/")
        if self._kept is None or self._kept.state != self._main():
            self._kept = self._review()
        return self._kept.judge(clone(feature).set_params(author=author, name=name))

    def check_proposal(self, what: str | Path | None = None) -> Iterator[Verdict]:
        """Judge a file, a branch or the working tree. Nothing is recorded."""
        main = self.git.newest_main()
        review = self._review()
        return review.judge_all(find_proposal(self.git, main, review.state, what))

    def submit(self, feature: Feature) -> str:
        """Commit a live feature's source to a new branch, and return the name of that."""
        label = self._label(feature)
        source = source_of(feature)
        live, written = (
            clone(version).fit_transform(self.rows, self.y)
            for version in (feature, load(label, source))
        )
        if not np.array_equal(live, written, equal_nan=True):
            raise InputError(
                f"The source written for {label} gives other values than the live feature. "
                "Fix any seeds, and run the cells that define it again."
            )
        branch = f"feature/{label}"
        while self.git.commit_of(branch):
            branch += "-again"
        main = self.git.newest_main()
        self.git.branch_with(branch, main, path_of(label), source, f"Propose {label}\n")
        return branch

    def accept(self, what: str | Path | None = None) -> list[Verdict]:
        """Judge a file, a branch or the files without a verdict, and commit the outcome."""
        records.check_on_main(self.git)
        review = self._review()
        proposal = find_proposal(self.git, "HEAD", review.state, what)
        records.check_no_work_is_lost(self.git, proposal)
        verdicts = list(review.judge_all(proposal))
        if verdicts:
            records.commit_verdicts(self.git, review, proposal, verdicts)
        return verdicts

    def prune(self, labels: Sequence[str] = (), apply: bool = False) -> list[Verdict]:
        """Find the redundant features, or take the named ones. With `apply`, remove them."""
        if apply:
            records.check_on_main(self.git)
        gate = self._review().gate
        verdicts = [Verdict(label, "pruned", "A maintainer removed it.") for label in labels]
        for verdict in verdicts:
            if verdict.feature not in gate.accepted:
                raise unknown("accepted feature", verdict.feature, gate.accepted)
            gate.record(verdict)
        verdicts = verdicts or list(gate.prune())
        if apply and verdicts:
            records.commit_removals(self.git, gate.ledger, verdicts)
        return verdicts

    def metrics(self) -> dict[str, Any]:
        """Score a model on the withheld rows. On main, commit the figures and the badge."""
        figures = measure(self._on_disk(), self._data)
        publish(self.git, figures)
        return figures

    def listing(self) -> dict[str, Any]:
        """Each feature's standing and worth, and the columns that no accepted feature reads."""
        state = self._main()
        features = {feature.label: feature for feature in state.features()}
        standing = {v.feature: v for v in state.ledger.verdicts} | state.ledger.accepted
        used = {column for feature in features.values() for column in feature.columns}
        entries = [
            {"feature": label, "status": "accepted" if label in features else verdict.outcome}
            | {"gain": verdict.gain, "p_value": verdict.p_value, "reason": verdict.reason}
            | {"columns": features[label].columns if label in features else []}
            | {"description": features[label].description if label in features else ""}
            for label, verdict in standing.items()
        ]
        unused = [name for name in state.config.useful_columns if name not in used]
        return {"features": entries, "unused_columns": unused, "threshold": state.ledger.next_bid}

    def build(self, table: str | Path | None = None) -> pd.DataFrame:
        """The feature matrix of the project's table, or of another after fitting to that."""
        state, data = self._on_disk(), self._data
        if not state.sources:
            raise InputError("No feature is accepted yet. Run `crowdlearn project accept` first.")
        step = ProjectFeatures(state.config.package)
        fitted = step.fit_to(state, data.table[data.target.rows], data.target.values)
        if table is not None:
            return step.transform(read_rows(Path(table), state.config, step.needed_))
        matrix = step.transform(data.table)
        matrix[data.target.rows] = fitted.to_numpy()
        return matrix

    def suggest(self, count: int = 12) -> list[Path]:
        """Write candidate features under `features/suggested/`, the likeliest first."""
        return write_suggestions(self.folder, self._main(), self._data.development, count)

    def _label(self, feature: Feature, name: str = "") -> str:
        if not isinstance(feature, Feature):
            raise InputError(f"Expected a Feature, not {feature!r}. Wrap it: Feature(input, ...).")
        if not (name := slug(feature.name) or name):
            raise InputError(f"The feature's name is {feature.name!r}. Give it one, with name=...")
        author = feature.author or self.git.text("config", "--default=", "user.name")
        return f"{slug(author) or 'anonymous'}/{name}"

    def _main(self) -> State:
        return State.committed(self.git, self.git.newest_main())

    def _on_disk(self) -> State:
        state = State.on_disk(self.folder)
        state.warn_of_unused_files(self.folder)
        return state

    def _review(self) -> Review:
        return Review(self.folder, self._main(), self._data.development)

    @cached_property
    def _data(self) -> Data:
        config = self._main().config
        return Data(project_table(self.data_path, config), config)
