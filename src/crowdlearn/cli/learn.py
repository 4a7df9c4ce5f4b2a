"""`crowdlearn learn` and `crowdlearn crowd`."""

import json
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from crowdlearn.cli.common import Json, Scheduler, say, show
from crowdlearn.errors import InputError

if TYPE_CHECKING:
    from crowdlearn.crowd.corpus import Outcome

MOST_LISTED = 12
MOST_CASES = 3


def learn(
    folders: Annotated[
        list[Path],
        Argument(metavar="FOLDER...", help="Scripts and notebooks, or knowledge to merge."),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write the knowledge to.")],
    data: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Where the tables are, if not in FOLDER.")
    ] = None,
    python: Annotated[
        Path | None, Option(metavar="EXE", help="The interpreter to run the programs with.")
    ] = None,
    trust: Annotated[
        bool, Option("--trust", help="Run the programs even where there is no sandbox.")
    ] = False,
    time: Annotated[
        int, Option(metavar="SECONDS", min=1, max=86_400, help="The limit for each program.")
    ] = 60,
    jobs: Annotated[int | None, Option(metavar="N", min=1, help="Programs run at once.")] = None,
    scheduler: Scheduler = None,
) -> None:
    """Run people's programs in a sandbox, and learn which components they choose."""
    from crowdlearn.crowd import learning
    from crowdlearn.crowd.tracing import Running

    running = Running(python, trust, time, jobs, scheduler)
    say("Screening the programs.")
    learned = learning.learn(folders, out, data or [], running, _say_progress)
    if learned.outcomes:
        _show_outcomes(learned.outcomes)
        say(f"Every program's outcome is in {out / learning.TRACES / learning.OUTCOMES_FILE}.")
    if not learned.examples:
        raise InputError(
            f"No program in {', '.join(repr(str(folder)) for folder in folders)} could be used. "
            "Name a folder of .py or .ipynb files that fit a learner, and their tables with --data."
        )
    show(f"Wrote the knowledge of {len(learned.examples):,} programs to {out}.")


def crowd(
    folder: Annotated[
        Path | None, Argument(metavar="[DIR]", help="What `learn` wrote, or else what is shipped.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what is known: programs, tables, components and the commonest sequences."""
    from crowdlearn.crowd.knowledge import SHIPPED, overview

    known = overview(folder or SHIPPED)
    if as_json:
        show(json.dumps(known | {"tables": list(known["tables"])}))
        return
    show(f"{known['programs']:,} programs on {len(known['tables']):,} tables")
    for title in ["tables", "components", "sequences", "metrics", "sources"]:
        _show_counts(title, known[title])


def _say_progress(done: int, total: int, outcome: "Outcome") -> None:
    say(f"[{done}/{total}] {outcome.path}: {_verdict(outcome)}")


def _verdict(outcome: "Outcome") -> str:
    if not outcome.used:
        return outcome.reason
    return f"used, but {outcome.reason}" if outcome.reason else "used"


def _show_outcomes(outcomes: list["Outcome"]) -> None:
    show(f"Used {sum(outcome.used for outcome in outcomes):,} of {len(outcomes):,} programs.")
    troubled = defaultdict(list)
    for outcome in outcomes:
        if outcome.reason:
            troubled[_verdict(outcome)].append(outcome)
    for verdict, cases in sorted(troubled.items(), key=lambda item: -len(item[1])):
        show(f"{len(cases):6,}  {verdict}")
        for case in cases[:MOST_CASES]:
            detail = " ".join(case.detail.split())[:120]
            show(f"{'':10}{case.path}{f' ({detail})' if detail else ''}")


def _show_counts(title: str, counts: dict[str, Any]) -> None:
    show(f"\n{title.capitalize()}, by programs")
    for name, count in list(counts.items())[:MOST_LISTED]:
        show(f"{count:6,}  {name}")
    if len(counts) > MOST_LISTED:
        show(f"{'':8}and {len(counts) - MOST_LISTED:,} more (see --json)")
