"""Which columns matter, and the shape of their effects."""

from collections.abc import Iterator

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from crowdlearn.model.report.blocks import Bar, Section, Table
from crowdlearn.model.report.charts import Axis, Chart, compact, percents
from crowdlearn.model.report.evidence import FEWEST_ROWS, Evidence
from crowdlearn.model.report.probing import Importance, Prober
from crowdlearn.model.report.segments import Segments, cut
from crowdlearn.model.report.wording import figure, in_words, quoted, shortened
from crowdlearn.table.roles import Column

TITLE = "What drives it"
MOST_TESTED, MOST_LISTED, MOST_EFFECTS = 60, 10, 6
MOST_CATEGORIES = 8
NEGLIGIBLE = 0.03
"""Of the first column's importance. A column below it gets no chart."""
TEXT_ROWS, TEXT_LENGTH = 1000, 300


def influence(evidence: Evidence, ranked: list[tuple[Column, float]], prober: Prober) -> Section:
    if not ranked:
        return Section(TITLE, ["The input is a sparse matrix, whose columns have no names."])
    columns = {column.name: column for column, _ in ranked}
    importance = prober.importance(list(columns)[:MOST_TESTED])
    if importance:
        scores = importance.shifts
        summary, table = _reliance(evidence, importance, len(columns))
    else:
        scores = {column.name: spread for column, spread in ranked}
        summary, table = _association(scores)
    least = NEGLIGIBLE * max((score for score in scores.values() if score < np.inf), default=0)
    leaders = [columns[name] for name, score in scores.items() if score > least][:MOST_EFFECTS]
    cuts = [cut(column, evidence) for column in leaders if column.role != "text"]
    cuts = [segments for segments in cuts if len(segments.places) > 1]
    words = [t for column in leaders if column.role == "text" for t in _words(evidence, column)]
    effects = prober.effects(cuts) if importance else {}
    cards = [*words, *(_effect(one, effects.get(one.column.name)) for one in cuts)]
    paragraphs = [f"{summary} A column that predicts the outcome need not cause it."]
    if effects:
        paragraphs.append(
            "For each leading column, “what if” is the average prediction when rows are given "
            "that value and all else stays as it is. “Actual” is the average outcome of the rows "
            "that really have it. Where they part, other columns account for the difference."
        )
    return Section(TITLE, paragraphs, [*[table] * bool(table.rows), *cards])


def _reliance(evidence: Evidence, importance: Importance, columns: int) -> tuple[str, Table]:
    shifts = {name: shift for name, shift in importance.shifts.items() if shift > 0}
    listed, largest = list(shifts.items())[:MOST_LISTED], max(shifts.values(), default=1)
    if evidence.has_classes:
        unit, factor = "percentage points", 100
    elif len(evidence.names) > 1:
        unit, factor = "standard deviations of the targets", 1
    else:
        unit, factor = f"the units of {quoted(evidence.names[0])}", 1
    note = (
        f"How far a prediction moves, in {unit}, when the column is shuffled among "
        f"{importance.rows} rows. These are training rows, so this shows what the model relies "
        "on, not what a column adds to its accuracy. Small differences mean little."
    )
    if (tested := len(importance.shifts)) < columns:
        note += f" Of {columns:,} columns, the {tested} closest to the predictions were tested."
    rows = [(shortened(n), Bar(figure(factor * shift, 2), shift / largest)) for n, shift in listed]
    leaders = [name for name, shift in listed[:3] if shift > largest / 5]
    summary = f"The model relies most on {in_words(leaders)}." if leaders else "No column matters."
    return summary, Table("Columns that matter most", ["Column", "Average shift"], rows, note)


def _association(spreads: dict[str, float]) -> tuple[str, Table]:
    listed = [pair for pair in spreads.items() if 0 < pair[1] < np.inf][:MOST_LISTED]
    shares = [(shortened(name), spread / listed[0][1]) for name, spread in listed]
    note = (
        "How far the predictions differ between a column's values, against the first column. "
        "One that merely resembles a useful column ranks high too, and text is not ranked."
    )
    return (
        "There was no time to test what the model relies on (a longer run adds that), so "
        "this shows what goes along with its predictions.",
        Table(
            "Columns that go with the predictions",
            ["Column", "Strength"],
            [(name, Bar(f"{share:.0%}", share)) for name, share in shares],
            note,
        ),
    )


