"""What is known of people's programs: the shipped knowledge, and the user's own beside it."""

import gzip
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from crowdlearn.crowd.components import Component, Kind, estimator_class, is_plain, parameters_of
from crowdlearn.crowd.predictor import Predictor
from crowdlearn.errors import InputError
from crowdlearn.program.tree import from_json

FORMAT = 1
FILE = "knowledge.json"
SHIPPED = Path(__file__).with_name("shipped")
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class Knowledge:
    """The mined components by import path, and the models that predict which comes next."""

    components: dict[str, Component]
    transform_models: tuple[Predictor, ...]
    learner_models: tuple[Predictor, ...]

    def next_components(
        self, kind: Kind, previous: Sequence[str] = (), summary: Mapping[str, float] | None = None
    ) -> dict[str, float]:
        """The probability of each component of a kind, likeliest first.

        `previous` holds the import paths of the steps so far, and `summary` describes their
        output. Each folder of knowledge has an equal say, so a small team is not drowned out.
        """
        votes: dict[str, float] = {}
        for model in self.transform_models if kind == "transform" else self.learner_models:
            odds = model.probabilities(previous, summary)
            fitting = {path: p for path, p in odds.items() if self.components[path].kind == kind}
            for path, share in _shares(fitting).items():
                votes[path] = votes.get(path, 0.0) + share
        return dict(sorted(_shares(votes).items(), key=lambda item: -item[1]))


def load_knowledge(folders: Iterable[Path] = ()) -> Knowledge:
    """The shipped knowledge with that of `folders`, whose parameters come first."""
    parts = [_shipped(), *(_own(Path(folder)) for folder in folders)]
    counts: Counter[str] = Counter()
    components = {}
    for part in parts:
        for path, component in part.components.items():
            counts[path] += component.programs
            components[path] = replace(component, programs=counts[path])
    return Knowledge(
        components,
        tuple(model for part in parts for model in part.transform_models),
        tuple(model for part in parts for model in part.learner_models),
    )


def overview(folder: Path) -> dict[str, Any]:
    """How many programs a folder knows, and how many of them have each table, component, etc."""
    document = read_document(folder / FILE)
    try:
        counts = {title: document[title] for title in ["tables", "sequences", "metrics", "sources"]}
        counts["components"] = {path: c["programs"] for path, c in document["components"].items()}
        whole = {title: {k: int(n) for k, n in own.items()} for title, own in counts.items()}
        return {"programs": int(document["programs"]), **whole}
    except MALFORMED as error:
        raise damaged(folder, error) from error


def read_document(path: Path) -> dict[str, Any]:
    """One JSON file of a knowledge folder, if it is in today's format."""
    try:
        content = path.read_bytes()
        document = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)
        found = document["format"]
    except (OSError, EOFError, zlib.error, *MALFORMED) as error:
        raise InputError(
            f"{str(path.parent)!r} has no readable {path.name}. "
            "Name a folder that `crowdlearn learn` wrote."
        ) from error
    if found != FORMAT:
        raise InputError(
            f"{str(path)!r} has format {found!r}, and this version reads format {FORMAT}. "
            "Run `crowdlearn learn` again."
        )
    return document


def damaged(folder: Path, error: Exception) -> InputError:
    return InputError(
        f"The knowledge in {str(folder)!r} cannot be used: {error}. Run `crowdlearn learn` again."
    )


def parse(document: Mapping[str, Any], own: bool = False) -> Knowledge:
    components = {
        path: Component(path, entry["kind"], int(entry["programs"]), _params(entry["params"]), own)
        for path, entry in document["components"].items()
    }
    transform, learner = (Predictor(**document["models"][m]) for m in ["transform", "learner"])
    return Knowledge(components, (transform,), (learner,))


@cache
def _shipped() -> Knowledge:
    return parse(read_document(SHIPPED / FILE))


def _own(folder: Path) -> Knowledge:
    """A folder may come from anyone, so all that it names is checked before it is used."""
    document = read_document(folder / FILE)
    try:
        knowledge = parse(document, own=True)
        for component in knowledge.components.values():
            check(component.path, dict(component.params))
        for model in [*knowledge.transform_models, *knowledge.learner_models]:
            model.check(knowledge.components.keys())
    except MALFORMED as error:
        raise damaged(folder, error) from error
    return knowledge


def _params(params: Mapping[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple((name, from_json(value)) for name, value in params.items())


def check(path: str, params: Mapping[str, Any]) -> None:
    """Raise `ValueError` for anything but an estimator class with plain parameters."""
    if path in _shipped().components and not params:
        return
    estimator = estimator_class(path)
    if estimator is None:
        raise ValueError(f"{path!r} is not an estimator class")
    for name, value in params.items():
        if name not in parameters_of(estimator) or not is_plain(name, value):
            raise ValueError(f"{name}={value!r} is not a plain parameter of {path}")


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    total = sum(weights.values()) or 1.0
    return {path: weight / total for path, weight in weights.items()}
