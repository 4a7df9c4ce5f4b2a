"""Cut a trace into pipelines, one for each learner (the paper's Algorithm 1)."""

import hashlib
from collections.abc import Iterator
from math import isfinite
from typing import Any

from crowdlearn.crowd.components import WORD
from crowdlearn.crowd.corpus import Script
from crowdlearn.crowd.datafiles import TABLE_SUFFIXES
from crowdlearn.crowd.examples import Example, Slice, Step
from crowdlearn.crowd.renaming import current_params, current_path, kind_of

Event = dict[str, Any]


def slice_trace(script: Script, events: list[Event]) -> Example | None:
    """None if no learner was fitted on a table."""
    slices: dict[str, Slice] = {}
    tables = []
    for seed in _of_kind(events, "learner"):
        # The tracer lists indirect dependencies too, so one look back is the whole slice.
        backward = [event for event in events if event["id"] in seed["needs"]]
        forward = [event for event in events if seed["id"] in event.get("needs", ())]
        table = _table(backward, events)
        if table and (steps := _steps([*_of_kind(backward, "step"), seed], table)):
            metrics = {event["name"] for event in _of_kind(forward, "metric")}
            piece = Slice(steps, tuple(sorted(filter(WORD.fullmatch, metrics))))
            slices.setdefault(repr(piece.program), piece)
            tables.append(_title(table))
    if not slices:
        return None
    digest = hashlib.sha256(script.source.encode()).hexdigest()[:16]
    return Example(digest, script.credit, max(tables, key=tables.count), tuple(slices.values()))


def _of_kind(events: list[Event], kind: str) -> Iterator[Event]:
    return (event for event in events if event["event"] == kind)


def _table(backward: list[Event], events: list[Event]) -> Event | None:
    """The first table that fed a learner. Texts that were cleaned one by one lose theirs."""
    has_text = any(event["name"].endswith("Vectorizer") for event in backward)
    fallback = next(_of_kind(events, "table"), None) if has_text else None
    return next(_of_kind(backward, "table"), fallback)


def _title(table: Event) -> str:
    """What a table was read from can also be a query or its very cells, which are not kept."""
    name = table["name"]
    is_file = name.endswith(TABLE_SUFFIXES) or (name.startswith("load_") and WORD.fullmatch(name))
    return f"{name[:60] if is_file else 'unnamed'} {table['digest']}"


def _steps(events: list[Event], table: Event) -> tuple[Step, ...]:
    """Each component once, where it is first used; nothing if the learner is not known today."""
    seed, steps = events[-1], dict[str, Step]()
    # The tracer works on a sample of the rows.
    shared = seed["target"] | ({"rows": table["rows"]} if table["rows"] else {})
    for event in events:
        path = current_path(event["name"], event["params"])
        kinds = ("classifier", "regressor") if event is seed else ("transform",)
        if path and kind_of(path) in kinds:
            params = current_params(path, event["params"])
            steps.setdefault(path, Step(path, params, _rounded(event["summary"] | shared)))
        elif event is seed:
            return ()
    return tuple(steps.values())


def _rounded(summary: dict[str, float]) -> dict[str, float]:
    return {
        name: float(f"{value:.3g}")
        for name, value in summary.items()
        if WORD.fullmatch(name) and isfinite(value)
    }
