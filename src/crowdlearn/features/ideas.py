"""The features that people often write, as source text for a given table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations, permutations, product
from typing import TypeAlias

import pandas as pd

from crowdlearn.features.config import Config
from crowdlearn.features.files import digest, slug
from crowdlearn.table.names import words_of

LEADERS = 8
"""Ideas combine this many of the most important numbers, and as many categories."""
CONTEXT = 12
"""Residuals are those of a model of this many of the most important columns."""
LONGEST_NAME = 60
PLACE_WORDS = {"lat", "latitude", "lon", "long", "lng", "longitude"}
FILL = 'SimpleImputer(strategy="median")'
FILE = """from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler, TargetEncoder

from crowdlearn.features import Feature, GroupStatistic, NearResiduals, OutOfFold, Rolling

feature = Feature(
    {input!r},
    {steps},
    description={description!r},
    source="crowdlearn project suggest",
)
"""
Space: TypeAlias = tuple[tuple[str, ...], str | None]
"""The columns in which rows are near, and the group that they have to share."""


@dataclass(frozen=True)
class Idea:
    kind: str
    description: str
    input: str | tuple[str, ...]
    steps: str
    steps_for_classes: str = ""
    is_of_residuals: bool = False
    """Whether its input serves only to turn the target into residuals."""

    @property
    def name(self) -> str:
        name = slug(self.description)
        if self.description.isascii() and len(self.description) <= LONGEST_NAME:
            return name
        return f"{name}_{digest(self.description)[:6]}"  # The slug alone may be another's too.

    def source(self, classes: bool) -> str:
        return FILE.format(
            input=self.input if isinstance(self.input, str) else list(self.input),
            steps=(classes and self.steps_for_classes) or self.steps,
            description=self.description,
        )


def ideas_for(rows: pd.DataFrame, config: Config, in_logs: bool) -> Iterator[Idea]:
    """`rows` has the most important columns first."""
    levels = rows.nunique()
    numbers = [name for name in rows.select_dtypes("number") if levels[name] > 2]
    whole = [name for name in rows.select_dtypes("number") if not (rows[name] % 1).any()]
    labels = {*whole, *rows.select_dtypes("str")}
    groups = [name for name in rows if name in labels and 1 < levels[name] < len(rows) / 4]
    dates = list(rows.select_dtypes("datetime"))
    yield from _arithmetic(numbers[:LEADERS])
    yield from _date_gaps(dates[:LEADERS])
    yield from _group_statistics(numbers[: LEADERS // 2], groups[:LEADERS])
    yield from _neighbours(numbers)
    if config.task == "multiclass":
        return
    if config.order_by:  # New rows will have no neighbours in time, only a past.
        yield from _recent_targets(config)
        numbers, dates = [name for name in numbers if name != config.order_by], []
    context = [name for name in rows if name in groups or rows[name].dtype != "str"][:CONTEXT]
    repeated = [name for name in dates[:2] if 1 < levels[name] < len(rows) / 2]
    for near, by in _spaces(numbers, dates[:2], [*groups[:LEADERS], *repeated]):
        yield _residuals(near, by, context, in_logs)


def _arithmetic(numbers: list[str]) -> Iterator[Idea]:
    for a, b in permutations(numbers, 2):
        ratio = f"lambda df: df[{a!r}] / df[{b!r}].where(df[{b!r}] != 0)"
        yield Idea("ratio", f"{a} over {b}", (a, b), f"[{ratio}, {FILL}]")
    for a, b in combinations(numbers, 2):
        for kind, word, sign in [
            ("sum", "minus", "-"),
            ("sum", "plus", "+"),
            ("product", "times", "*"),
        ]:
            steps = f"[lambda df: df[{a!r}] {sign} df[{b!r}], {FILL}]"
            yield Idea(kind, f"{a} {word} {b}", (a, b), steps)


def _date_gaps(dates: list[str]) -> Iterator[Idea]:
    for a, b in combinations(dates, 2):
        gap = f"lambda df: (df[{b!r}] - df[{a!r}]).dt.total_seconds() / 86400"
        yield Idea("date gap", f"Days from {a} to {b}", (a, b), f"[{gap}, {FILL}]")


def _group_statistics(numbers: list[str], groups: list[str]) -> Iterator[Idea]:
    for number, group in product(numbers, groups):
        if number != group:
            steps = f"[GroupStatistic({group!r}, 'mean'), {FILL}]"
            yield Idea("group", f"Mean {number} by {group}", number, steps)
            steps = f"[GroupStatistic({group!r}, 'mean', relative=True), {FILL}]"
            yield Idea("group", f"{number} above its mean by {group}", number, steps)
    for keys in [*combinations(groups, 2), *combinations(groups[:5], 3)]:
        named = " and ".join(keys)
        steps = f"GroupStatistic({list(keys)!r}, 'size')"
        yield Idea("count", f"Rows with the same {named}", keys[0], steps)
        joined = ' + "|" + '.join(f"df[{key!r}].astype(str)" for key in keys)
        steps = f"[lambda df: {joined}, TargetEncoder()]"
        yield Idea("target", f"Mean target by {named}", keys, steps)


def _neighbours(numbers: list[str]) -> Iterator[Idea]:
    spaces = [*(tuple(numbers[:size]) for size in (2, 3, 5, 16)), _place(numbers)]
    for space in dict.fromkeys(space for space in spaces if len(space) > 1):
        amounts, classes = (
            f"[{FILL}, StandardScaler(), OutOfFold(KNeighbors{model}(10, weights='distance'))]"
            for model in ("Regressor", "Classifier")
        )
        named = " and ".join(space) if len(space) < 4 else f"the {len(space)} main numbers"
        yield Idea("neighbours", f"Mean target of rows near in {named}", space, amounts, classes)


def _recent_targets(config: Config) -> Iterator[Idea]:
    series = f"order_by={config.order_by!r}" + (f", by={config.group!r}" if config.group else "")
    for window in (1, 4, 12):
        steps = f"[Rolling({window}, lag={max(config.horizon, 1)}, {series}), {FILL}]"
        yield Idea("past", f"Mean target of the latest {window} known", config.target, steps)


def _spaces(numbers: list[str], dates: list[str], groups: list[str]) -> Iterator[Space]:
    lines = [*numbers[: LEADERS // 2], *dates]
    nears = [*zip(lines), *combinations(numbers[:6], 2), tuple(numbers[:4]), _place(numbers)]
    yield from ((near, None) for near in dict.fromkeys(nears) if near)
    yield from (((line,), group) for line, group in product(lines, groups) if line != group)


def _residuals(near: tuple[str, ...], by: str | None, context: list[str], in_logs: bool) -> Idea:
    # Within a group, what matters is how it differs from the others, so the trees take out what
    # `near` does in all of them. Without one, that effect is the very thing to be measured.
    inputs = [*context, *near, by] if by else [name for name in context if name not in near]
    is_place = len(_place(near)) == len(near) > 1
    arguments = [f"near={list(near)!r}", *[f"by={by!r}"] * bool(by), *["in_logs=True"] * in_logs]
    return Idea(
        "residuals in a group" if by else "place" if is_place else "residuals",
        f"Residuals near in {' and '.join(near)}" + (f" by {by}" if by else ""),
        tuple(dict.fromkeys(inputs)),
        f"NearResiduals({', '.join(arguments)})",
        is_of_residuals=True,
    )


def _place(numbers: Iterable[str]) -> tuple[str, ...]:
    return tuple(name for name in numbers if PLACE_WORDS.intersection(words_of(name)))
