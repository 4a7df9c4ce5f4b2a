"""Write a knowledge folder, and read its examples back in order to merge it."""

import gzip
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from crowdlearn.crowd.examples import Example, Slice, weights_of
from crowdlearn.crowd.knowledge import FILE, FORMAT, MALFORMED, check, damaged, read_document
from crowdlearn.crowd.renaming import kind_of
from crowdlearn.crowd.training import observations, train
from crowdlearn.program.tree import calls

EXAMPLES_FILE = "examples.json.gz"
MOST_SEQUENCES = 50


def write_knowledge(examples: Sequence[Example], folder: Path) -> None:
    knowledge = {
        "format": FORMAT,
        "programs": len(examples),
        "sources": _tally([example.credit] for example in examples),
        "tables": _tally([example.table] for example in examples),
        "components": _components(examples),
        "sequences": _tally((map(_title, e.slices) for e in examples), MOST_SEQUENCES),
        "metrics": _tally([m for piece in e.slices for m in piece.metrics] for e in examples),
        "models": {
            "transform": asdict(train(observations(examples, of_learners=False))),
            "learner": asdict(train(observations(examples, of_learners=True))),
        },
    }
    kept = json.dumps({"format": FORMAT, "examples": [asdict(example) for example in examples]})
    _replace(folder / EXAMPLES_FILE, gzip.compress(kept.encode(), mtime=0))
    _replace(folder / FILE, f"{json.dumps(knowledge, indent=1)}\n".encode())


def read_examples(folder: Path) -> list[Example]:
    document = read_document(folder / EXAMPLES_FILE)
    try:
        examples = [Example.from_dict(entry) for entry in document["examples"]]
        steps = [step for example in examples for piece in example.slices for step in piece.steps]
        for path, params in {(step.path, tuple(step.params.items())) for step in steps}:
            check(path, dict(params))
    except MALFORMED as error:
        raise damaged(folder, error) from error
    return examples


def _tally(programs: Iterable[Iterable[str]], most: int | None = None) -> dict[str, int]:
    """How many programs have each name, the commonest first."""
    return dict(Counter(name for names in programs for name in sorted({*names})).most_common(most))


def _title(piece: Slice) -> str:
    return " > ".join(call.class_name for call in calls(piece.program))


def _components(examples: Sequence[Example]) -> dict[str, dict[str, Any]]:
    """For each, how many programs use it, and the parameters that most of them give it."""
    programs: Counter[str] = Counter()
    votes: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for example, weight in zip(examples, weights_of(examples), strict=True):
        steps = [step for piece in example.slices for step in piece.steps]
        programs.update(sorted({step.path for step in steps}))
        for path, params in sorted({(step.path, json.dumps(step.params)) for step in steps}):
            votes[path][params] += weight
    return {
        path: {"kind": kind_of(path), "programs": count, "params": _commonest(votes[path])}
        for path, count in programs.most_common()
    }


def _commonest(votes: dict[str, float]) -> dict[str, Any]:
    """A setting that most people do not share was tuned to one table, so the defaults stand."""
    params = max(votes, key=votes.__getitem__)
    return json.loads(params) if 2 * votes[params] > sum(votes.values()) else {}


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)
