"""Classes or numbers: the task that a target's cells imply."""

from typing import Literal, get_args

import numpy as np
import pandas as pd

from crowdlearn.errors import InputError, listed, unknown
from crowdlearn.table import tidy
from crowdlearn.table.limits import MOST_CLASSES
from crowdlearn.table.names import words_of
from crowdlearn.table.spelling import (
    AMOUNT,
    BARE_AMOUNT,
    MOSTLY,
    filled_counts,
    number_spelling,
    plain_numbers,
    share,
)

Task = Literal["binary", "multiclass", "multilabel", "regression"]
MOST_NUMBERED_CLASSES = 20
CLASS_WORDS = {"class", "category", "type", "code", "id", "species", "topic", "cluster"}


def as_amounts(cells: pd.Series) -> np.ndarray:
    """The numbers in a column, however they are spelled, with NaN for other cells."""
    if (numbers := plain_numbers(cells)) is not None:
        return numbers
    is_amount = cells.astype("str").str.strip().str.fullmatch(f"{AMOUNT}|True|False")
    return number_spelling(filled_counts(cells)).read(cells).where(is_amount).to_numpy()


def looks_like_quantity(cells: pd.Series) -> bool:
    numbers = as_amounts(cells)
    distinct = np.unique(numbers[~np.isnan(numbers)])
    if np.isnan(numbers).mean() > 1 - MOSTLY or len(distinct) <= 2:
        return False
    named_as_class = CLASS_WORDS.intersection(words_of(str(cells.name))[-1:])
    if named_as_class and not (distinct % 1).any() and len(cells) >= 10 * len(distinct):
        return False
    if len(distinct) > MOST_NUMBERED_CLASSES:
        return True
    if share(filled_counts(cells), BARE_AMOUNT) < MOSTLY:
        return False  # "3 stars", "1st"
    scattered = len(distinct) > 10 and np.ptp(distinct) > 2 * len(distinct)
    return bool((distinct % 1).any() or scattered or len(cells) < 3 * len(distinct))


def choose_task(kept: pd.DataFrame, task: str | None, classify: bool | None) -> Task:
    if task is not None and task not in get_args(Task):
        raise unknown("task", task, get_args(Task))
    if task is not None and classify is not None and classify == (task == "regression"):
        kind = "classes" if classify else "numbers"
        raise InputError(f"The task is {task}, but the metric is for {kind}. Change one of them.")
    if task == "regression" or classify is False:
        return "regression"
    counts = {name: count_labels(kept[name]) for name in kept}
    name = max(counts, key=counts.__getitem__)
    several, classes = len(counts) > 1, counts[name]
    if (
        task is None
        and not classify
        and classes > 2
        and (several or looks_like_quantity(kept[name]))
    ):
        return "regression"
    if task is not None and several != (task == "multilabel"):
        needs = "one target" if several else "several targets"
        raise InputError(f"--task {task} needs {needs}, not {listed(counts)}. Check --target.")
    if classes > 2 and (several or task == "binary"):
        raise InputError(
            f"The target {name!r} has {classes:,} values, but a {task or 'multilabel'} task "
            "needs two. Change --task or --target."
        )
    if classes > MOST_CLASSES or (classes > 50 and classes > 0.9 * len(kept)):
        raise InputError(
            f"The target {name!r} has {classes:,} classes in {len(kept):,} rows. Classes must "
            f"repeat, and the limit is {MOST_CLASSES:,}. Check --target or, for a continuous "
            "target, use --task regression."
        )
    return "multilabel" if several else "binary" if classes == 2 else "multiclass"


def count_labels(cells: pd.Series) -> int:
    labels = pd.Series(cells.astype("str").unique())
    spelled = tidy.as_category(labels)
    return int(spelled.mask(spelled == "", labels).nunique())
