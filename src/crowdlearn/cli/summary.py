"""What `fit` says when it is done."""

import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crowdlearn.errors import listed

MOST_LINES = 12


def summary(run: dict[str, Any], folder: Path, seconds: float) -> str:
    lines = []
    for heading, texts in {
        "Task": _task(run),
        "Score": _score(run),
        "Members": _members(run),
        "Left out": _left_out(run),
        "Notes": _notes(run),
        "Saved": [
            f"{folder / 'pipeline.py'}, after {len(run['trials'])} trials in {seconds:.1f} s"
        ],
        "Next": [f"crowdlearn predict {shlex.quote(str(folder))} NEW.csv --out predictions.csv"],
    }.items():
        lines += [f"{heading * (place == 0):<10}{text}" for place, text in enumerate(texts)]
    return "\n".join(lines)


def figure(number: float | None) -> str:
    if number is None:
        return "unknown"
    return f"{number:,.0f}" if 1000 <= abs(number) < 1e12 else f"{number:.4g}"


def _task(run: dict[str, Any]) -> Iterator[str]:
    yield f"{run['task']}: {listed(run['targets'])}, from {run['rows']:,} rows (change with --task)"
    if run["positive"] is not None:
        yield f"the positive class is {run['positive']!r} (change with --positive)"


def _score(run: dict[str, Any]) -> Iterator[str]:
    low, high = map(figure, run["interval"])
    better = "higher" if run["higher_is_better"] else "lower"
    yield f"{run['metric']} {figure(run['score'])} on new rows (95% interval {low} to {high})"
    yield f"a dummy gets {figure(run['dummy_score'])}; {better} is better"
    if split := run["other_split"]:
        look = "grouped" if split["flag"] == "--group" else "ordered in time"
        yield f"The rows look {look} by {split['column']!r}."
        if "score" in split:
            yield (
                f"Split that way, {split['name']} gets {figure(split['score'])}, "
                f"not {figure(split['usual_score'])}."
            )
        yield f"If new rows will be too, pass {split['flag']} {shlex.quote(split['column'])}."


def _members(run: dict[str, Any]) -> Iterator[str]:
    for member in run["members"]:
        trial = run["trials"][member["trial"]]
        yield f"{member['weight']:>4.0%}  {trial['name']} (alone {figure(trial['score'])})"


def _left_out(run: dict[str, Any]) -> Iterator[str]:
    # Leaks come first, so that a long list never hides one.
    reasons = sorted(run["left_out"].items(), key=lambda pair: "leak" not in pair[1])
    yield from (f"{name!r}: {reason}" for name, reason in reasons[:MOST_LINES])
    if len(reasons) > MOST_LINES:
        yield f"and {len(reasons) - MOST_LINES:,} more, listed in run.json"
    if any("leak" in reason for _, reason in reasons):
        yield "Bring a column back with --keep."


def _notes(run: dict[str, Any]) -> Iterator[str]:
    yield from run["notes"][:MOST_LINES]
    if run["fitted_rows"] < run["rows"]:
        lack = run.get("limited_by", "time")
        advice = "raise --time" if lack == "time" else "lower --jobs or raise --memory"
        yield f"There was {lack} to fit on {run['fitted_rows']:,} rows. For more, {advice}."
    if run["interrupted"]:
        yield "The search was interrupted, and this is the best that it had found."
