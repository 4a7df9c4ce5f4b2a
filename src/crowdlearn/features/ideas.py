"""The features that people often write, as source text for a given table."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, permutations, product

import pandas as pd

from crowdlearn.features.files import slug
from crowdlearn.table.names import words_of

LEADERS = 8
"""Ideas combine this many of the most important numbers, and as many categories."""
PLACE_WORDS = {"lat", "latitude", "lon", "long", "lng", "longitude"}
FILL = 'SimpleImputer(strategy="median")'
FILE = """from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler, TargetEncoder

from crowdlearn.features import Feature, GroupStatistic, OutOfFold

feature = Feature(
    {input!r},
    {steps},
    description={description!r},
    source="crowdlearn project suggest",
)
"""


@dataclass(frozen=True)
class Idea:
    kind: str
    description: str
    input: str | tuple[str, ...]
    steps: str
    steps_for_classes: str = ""

    @property
    def name(self) -> str:
        return slug(self.description)

    def source(self, classes: bool) -> str:
        return FILE.format(
            input=self.input if isinstance(self.input, str) else list(self.input),
            steps=(classes and self.steps_for_classes) or self.steps,
            description=self.description,
        )


def ideas_for(rows: pd.DataFrame) -> Iterator[Idea]:
    """`rows` has the most important columns first."""
    levels = rows.nunique()
    numbers = [name for name in rows.select_dtypes("number") if levels[name] > 2]
    whole = [name for name in rows.select_dtypes("number") if not (rows[name] % 1).any()]
    labels = {*whole, *rows.select_dtypes("str")}
    groups = [name for name in rows if name in labels and 1 < levels[name] < len(rows) / 4]
    yield from _arithmetic(numbers[:LEADERS])
    yield from _date_gaps(list(rows.select_dtypes("datetime"))[:LEADERS])
    yield from _group_statistics(numbers[: LEADERS // 2], groups[:LEADERS])
    yield from _neighbours(numbers)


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
    place = tuple(name for name in numbers if PLACE_WORDS.intersection(words_of(name)))
    spaces = [*combinations(numbers[:5], 2), *(tuple(numbers[:size]) for size in (3, 5, 16)), place]
    for space in dict.fromkeys(space for space in spaces if len(space) > 1):
        amounts, classes = (
            f"[{FILL}, StandardScaler(), OutOfFold(KNeighbors{model}(10, weights='distance'))]"
            for model in ("Regressor", "Classifier")
        )
        named = " and ".join(space) if len(space) < 4 else f"the {len(space)} main numbers"
        yield Idea("neighbours", f"Mean target of rows near in {named}", space, amounts, classes)
