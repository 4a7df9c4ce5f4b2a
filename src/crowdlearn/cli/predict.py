"""`crowdlearn predict`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from crowdlearn.cli.common import Encoding, Missing, ModelArgument, Sheet, TableArgument, say
from crowdlearn.cli.using import plain_warnings, progress_bar
from crowdlearn.errors import InputError

if TYPE_CHECKING:
    from crowdlearn.model.saved import Model


def predict(
    folder: ModelArgument,
    table: TableArgument,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="CSV or Parquet. By default, standard output.")
    ] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
    interval: Annotated[
        float | None, Option(metavar="SHARE", help="Add bounds that hold this share, such as 0.9.")
    ] = None,
    explain: Annotated[
        int | None, Option(metavar="N", help="Add the N columns that moved each row most.")
    ] = None,
    id: Annotated[str | None, Option(metavar="COL", help="Copy this column to the front.")] = None,
    like: Annotated[
        Path | None, Option(metavar="FILE", help="Follow this sample submission.")
    ] = None,
    history: Annotated[
        Path | None, Option(metavar="TABLE", help="Rows since training, for lag features.")
    ] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    missing: Missing = None,
) -> None:
    """Predict the target for each row of a table."""
    if like and (interval is not None or explain is not None):
        raise InputError(
            "--like gives the sample's columns and no others. Leave out --interval and --explain."
        )
    if out:
        _check_out(out, [table, like, history])
    from crowdlearn.model.new_table import NewTable
    from crowdlearn.model.predicting import Wanted, predictions, remember
    from crowdlearn.model.submission import submission
    from crowdlearn.table.reading import ReadOptions
    from crowdlearn.table.writing import write_pieces, write_table

    reading = ReadOptions(encoding, sheet, tuple(missing or ()))
    wanted, notes = Wanted(id, proba, interval, explain), list[str]()
    with plain_warnings(), progress_bar() as watch:
        model = load_model(folder)
        reader = model.extras.get("read_table")
        if history:
            remember(model, NewTable(model.run, history, reading, own_reader=reader))
        new = NewTable(model.run, table, reading, [id] if id else [], reader, watch)
        if like:
            result, notes = submission(model, new, like, wanted)
            write_table(result, out)
        else:
            write_pieces((predictions(model, batch, wanted) for batch in new), out)
    for note in [*new.notes.values(), *notes]:
        say(note)
    for shift in new.shifts.values():
        say(f"Warning: {shift}")


def load_model(folder: Path) -> "Model":
    from crowdlearn.model.saved import Model

    model = Model.load(folder, to_save=False)
    for warning in model.warnings:
        say(f"Warning: {warning}")
    return model


def _check_out(out: Path, inputs: Iterable[Path | None]) -> None:
    """Earlier predictions may be replaced, but nothing that they are made from."""
    from crowdlearn.model.folder import RUN, is_ours

    if out.is_file() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"--out {str(out)!r} is one of the inputs. Choose another.")
    place = out.resolve()
    for home in place.parents[:2]:
        if (home / RUN).is_file() and is_ours(place.relative_to(home).as_posix().lower()):
            raise InputError(f"--out {str(out)!r} is one of a model's own files. Choose another.")
