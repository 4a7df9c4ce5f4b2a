"""`crowdlearn inspect`: how a table would be read, without fitting anything."""

import json
from typing import Annotated

from typer import Option

from crowdlearn.cli.common import Encoding, Json, Missing, Sheet, TableArgument, say, show


def inspect(
    table: TableArgument,
    target: Annotated[
        list[str] | None, Option(metavar="COL", help="A column to predict; also finds leaks.")
    ] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    missing: Missing = None,
    as_json: Json = False,
) -> None:
    """Show each column's role, and what `fit` would leave out."""
    import numpy as np

    from crowdlearn.model.sampling import take, working_rows
    from crowdlearn.model.settings import Settings
    from crowdlearn.table.reading import ReadOptions, open_table
    from crowdlearn.table.schema import ColumnChoices, describe
    from crowdlearn.table.target import read_target

    gaps = tuple(missing or ())
    file = open_table(table, ReadOptions(encoding, sheet, gaps), target or ())
    frame, choices = file.frame, ColumnChoices(missing=gaps)
    outcome = read_target(frame, target) if target else None
    X = outcome.features_in(frame) if outcome else frame
    places = working_rows(np.zeros(len(X)), X.shape[1], Settings())
    if places is None:
        schema = describe(X, outcome, choices)
    else:
        schema = describe(take(X, places), outcome and outcome.of(places), choices, (X, places))
    roles, remarks = (
        schema.roles,
        {name: f"left out, {why}" for name, why in schema.left_out.items()},
    )
    facts: dict[str, object] = {"left_out": schema.left_out}
    if outcome:
        roles |= dict.fromkeys(
            outcome.names, "number" if outcome.task == "regression" else "category"
        )
        remarks |= dict.fromkeys(outcome.names, f"the target ({outcome.task})")
        facts |= {"target": outcome.names, "task": outcome.task}
    columns = {name: roles[name] for name in frame}
    if as_json:
        print(json.dumps({"rows": len(frame), "columns": columns, **facts}, indent=2))
    else:
        show(f"{len(frame):,} rows, {len(columns):,} columns")
        shown = {name: name.replace("\n", r"\n") for name in columns}
        width = min(max(map(len, shown.values())), 40)
        for name, role in columns.items():
            show(f"  {shown[name]:{width}}  {role:8}  {remarks.get(name, '')}".rstrip())
    for note in [*file.notes, *(outcome.notes if outcome else ()), *schema.notes]:
        say(note)
