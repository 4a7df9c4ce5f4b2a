"""`crowdlearn predict`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from crowdlearn.cli.common import ModelArgument, TableArgument


def predict(
    folder: ModelArgument,
    table: TableArgument,
    out: Annotated[Path | None, Option(metavar="FILE", help="CSV or Parquet.")] = None,
    proba: Annotated[bool, Option("--proba", help="Add each class's probability.")] = False,
) -> None:
    """Predict the target for each row of a table."""
    import pandas as pd

    from crowdlearn.model.saved import Model
    from crowdlearn.table.reading import open_table
    from crowdlearn.table.writing import write_table

    model = Model.load(folder)
    rows = open_table(table).frame
    result = pd.DataFrame(model.pipeline.predict(rows), columns=model.run["targets"])
    if proba:
        result[[f"p_{label}" for label in model.pipeline.classes_]] = model.pipeline.predict_proba(
            rows
        )
    write_table(result, out)
