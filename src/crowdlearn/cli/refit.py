"""`crowdlearn refit`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crowdlearn.cli.common import (
    Encoding,
    Force,
    Missing,
    ModelArgument,
    Sheet,
    TableArgument,
    say,
    show,
)
from crowdlearn.cli.using import plain_warnings, sections, verdict


def refit(
    folder: ModelArgument,
    table: TableArgument,
    out: Annotated[Path, Option(metavar="DIR", help="The new model folder.")],
    encoding: Encoding = None,
    sheet: Sheet = None,
    missing: Missing = None,
    force: Force = False,
) -> None:
    """Fit a model's pipeline.py again: on new rows, after an edit, or under newer libraries."""
    from crowdlearn.model import refitting
    from crowdlearn.model.folder import check_writable
    from crowdlearn.table.reading import ReadOptions

    # In place, the edited program is carried over, and the pickle is what is being renewed.
    in_place = out.resolve() == folder.resolve()
    adopted = [out / "pipeline.py", out / "model.pkl"] if in_place else []
    check_writable(out, force, [table], adopted)
    reading = ReadOptions(encoding, sheet, tuple(missing or ()))
    with plain_warnings():
        model = refitting.refit(folder, table, reading, say)
    model.save(out, force, adopted)
    run, notes = model.run, list(model.run["notes"])
    if run["fitted_rows"] < run["rows"]:
        notes.append(f"max_rows in pipeline.py limits the fit to {run['fitted_rows']:,} rows.")
    saved = f"{out / 'pipeline.py'}{', with your edits' * run['edited']}, from {run['rows']:,} rows"
    show(sections(verdict(run, "on new rows", notes) | {"Saved": [saved]}))
