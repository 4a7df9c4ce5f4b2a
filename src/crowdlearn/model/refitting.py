"""Run a folder's `pipeline.py` on a new table. It needs neither `model.pkl` nor old libraries."""

import sys
import warnings
from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from crowdlearn.errors import InputError, listed
from crowdlearn.model.edits import READERS, readers_in, with_readers
from crowdlearn.model.extras import keep_extras
from crowdlearn.model.new_table import read_with_own, remembered
from crowdlearn.model.out_of_fold import OUT_OF_FOLD, out_of_fold
from crowdlearn.model.requirements import environment
from crowdlearn.model.retraining import Training, training_rows
from crowdlearn.model.saved import Model, is_edited, open_run
from crowdlearn.model.scoring import compare, decisions_of, metric_of, summary_of
from crowdlearn.model.steps import looks_back, running_program, steps_of
from crowdlearn.program.printer import run_source
from crowdlearn.table.reading import ReadOptions, TableFile, open_table
from crowdlearn.table.splits import rows_of
from crowdlearn.table.target import Target, read_target

ADVICE = "Mend the program or the table"
_KEPT = (
    "format",
    "task",
    "targets",
    "steering",
    "seed",
    "horizon",
    "paths",
    "matrix_columns",
    "beside_x",
    "limited_by",
)
"""The facts in `run.json` that belong to the program, whatever it is fitted on."""


def refit(
    folder: Path, table: Path, given: ReadOptions, watch: Callable[[str], None] = lambda step: None
) -> Model:
    old = open_run(folder)
    sys.path += [path for path in old["paths"] if path not in sys.path]
    source = _source_in(folder)
    edited = is_edited(source, old)
    with running_program("loading", "Mend the program"):
        program = run_source(source)
        pipeline = program["build_pipeline"]()
    if np.atleast_1d(program.get("TARGET", old["targets"])).tolist() != old["targets"]:
        raise InputError(
            f"TARGET in pipeline.py is no longer {listed(old['targets'])}, for which the program "
            "was chosen. Change it back, or run `crowdlearn fit` for the new target."
        )
    printed = old.get("printed_readers", readers_in(source))
    own = {name: program[name] for name in READERS if name in program}
    if readers_in(source) == printed or len(own) < len(READERS):
        own = {}
    file, target = _read(table, old, given, own)
    X = file.frame[target.rows].reset_index(drop=True)
    if not own:
        source = with_readers(source, {"read_table": file.reader, "split_target": target.source})
        printed = readers_in(source)
    training = training_rows(X, target, pipeline, old, given.missing)
    metric, metric_notes = metric_of(old | {"positive": target.positive}, training.classes)
    with running_program("fitting", ADVICE), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Stopping early is meant.
        predicted, labels = _validated(program["build_pipeline"], training, watch)
        watch("Fitting on all rows")
        pipeline.fit(training.X, target.values, **training.params(slice(None)))
    scored = training.scored(labels if metric.needs_threshold else predicted)
    run = {name: old[name] for name in _KEPT if name in old} | scored.facts(metric)
    run |= training.facts | {
        "validated_rows": len(scored.y),
        "fitted_rows": min(getattr(steps_of(pipeline)[-1], "max_rows", 0) or len(X), len(X)),
        "notes": [*file.notes, *target.notes, *training.notes, *metric_notes],
        "environment": environment(source, old["environment"]["extra"]),
        "reading": asdict(remembered(old, given)),
        "printed_readers": printed,
        "edited": edited,
        "original": summary_of(old),
    }
    run |= {"other_split": None, "interrupted": False, "members": [], "trials": []}
    _discount_reuse(run, old)
    model = Model(pipeline, run | {"comparison": compare(run, old)}, {"pipeline.py": source})
    model.extras.update(own)
    keep_extras(model, training.X, training.y, training.validated, predicted)
    model.files[OUT_OF_FOLD] = out_of_fold(
        file.frame, target, run["columns"], training.validated, predicted, labels, training.classes
    )
    return model


def _source_in(folder: Path) -> str:
    try:
        return (folder / "pipeline.py").read_text("utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"pipeline.py in {str(folder)!r} is missing or not UTF-8 text. Put it back, or run "
            "`crowdlearn fit`."
        ) from error


def _read(
    path: Path, old: dict[str, Any], given: ReadOptions, own: dict[str, Any]
) -> tuple[TableFile, Target]:
    names = old["targets"]
    if own:
        file = read_with_own(own["read_table"], path, given)
        with running_program("taking out the target", ADVICE):
            X, y = own["split_target"](file.frame)
            outcomes = pd.DataFrame(y).set_axis(names, axis=1).reset_index(drop=True)
        target = read_target(outcomes, names, old["task"], old["positive"], verbatim=True)
        return replace(file, frame=X), target
    expected = [*old["needed"], *names, *old["steering"].values()]
    file = open_table(path, remembered(old, given), expected)
    return file, read_target(file.frame, names, old["task"], old["positive"])


def _validated(
    build: Callable[[], Any], training: Training, watch: Callable[[str], None]
) -> list[np.ndarray]:
    """The `decisions_of` the whole program, fitted afresh in each fold."""
    parts, values, X = [], training.target.values, training.X
    for number, fold in enumerate(training.folds, start=1):
        watch(f"Validating on fold {number} of {len(training.folds)}")
        rows, outcomes = rows_of(X, fold.valid), values.iloc[fold.valid]
        pipeline = build()
        pipeline.fit(rows_of(X, fold.train), values.iloc[fold.train], **training.params(fold.train))
        if looks_back(pipeline):
            steps_of(pipeline)[0].remember(rows, outcomes)
        parts.append(decisions_of(pipeline, rows, training.target.task))
    return [np.concatenate(kind) for kind in zip(*parts, strict=True)]


def _discount_reuse(run: dict[str, Any], old: dict[str, Any]) -> None:
    """Folds cannot undo that the program was chosen on these very rows. The search's score does."""
    is_same = all(run[name] == old[name] for name in ("rows", "profile", "metric"))
    if not is_same or None in (run["score"], old["score"]):
        return
    flattery = "The program was chosen on these same rows, which flatters a new validation"
    if run["edited"]:
        run["notes"].append(f"{flattery}. Confirm a small gain with `crowdlearn score`.")
    elif (run["score"] > old["score"]) == run["higher_is_better"]:
        run |= {name: old[name] for name in ("score", "interval")}
        run["notes"].append(f"{flattery}, so the original score stands.")
