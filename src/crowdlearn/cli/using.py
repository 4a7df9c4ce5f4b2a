"""What `predict`, `score` and `refit` share: their messages, their progress and their verdict."""

import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from crowdlearn.cli.common import say
from crowdlearn.cli.summary import figure

QUIET_ROWS = 500_000
"""Off a terminal, progress is a line for this many rows."""
_VERDICTS = {
    "similar": "this one is the same, within what chance explains",
    "better": "this one is better, by more than chance explains",
    "worse": "this one is worse, by more than chance explains",
    None: "this one cannot be compared with it",
}


@contextmanager
def plain_warnings() -> Iterator[None]:
    """Say each of the pipeline's warnings once, without a file name and a line of code."""
    said = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if (text := str(message)) not in said:
            said.add(text)
            say(f"Warning: {text}")

    with warnings.catch_warnings():
        warnings.showwarning = show
        yield


@contextmanager
def progress_bar() -> Iterator[Callable[[int, float], None]]:
    """A function to call with the rows and the share of the file that are done."""
    if not sys.stderr.isatty():
        marks = {0}

        def report(rows: int, share: float) -> None:
            if rows // QUIET_ROWS not in marks:
                marks.add(rows // QUIET_ROWS)
                say(f"{rows:,} rows ({share:.0%})")

        yield report
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("0 rows", total=1)

        def advance(rows: int, share: float) -> None:
            bar.update(task, completed=share, description=f"{rows:,} rows")
            if share == 1:  # The results may go to this terminal too.
                bar.stop()

        yield advance


def verdict(facts: dict[str, Any], rows: str, notes: Sequence[str]) -> dict[str, Sequence[str]]:
    """The sections that `score` and `refit` print. `rows` says what the score is for."""
    original = facts["original"]
    better = "higher" if facts["higher_is_better"] else "lower"
    return {
        "Score": [
            _stated(facts, rows),
            f"a dummy gets {figure(facts['dummy_score'])}; {better} is better",
        ],
        "Original": [
            _stated(original, f"expected from {original['rows']:,} rows"),
            _VERDICTS[facts["comparison"]],
        ],
        "Shifted": facts["shifts"] or ["no column that was checked differs much from training"],
        "Notes": notes,
    }


def sections(texts: dict[str, Sequence[str]]) -> str:
    return "\n".join(
        f"{heading * (place == 0):<10}{line}"
        for heading, lines in texts.items()
        for place, line in enumerate(lines)
    )


def _stated(facts: dict[str, Any], rows: str) -> str:
    low, high = map(figure, facts["interval"])
    interval = "" if None in facts["interval"] else f" (95% interval {low} to {high})"
    return f"{facts['metric']} {figure(facts['score'])} {rows}{interval}"
