"""`crowdlearn score`."""

import json

from crowdlearn.cli.common import (
    Encoding,
    Json,
    Missing,
    ModelArgument,
    Sheet,
    TableArgument,
    show,
)
from crowdlearn.cli.predict import load_model
from crowdlearn.cli.using import plain_warnings, progress_bar, sections, verdict


def score(
    folder: ModelArgument,
    table: TableArgument,
    as_json: Json = False,
    encoding: Encoding = None,
    sheet: Sheet = None,
    missing: Missing = None,
) -> None:
    """Score a model on rows whose outcome is known."""
    from crowdlearn.model.new_table import NewTable
    from crowdlearn.model.scoring import score_table
    from crowdlearn.table.reading import ReadOptions

    reading = ReadOptions(encoding, sheet, tuple(missing or ()))
    with plain_warnings(), progress_bar() as watch:
        model = load_model(folder)
        steering, reader = list(model.run["steering"].values()), model.extras.get("read_table")
        facts = score_table(model, NewTable(model.run, table, reading, steering, reader, watch))
    if as_json:
        print(json.dumps(facts, indent=2))
        return
    notes = facts["notes"]
    if facts["comparison"] == "better":
        notes.append("If the model was fitted on some of these rows, this score flatters it.")
    show(sections(verdict(facts, f"on these {facts['rows']:,} rows", notes)))
