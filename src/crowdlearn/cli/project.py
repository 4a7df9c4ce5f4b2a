"""`crowdlearn project`: features as pull requests."""

import json
import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Exit, Option, Typer

from crowdlearn.cli.common import Encoding, Force, Json, Missing, Sheet, say, show
from crowdlearn.cli.using import plain_warnings
from crowdlearn.errors import InputError

if TYPE_CHECKING:
    from crowdlearn.features import Project
    from crowdlearn.features.ledger import Verdict

app = Typer(help="Build features as a team, through pull requests.", no_args_is_help=True)

Folder = Annotated[
    Path, Option("--project", "-C", metavar="DIR", help="The project, if not this folder.")
]
Proposal = Annotated[
    str | None, Argument(metavar="[FILE|BRANCH]", help="By default, the working tree.")
]


@app.callback()
def _before_any_command(context: Context) -> None:
    context.with_resource(plain_warnings())


@app.command()
def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")],
    data: Annotated[Path, Option(metavar="TABLE", help="The table. It is never committed.")],
    target: Annotated[str, Option(metavar="COL", help="The column to predict.")],
    group: Annotated[
        str | None, Option(metavar="COL", help="Keep rows that share this together.")
    ] = None,
    order_by: Annotated[
        str | None, Option(metavar="COL", help="Validate on later rows than are learned from.")
    ] = None,
    horizon: Annotated[
        int, Option(min=0, metavar="N", help="How many steps ahead rows are predicted.")
    ] = 0,
    task: Annotated[
        str | None, Option(metavar="NAME", help="binary, multiclass or regression.")
    ] = None,
    drop: Annotated[
        list[str] | None, Option(metavar="COL", help="A column that no feature may read.")
    ] = None,
    keep: Annotated[
        list[str] | None, Option(metavar="COL", help="Allow a column that looks like a leak.")
    ] = None,
    raw_columns: Annotated[
        bool, Option("--raw-columns", help="Features must add to the raw columns too.")
    ] = False,
    accepter: Annotated[
        str, Option(metavar="NAME", help="held_out, ols or module:Class.")
    ] = "held_out",
    crowdlearn_from: Annotated[
        str | None, Option(metavar="URL", help="Where the project installs crowdlearn from.")
    ] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    missing: Missing = None,
) -> None:
    """Start a project: a git repository that is also a Python package."""
    from crowdlearn.features import scaffold
    from crowdlearn.table.reading import ReadOptions
    from crowdlearn.table.schema import ColumnChoices

    scaffold.check_is_free(folder)
    choices = ColumnChoices(tuple(drop or ()), tuple(keep or ()), group=group, order_by=order_by)
    options = ReadOptions(encoding, sheet, tuple(missing or ()))
    config = scaffold.configure(folder, data, target, choices, options, task)
    config = replace(config, horizon=horizon, raw_columns=raw_columns, accepter=accepter)
    source = crowdlearn_from or scaffold.own_source()
    scaffold.create(folder, data, config, source)
    for column, why in config.barred.items():
        say(f"No feature may read {column!r}, which is {why}.")
    if "file://" in source:
        say("pyproject.toml installs crowdlearn from this machine. For CI, put a URL there.")
    say(f"Started a {config.task} project in {folder}. Its README.md shows a first feature.")


@app.command("list")
def list_features(folder: Folder = Path(), as_json: Json = False) -> None:
    """Show the features, their worth, and the columns that nobody has used."""
    listing = _open(folder).listing()
    if as_json:
        print(json.dumps(listing, indent=2))
        return
    width = max((len(entry["feature"]) for entry in listing["features"]), default=0)
    for entry in listing["features"]:
        gain = "" if entry["gain"] is None else f"{entry['gain']:.1%}"
        note = entry["description"] if entry["status"] == "accepted" else entry["reason"]
        show(f"{entry['feature']:{width}}  {entry['status']:8}  {gain:>6}  {note}")
    show(f"Unused columns: {', '.join(listing['unused_columns']) or 'none'}")
    show(f"The next feature needs p < {listing['threshold']:.2g}.")


@app.command()
def check(what: Proposal = None, folder: Folder = Path()) -> None:
    """Give the verdict that CI will give, and record nothing."""
    _report(_open(folder).check_proposal(what))


@app.command()
def accept(what: Proposal = None, folder: Folder = Path()) -> None:
    """On main: judge a proposal, commit the verdict, and merge what passes."""
    _report(_open(folder).accept(what))


@app.command()
def prune(
    features: Annotated[
        list[str] | None, Argument(metavar="[AUTHOR/NAME]...", help="These, redundant or not.")
    ] = None,
    apply: Annotated[bool, Option("--apply", help="Remove them, in a commit on main.")] = False,
    folder: Folder = Path(),
) -> None:
    """Propose removing the features that others have made redundant."""
    verdicts = _open(folder).prune(features or (), apply)
    for verdict in verdicts:
        show(str(verdict) if apply else f"{verdict.feature}: can go. {verdict.reason}")
    if not verdicts:
        say("No feature is redundant.")
    elif not apply:
        say("Nothing has changed. Add --apply to remove them.")


@app.command()
def metrics(folder: Folder = Path(), as_json: Json = False) -> None:
    """Score the features on the withheld rows. On main, commit that and the badge."""
    with redirect_stdout(sys.stderr):
        figures = _open(folder).metrics()
    summary = (
        "{metric} {score} on {withheld_rows:,} withheld rows, with {features} of {proposed} "
        "proposed features (compactness {compactness:.0%})."
    )
    show(json.dumps(figures) if as_json else summary.format(**figures))


@app.command()
def build(
    table: Annotated[
        Path | None, Argument(metavar="[TABLE]", help="By default, the project's own.")
    ] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="A CSV or Parquet file.")] = None,
    force: Force = False,
    folder: Folder = Path(),
) -> None:
    """Write the feature matrix, one row for each row of the table."""
    from crowdlearn.table.writing import write_table

    project = _open(folder)
    if out and out.is_file():
        if any(
            source and source.exists() and out.samefile(source)
            for source in (table, project.data_path)
        ):
            raise InputError(f"--out {str(out)!r} is an input. Name another file.")
        if not force:
            raise InputError(f"{str(out)!r} exists. Name another --out, or pass --force.")
    with redirect_stdout(sys.stderr):  # What a feature's library prints must not land in the table.
        matrix = project.build(table)
    write_table(matrix, out)


@app.command()
def suggest(
    count: Annotated[int, Option(min=1, metavar="N", help="How many to write.")] = 12,
    folder: Folder = Path(),
) -> None:
    """Write candidate features as files, which face the same gate as anyone's."""
    paths = _open(folder).suggest(count)
    for path in paths:
        show(str(path))
    advice = "Read them, then run `crowdlearn project check` or `crowdlearn project accept`."
    say(advice if paths else "There is nothing new to suggest for these columns.")


def _open(folder: Path) -> "Project":
    from crowdlearn.features import Project

    return Project(folder)


def _report(verdicts: Iterable["Verdict"]) -> None:
    passed = []
    for verdict in verdicts:
        show(str(verdict))
        passed.append(bool(verdict))
    if not passed:
        say("There is no new or revised feature to judge.")
    if not all(passed):
        raise Exit(1)
