"""`crowdlearn fit`."""

import gc
import sys
from pathlib import Path
from time import time as now
from typing import Annotated, Any

from typer import Option

from crowdlearn.cli.common import Encoding, Force, Missing, Scheduler, Sheet, TableArgument, show
from crowdlearn.errors import InputError

START_UP = 0.1
"""Seconds that Python has taken before it can look at a clock."""


def _option(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, show_default=False)


def fit(
    table: TableArgument,
    target: Annotated[list[str], _option("COL", "What to predict. Repeat it for several.")],
    out: Annotated[Path, Option(metavar="DIR", help="The model folder.")] = Path("model"),
    time: Annotated[float | None, _option("SECONDS", "For the whole command (60).")] = None,
    trials: Annotated[int | None, _option("N", "Try N programs, untimed and repeatably.")] = None,
    metric: Annotated[str | None, _option("NAME", "By default log_loss or rmse.")] = None,
    task: Annotated[
        str | None, _option("NAME", "binary, multiclass, multilabel or regression.")
    ] = None,
    positive: Annotated[str | None, _option("LABEL", "By default the rarer class.")] = None,
    drop: Annotated[list[str] | None, _option("COL", "Leave a column out.")] = None,
    keep: Annotated[
        list[str] | None, _option("COL", "Use a column that looks like a leak.")
    ] = None,
    role: Annotated[
        list[str] | None, _option("COL=ROLE", "number, category, text, datetime, id or constant.")
    ] = None,
    group: Annotated[str | None, _option("COL", "Rows that share it stay in one fold.")] = None,
    order_by: Annotated[
        str | None, _option("COL", "Train on the past, validate on the future.")
    ] = None,
    weight: Annotated[str | None, _option("COL", "How much each row counts.")] = None,
    max_members: Annotated[int, Option(metavar="N", help="The most models to blend.")] = 6,
    libraries: Annotated[str, _option("NAME,...", "Use only these, besides sklearn.")] = "",
    strategy: Annotated[str, Option(metavar="NAME", help="How to search.")] = "auto",
    grammar: Annotated[str, Option(metavar="NAME|FILE", help="What to search.")] = "default",
    depth: Annotated[int | None, _option("N", "How deep the grammar may go.")] = None,
    crowd: Annotated[list[Path] | None, _option("DIR", "Knowledge that `learn` wrote.")] = None,
    features: Annotated[Path | None, _option("PROJECT", "Use a team's features.")] = None,
    seed: Annotated[int, Option(metavar="N", help="For folds, search and learners.")] = 0,
    jobs: Annotated[int | None, _option("N", "Trials at once (the cores, up to 8).")] = None,
    memory: Annotated[
        float | None, _option("GB", "For each trial (a share of what is free).")
    ] = None,
    scheduler: Scheduler = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    missing: Missing = None,
    resume: Annotated[bool, Option("--resume", help="Go on with a run that was killed.")] = False,
    force: Force = False,
) -> None:
    """Search for a program that predicts the target, and save it."""
    started = now() - START_UP
    if time is not None and trials is not None:
        raise InputError("--time and --trials are two ways to end the search. Give one of them.")
    gc.disable()  # The imports make a million objects, none of them garbage.
    from crowdlearn.cli.progress import progress_display
    from crowdlearn.cli.summary import summary
    from crowdlearn.cli.using import plain_warnings
    from crowdlearn.model import folder
    from crowdlearn.model.fitting import fit_table, workers
    from crowdlearn.model.preparing import Examples
    from crowdlearn.model.settings import Settings
    from crowdlearn.table.reading import ReadOptions, open_table
    from crowdlearn.table.schema import ColumnChoices

    folder.check_writable(out, force, [table])
    reading = ReadOptions(encoding, sheet, tuple(missing or ()))
    roles = tuple(map(_role, role or ()))
    dropped, kept = tuple(drop or ()), tuple(keep or ())
    extension = None
    if features:
        from crowdlearn.features import attach

        with plain_warnings():
            extension = attach(features)
    settings = Settings(
        time=Settings.time if time is None else time,
        trials=trials,
        metric=metric,
        task=task,
        positive=positive,
        seed=seed,
        jobs=jobs,
        memory=memory,
        scheduler=scheduler,
        max_members=max_members,
        libraries=tuple(filter(None, libraries.split(","))),
        strategy=strategy,
        grammar=grammar,
        depth=depth,
        crowds=tuple(crowd or ()),
        columns=ColumnChoices(dropped, kept, roles, group, order_by, weight, reading.missing),
        extension=extension,
    )
    if fork := sys.platform == "linux" and scheduler is None:
        import crowdlearn.search.preload  # noqa: F401
    gc.freeze()
    gc.enable()

    def read() -> Examples:
        """Held by no name here, so that the fit can let go of a large table."""
        file = open_table(table, reading, expected=target)
        return Examples(file.frame, target, file.reader, reading, file.notes)

    with workers(settings, fork) as pool, progress_display() as watch:
        model = fit_table(read(), settings, pool, started, out / folder.JOURNAL, resume, watch)
    # What has turned up there meanwhile is left alone, and is no reason to lose the model.
    model.save(out, force or not (out / folder.RUN).exists())
    show(summary(model.run, out, now() - started))


def _role(assignment: str) -> tuple[str, str]:
    column, is_assigned, role = assignment.rpartition("=")
    if not is_assigned:
        raise InputError(f"--role {assignment!r} lacks a role. Write it as in --role zip=category.")
    return column, role.strip().lower()
