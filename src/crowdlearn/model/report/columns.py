"""What was done with each column, and what was left out."""

import re
from collections import defaultdict

from crowdlearn.model.report.blocks import Section, Table
from crowdlearn.model.report.evidence import Evidence
from crowdlearn.model.report.wording import capitalised, counted, shortened
from crowdlearn.table.roles import Column

MOST_NAMED, MOST_NOTES = 100, 12
_STEPS = {
    "numbers": "numbers",
    "categories": "categories",
    "texts": "free text",
    "dates": "dates, split into trend, season, day and weekday",
    "times": "times of day",
    "lengths": "with its length",
    "measures": "with the figures in them as numbers",
    "units": "with units and separators removed",
    "decimal_commas": "with decimal commas",
}
_EXAMPLE = re.compile(
    r"""(?:, (?:such as|as in|which begins with)) (?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"),?"""
)
"""The cell that a note quotes, which is for the terminal alone."""


def column_uses(evidence: Evidence) -> Section:
    run, schema = evidence.run, evidence.prepared.schema
    notes = [_EXAMPLE.sub("", note) for note in run["notes"][:MOST_NOTES]]
    if schema is None:
        width = counted(evidence.prepared.X.shape[1], "column")
        return Section("The data", [f"A sparse matrix of {width}, all used as numbers.", *notes])
    uses = {name: _use(evidence, schema.columns[name]) for name in run["needed"]}
    reasons = {name: why for name, why in run["left_out"].items() if name not in uses}
    tables = [Table("Used", ["Columns", "Read as"], _grouped(uses), words=2)]
    if reasons:
        leaks_first = dict(sorted(reasons.items(), key=lambda pair: "leak" not in pair[1]))
        tables.append(Table("Left out", ["Columns", "Why"], _grouped(leaks_first), words=2))
    share = "all" if len(uses) == len(run["columns"]) > 2 else f"{len(uses):,} of the"
    text = (
        f"The model learned from {counted(run['fitted_rows'], 'row')}, and uses "
        f"{share} {counted(len(run['columns']), 'column')}."
    )
    return Section("The data", [text, *notes], tables)


def _use(evidence: Evidence, column: Column) -> str:
    schema = evidence.prepared.schema
    assert schema is not None
    if column.name in schema.left_out:
        return "Input to the team's features"
    facts = evidence.run["profile"]["columns"][column.name]
    steps = [_STEPS.get(field, field) for field in column.fields]
    steps += ["which may be codes for categories"] * (column.name in schema.codes)
    steps += ["with some cells empty"] * (facts["filled"] < 1)
    steps += ["the order of the rows"] * (evidence.run["steering"].get("order") == column.name)
    return capitalised(", ".join(steps))


def _grouped(texts: dict[str, str]) -> list[list[str]]:
    """A row for each text, with the names that share it."""
    groups = defaultdict(list)
    for name, text in texts.items():
        groups[capitalised(text)].append(shortened(name))
    rows = []
    for text, names in groups.items():
        more = [f"and {len(names) - MOST_NAMED:,} more"] * (len(names) > MOST_NAMED)
        rows.append([" · ".join([*names[:MOST_NAMED], *more]), text])
    return rows
