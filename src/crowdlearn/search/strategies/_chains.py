"""Chains of mined transforms, each routed to the columns that it can take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from crowdlearn.program.naming import snake_case
from crowdlearn.program.shape import CATEGORIES, NUMERIC, Shape
from crowdlearn.program.tree import Call, Columns, Program, call, chain

IMPUTER = call("sklearn.impute.SimpleImputer")
TO_ONE = call("sklearn.preprocessing.MaxAbsScaler")
FOR_NEW_CATEGORIES: dict[str, dict[str, Any]] = {
    "OneHotEncoder": {"handle_unknown": "ignore", "drop": None},
    "OrdinalEncoder": {"handle_unknown": "use_encoded_value", "unknown_value": -1},
}
RESCALERS = ("Scaler", "FunctionTransformer", "PowerTransformer", "QuantileTransformer")
"""These keep the order of each column's values. The mined function is the logarithm."""


@dataclass(frozen=True)
class Chain:
    """The transforms before a learner. Strings that none of them reads are left out."""

    shape: Shape
    numbers: tuple[Call, ...] = ()
    encoder: Call | None = None
    vectorizer: Call | None = None
    whole: tuple[Call, ...] = ()

    @property
    def is_empty(self) -> bool:
        """Whether a learner would get no column."""
        return not (self.shape.numbers or self.shape.sparse_width or self._reads_strings)

    @property
    def leaves_strings(self) -> bool:
        unread = [(self.shape.categories, self.encoder), (self.shape.texts, self.vectorizer)]
        return any(columns and not step for columns, step in unread)

    @property
    def ignores_strings(self) -> bool:
        """Whether the table has strings, and none of them is read."""
        return self.leaves_strings and not self._reads_strings

    @property
    def unscaled(self) -> "Chain":
        """Without the last steps that only rescale, which make no difference to a tree."""
        whole = _unscaled(self.whole)
        return replace(
            self, whole=whole, numbers=self.numbers if whole else _unscaled(self.numbers)
        )

    @property
    def program(self) -> Program:
        steps = filter(None, [*self.numbers, self.encoder, self.vectorizer, *self.whole])
        name = "_and_".join(snake_case(step.class_name) for step in steps) or "plain"
        return replace(self._routed(), name=f"{name}_features")

    def _routed(self) -> Program:
        if self.shape.sparse_width:
            return chain(*self.numbers)
        routes: list[Any] = []
        if self.shape.numbers:
            # New rows may have gaps, whether or not the table does.
            guard = [] if _any_named("Imputer", self.numbers) else [IMPUTER]
            # Beside counts of words, one column in the thousands drowns out all the rest.
            is_loud = self.vectorizer and not _any_named("Scaler", self.numbers)
            routes.append((chain(*guard, *self.numbers, *([TO_ONE] if is_loud else [])), NUMERIC))
        if self.encoder:
            routes.append((self.encoder, CATEGORIES))
        if self.vectorizer:
            routes += [(self.vectorizer, name) for name, _ in self.shape.texts]
        return chain(Columns(tuple(routes)), *self.whole)

    def extensions(self, step: Call) -> Iterator["Chain"]:
        """The ways to add a step: on the whole matrix and, should that fail, by column."""
        name, shape = step.class_name, self.shape
        if name.endswith("Vectorizer"):
            if shape.texts and not self.vectorizer:
                yield replace(self, vectorizer=step)
        elif name.endswith("Encoder"):
            if shape.categories and not self.encoder:
                yield replace(self, encoder=step.set(**FOR_NEW_CATEGORIES.get(name, {})))
        elif name.endswith("Imputer"):
            if shape.has_gaps and step != IMPUTER and not _any_named("Imputer", self.numbers):
                yield replace(self, numbers=(step, *self.numbers))
        elif not (name.endswith("Scaler") and _any_named("Scaler", self.numbers + self.whole)):
            if self._reads_strings:
                yield replace(self, whole=(*self.whole, step))
            if shape.numbers or shape.sparse_width:
                yield replace(self, numbers=(*self.numbers, step))

    @property
    def _reads_strings(self) -> bool:
        return bool(self.encoder or self.vectorizer)


def _any_named(ending: str, steps: tuple[Call, ...]) -> bool:
    return any(step.class_name.endswith(ending) for step in steps)


def _unscaled(steps: tuple[Call, ...]) -> tuple[Call, ...]:
    return _unscaled(steps[:-1]) if steps and steps[-1].path.endswith(RESCALERS) else steps
