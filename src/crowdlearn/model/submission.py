"""Predictions laid out like a competition's sample submission."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError, listed
from crowdlearn.model.new_table import NewTable
from crowdlearn.model.predicting import Wanted, predictions, probability_names
from crowdlearn.model.saved import Model
from crowdlearn.table.names import folded, matches
from crowdlearn.table.reading import open_table
from crowdlearn.table.tidy import as_category, as_number

_NO_AND_YES = [["0", "1"], ["-1", "1"], ["false", "true"], ["no", "yes"], ["n", "y"]]


def submission(
    model: Model, table: NewTable, path: Path, wanted: Wanted
) -> tuple[pd.DataFrame, list[str]]:
    """The sample at `path` with our predictions in it, and notes on how they were placed."""
    sample = open_table(path).frame
    sources = _by_class(sample, model) or _by_target(sample, model, wanted.proba)
    notes = [
        f"Column {name!r} holds "
        + (
            "labels. For probabilities, pass --proba."
            if ours in model.run["targets"]
            else f"{ours}."
        )
        for name, ours in sources.items()
        if model.run["task"] == "binary" and len(sources) == 1
    ]
    # The first of the other columns names the rows, and the rest are just copied.
    key = next((name for name in sample if name not in sources), None)
    table.others = [*table.others, *([key] if key else [])]
    proba, parts, id = not set(sources.values()) <= set(model.run["targets"]), [], wanted.id
    for batch in table:
        id = id or (key if key and matches(key, batch.typed) else None)
        parts.append(predictions(model, batch, Wanted(id, proba)))
    predicted = pd.concat(parts, ignore_index=True)
    if id and key:
        places = _places(sample[key], predicted.iloc[:, 0])
        if spare := len(predicted) - len(np.unique(places)):
            notes.append(f"Rows that the sample does not ask for, and are left out: {spare:,}.")
    elif len(predicted) == len(sample):
        places = np.arange(len(sample))
        notes.append("The table and the sample share no id, so their rows go by position.")
    else:
        raise InputError(
            f"The sample has {len(sample):,} rows and the table {len(predicted):,}, and they "
            "share no id column. Name the table's with --id."
        )
    for name, ours in sources.items():
        sample[name] = predicted[ours].to_numpy()[places]
    return sample, notes


def _by_target(sample: pd.DataFrame, model: Model, proba: bool) -> dict[str, str]:
    """For each column to fill in, the column of our predictions that goes there."""
    targets = model.run["targets"]
    columns = [found[0] for target in targets if (found := matches(target, sample))]
    if not columns and sample.shape[1] - len(targets) in (0, 1):
        columns = list(sample)[-len(targets) :]
    if len(columns) != len(targets):
        raise InputError(
            f"The sample has the columns {listed(sample)}, which do not show where the "
            f"predictions of {listed(targets)} go. Name its columns after the target, or one "
            "after each class."
        )
    return {name: _source(sample[name], model, place, proba) for place, name in enumerate(columns)}


def _by_class(sample: pd.DataFrame, model: Model) -> dict[str, str]:
    """Columns named for the classes, as typed or after one prefix such as `Class_`."""
    if model.run["task"] not in ("binary", "multiclass"):
        return {}
    labels = [str(label) for label in model.pipeline.classes_]
    first = re.compile(f"(.*){re.escape(folded(labels[0]))}", re.DOTALL)
    prefixes = [found[1] for name in sample if (found := first.fullmatch(folded(name)))]
    for prefix in sorted(prefixes, key=len):
        columns = [matches(prefix + label, sample) for label in labels]
        if all(len(found) == 1 for found in columns):
            names = probability_names(model)
            return {found[0]: ours for found, ours in zip(columns, names, strict=True)}
    return {}


def _source(shown: pd.Series, model: Model, place: int, proba: bool) -> str:
    """Labels where the sample shows labels and `proba` does not overrule it."""
    task, target = model.run["task"], model.run["targets"][place]
    if task == "regression":
        return target
    classes = model.pipeline.classes_[place] if task == "multilabel" else model.pipeline.classes_
    labels = as_category(pd.Series(classes)).str.lower().tolist()
    shown = shown.drop_duplicates().astype("str").str.strip().str.lower()
    # 0.0 is a probability where the labels are spelled 0 and 1.
    is_label = shown.isin(["", *labels, *(str(label).lower() for label in classes)])
    if not proba and (task == "multiclass" or is_label.all() or as_number(shown).isna().any()):
        return target
    if task == "multiclass":
        raise InputError(
            f"The sample has one column for {len(classes)} classes, so it cannot hold their "
            "probabilities. Leave out --proba."
        )
    if task == "multilabel":
        return f"p_{target}"
    return f"p_{classes[1] if labels in _NO_AND_YES else model.run['positive']}"


def _places(wanted: pd.Series, given: pd.Series) -> np.ndarray:
    """Where among the `given` ids each wanted one is."""
    asked, ids = wanted.astype("str"), given.astype("str")
    if not asked.isin(ids).all():
        asked, ids = as_category(asked), as_category(ids)
    if asked.equals(ids):
        return np.arange(len(ids))
    if ids.duplicated().any():
        raise InputError(
            f"Column {given.name!r} holds {given[ids.duplicated()].iloc[0]!r} more than once, so "
            "it cannot put the rows in the sample's order. Name another column with --id."
        )
    places = pd.Index(ids).get_indexer(pd.Index(asked))
    if (places < 0).any():
        raise InputError(
            f"The sample asks for the ids {listed(wanted[places < 0], most=3)}, which column "
            f"{given.name!r} of the table lacks. Check that the two files belong together."
        )
    return places