def _effect(segments: Segments, what_if: np.ndarray | None) -> Chart | Table:
    """For the output that the column moves most."""
    evidence, name = segments.evidence, shortened(segments.column.name)
    label = "Predicted" if what_if is None else "What if"
    outputs = segments.means(evidence.predicted) if what_if is None else what_if
    output = int((outputs.std(axis=0) / evidence.scales).argmax())
    model, actual = outputs[:, output], segments.means(evidence.actual[:, output])
    x = segments.column.values[segments.typical_rows]
    filled = np.isfinite(x)
    if not segments.column.is_ordered or filled.sum() < 4:
        shown = np.arange(len(x))[:MOST_CATEGORIES]
        if not segments.column.is_ordered:
            shown = shown[np.argsort(-model[shown], kind="stable")]
        labels = [segments.labels[place] for place in shown]
        rows = _rows(evidence, labels, model[shown], actual[shown])
        return Table(name, [evidence.subject(output), label, "Actual"], rows, width=1)
    spell = percents if evidence.has_classes else compact
    y = Axis.around(evidence.subject(output), np.r_[model[filled], actual[filled]], spell)
    note = f"When empty: {evidence.amount(model[-1])} ({label.lower()})." * (not filled.all())
    chart = Chart(name, _axis(segments, x[filled]), y, note)
    chart.line(x[filled], model[filled], label=label)
    chart.dots(x[filled], actual[filled], "muted", "Actual")
    return chart


def _axis(segments: Segments, x: np.ndarray) -> Axis:
    name = shortened(segments.column.name)
    if not segments.column.date_spelling:
        return Axis.around(name, x)
    ticks = (x[0] + (x[-1] - x[0]) * np.array([0.1, 0.5, 0.9])).tolist()
    return Axis(name, x[0], x[-1], list(zip(ticks, segments.spell(ticks), strict=True)))


def _rows(
    evidence: Evidence, labels: list[str], model: np.ndarray, actual: np.ndarray
) -> list[tuple[str, Bar, str]]:
    lengths = np.abs(model) / (np.abs(model).max() or 1)
    return [
        (label, Bar(evidence.amount(value), length, is_muted=value < 0), evidence.amount(outcome))
        for label, value, length, outcome in zip(labels, model, lengths, actual, strict=True)
    ]


def _words(evidence: Evidence, column: Column) -> Iterator[Table]:
    """The common words whose rows get the highest and the lowest predictions."""
    # Copies of one text count once, or its words would pass for common ones.
    places = np.unique(column.values[evidence.rows], return_index=True)[1]
    places = places[:: len(places) // TEXT_ROWS + 1]
    texts = evidence.prepared.X[column.name].iloc[evidence.rows[places]].astype("str").fillna("")
    counter = CountVectorizer(
        token_pattern=r"\b[^\W\d_]{3,20}(?:'t)?\b",
        stop_words="english",
        binary=True,
        min_df=FEWEST_ROWS,
    )
    try:
        holds = counter.fit_transform(texts.str.slice(0, TEXT_LENGTH)).T
    except ValueError:  # No word is common enough.
        return
    weights = evidence.weights[places]
    sizes = (holds @ weights)[:, None]
    model, actual = (
        holds @ (values[places] * weights[:, None]) / sizes
        for values in (evidence.predicted, evidence.actual)
    )
    pulls = (model - evidence.mean(evidence.predicted, places)) * np.sqrt(sizes) / evidence.scales
    output = int(pulls.std(axis=0).argmax())
    order = np.argsort(pulls[:, output], kind="stable")
    shown = np.union1d(order[: MOST_CATEGORIES // 2], order[-MOST_CATEGORIES // 2 :])
    shown = shown[np.argsort(-model[shown, output], kind="stable")]
    labels = counter.get_feature_names_out()[shown].tolist()
    rows = _rows(evidence, labels, model[shown, output], actual[shown, output])
    note = "The average over rows whose text holds the word."
    title = f"Words in {shortened(column.name)}"
    yield Table(title, [evidence.subject(output), "Predicted", "Actual"], rows, note, width=1)
