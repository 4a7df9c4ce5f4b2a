"""Chains of mined transforms, each routed to the columns that it can take."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from crowdlearn.program.shape import CATEGORIES, NUMERIC, Shape
from crowdlearn.program.tree import Call, Columns, Program, call, chain

IMPUTER = call("sklearn.impute.SimpleImputer")
FOR_NEW_CATEGORIES: dict[str, dict[str, Any]] = {
    "OneHotEncoder": {"handle_unknown": "ignore", "drop": None},
    "OrdinalEncoder": {"handle_unknown": "use_encoded_value", "unknown_value": -1},
}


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
    def program(self) -> Program:
        if self.shape.sparse_width:
            return chain(*self.numbers)
        routes: list[Any] = []
        if self.shape.numbers:
            # Trials show which programs bear gaps only if the table has some, and new rows may.
            guard = [] if self.shape.has_gaps else [IMPUTER]
            routes.append((chain(*guard, *self.numbers), NUMERIC))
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
        elif shape.has_gaps or not name.endswith("Imputer"):
            if self._reads_strings:
                yield replace(self, whole=(*self.whole, step))
            if shape.numbers or shape.sparse_width:
                yield replace(self, numbers=(*self.numbers, step))

    @property
    def _reads_strings(self) -> bool:
        return bool(self.encoder or self.vectorizer)
