"""How good the model is, in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from crowdlearn.model.report.amounts import explained, quantiles
from crowdlearn.model.report.blocks import Bar, Section, Table
from crowdlearn.model.report.evidence import Evidence
from crowdlearn.model.report.wording import (
    capitalised,
    counted,
    figure,
    in_words,
    metric_name,
    percent,
    program_name,
    quoted,
)
from crowdlearn.table.metrics import METRICS

SIMPLE = ("logistic", "ridge", "naive bayes", "linear", "lasso", "elastic net", "decision tree")
FEW_ROWS = 100
_GRADES = ((0.5, "far better"), (0.1, "clearly better"), (-np.inf, "a little better"))


def verdict(evidence: Evidence) -> Section:
    run = evidence.run
    facts = _class_facts(evidence) if evidence.has_classes else _amount_facts(evidence)
    text = (
        f"These figures are what to expect on new rows like the table's. They come from "
        f"{counted(len(evidence.rows), 'row')}, each predicted by a model that had not seen it. "
        "A guess means giving the same answer for every row."
    )
    text += " Rows count by their weight." * (evidence.prepared.problem.weights is not None)
    return Section(_headline(run), [text], [_comparison(run)], [*_cautions(run)], [*facts])


def _skill(run: dict[str, Any]) -> float | None:
    """The share of a guess's error that the model removes, if the metric has a perfect score."""
    if run["metric"] not in METRICS or None in (run["score"], run["dummy_score"]):
        return None
    loss = METRICS[run["metric"]].loss
    return 1 - loss(run["score"]) / loss(run["dummy_score"]) if loss(run["dummy_score"]) else None


def _headline(run: dict[str, Any]) -> str:
    targets, sign = in_words(run["targets"]), 1 if run["higher_is_better"] else -1
    if None in (run["score"], run["dummy_score"], *run["interval"]):
        return f"There are too few rows to tell how well the model predicts {targets}."
    if sign * run["score"] <= sign * run["dummy_score"]:
        return f"The model predicts {targets} no better than a guess."
    if min(sign * bound for bound in run["interval"]) <= sign * run["dummy_score"]:
        return f"It is not clear that the model predicts {targets} better than a guess."
    skill = _skill(run)
    grade = "better" if skill is None else next(words for low, words in _GRADES if skill >= low)
    return f"The model predicts {targets} {grade} than a guess."


def _class_facts(evidence: Evidence) -> Iterator[tuple[str, str]]:
    shares = evidence.mean(evidence.actual)
    if evidence.task == "multiclass":
        right, guess = 1 - evidence.mean(evidence.misses.any(axis=1)), shares.max()
    else:
        right = 1 - evidence.mean(evidence.misses).mean()
        guess = np.maximum(shares, 1 - shares).mean()
    yield percent(right), f"of its answers are right, against {percent(guess)} for a guess"
    hits = evidence.mean(evidence.actual & evidence.decided)
    if evidence.task == "multiclass":
        recalls = hits / shares
        for place, word in (np.nanargmax(recalls), "easiest"), (np.nanargmin(recalls), "hardest"):
            name = quoted(evidence.names[place])
            yield percent(recalls[place]), f"of the {name} rows are found, the {word} class"
        return
    name = quoted(evidence.names[0]) if evidence.task == "binary" else "a label"
    if shares.any():
        yield percent(hits.sum() / shares.sum()), f"of the real cases of {name} are found"
    if answered := evidence.mean(evidence.decided).sum():
        yield percent(hits.sum() / answered), f"of the time that it answers {name}, it is right"


def _amount_facts(evidence: Evidence) -> Iterator[tuple[str, str]]:
    guesses = evidence.mean(np.abs(evidence.actual - evidence.mean(evidence.actual)))
    misses, several = evidence.mean(evidence.misses), len(evidence.names) > 1
    for name, miss, guess in zip(evidence.names[:2], misses, guesses, strict=False):
        subject = f"is the average miss{f' in {quoted(name)}' * several}"
        yield figure(miss, 3), f"{subject}, against {figure(guess, 3)} for a guess"
    if not several:
        (bound,) = quantiles(evidence.misses[:, 0], [0.9], evidence.weights)
        yield f"±{figure(bound, 3)}", "is how close 9 predictions in 10 come"
    if np.isfinite(share := explained(evidence).mean()):
        yield percent(max(share, 0)), "of the variation between rows is explained (R²)"


def _comparison(run: dict[str, Any]) -> Table:
    scored = [trial for trial in run["trials"] if trial["score"] is not None]
    ranked = sorted(scored, key=lambda trial: trial["score"], reverse=run["higher_is_better"])
    simple = next((trial for trial in ranked if trial["name"].startswith(SIMPLE)), None)
    scores = {"This model": run["score"]}
    if len(run["members"]) > 1 and ranked and ranked[0] is not simple:
        scores[f"Best single model ({_learner(ranked[0])})"] = ranked[0]["score"]
    if simple:
        scores[f"Best simple model ({_learner(simple)})"] = simple["score"]
    scores["A guess"] = run["dummy_score"]
    low, high = run["interval"]
    values = np.array([low, high, *scores.values()], dtype=float)
    # A scorer's negated errors are drawn as errors; otherwise, below zero there is no bar.
    lengths = np.nan_to_num(values if (values > 0).any() else -values).clip(min=0)
    start, end, *bars = (lengths / (lengths.max() or 1)).tolist()
    whisker = (start, end) if start != end else None
    rows = [
        (name, Bar(figure(score), bars[place], None if place else whisker, is_muted=place > 0))
        for place, (name, score) in enumerate(scores.items())
    ]
    metric = metric_name(run["metric"])
    note = ""
    if None not in (low, high):
        note = (
            f"This model's {metric} lies between {figure(low)} and {figure(high)} (95% interval)."
        )
    if (skill := _skill(run)) and skill > 0:
        note += f" It removes {percent(skill)} of a guess's error."
    heading = f"{capitalised(metric)}: {'higher' if run['higher_is_better'] else 'lower'} is better"
    return Table("", ["Compared with others", heading], rows, note.strip(), marked=0)


def _learner(trial: dict[str, Any]) -> str:
    return program_name(trial["name"].partition(" on ")[0])


def _cautions(run: dict[str, Any]) -> Iterator[str]:
    if split := run["other_split"]:
        look = "grouped" if split["flag"] == "--group" else "ordered in time"
        text = f"The rows look {look} by {quoted(split['column'])}, and were validated at random. "
        if "score" in split:
            text += (
                f"Split that way, one program's {metric_name(run['metric'])} is "
                f"{figure(split['score'])}, not {figure(split['usual_score'])}. "
            )
        future = "come from new groups" if split["flag"] == "--group" else "lie in the future"
        yield f"{text}If new rows will {future}, fit again with {split['flag']}."
    if leaks := [name for name, reason in run["left_out"].items() if "leak" in reason]:
        yield f"Left out for seeming to give the answer away: {in_words(leaks)}."
    if (_skill(run) or 0) > 0.98:
        yield "This is nearly perfect. Check that every column is known before the outcome is."
    if run["validated_rows"] < FEW_ROWS:
        yield f"With only {counted(run['validated_rows'], 'row')} to go by, every figure is rough."
    if run["fitted_rows"] < run["rows"]:
        lack = run.get("limited_by", "time")
        yield f"There was {lack} to learn from {run['fitted_rows']:,} of the {run['rows']:,} rows."
    if run["interrupted"]:
        yield "The search was interrupted, and this is the best that it had found."
