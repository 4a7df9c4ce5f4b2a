"""`report.html`: one page that works offline and holds no raw rows."""

import logging
import time
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from html import escape
from math import inf

from crowdlearn.model.report.amounts import amount_quality
from crowdlearn.model.report.blocks import Section
from crowdlearn.model.report.classes import class_quality
from crowdlearn.model.report.columns import column_uses
from crowdlearn.model.report.evidence import Evidence
from crowdlearn.model.report.history import history
from crowdlearn.model.report.influence import influence
from crowdlearn.model.report.probing import Prober
from crowdlearn.model.report.segments import by_association
from crowdlearn.model.report.verdict import verdict
from crowdlearn.model.report.weaknesses import weaknesses
from crowdlearn.model.report.wording import in_words
from crowdlearn.search.clock import Clock

__all__ = [
    "REPORT",
    "Evidence",
    "notebook_summary",
    "prepare_report",
    "report",
    "reserve_for_report",
    "seconds_for_report",
]

REPORT = "report.html"
MOST_SHARE = 0.1
EXIT_SECONDS, EXIT_SHARE = 0.25, 0.01
"""What saving the model and leaving take, after the report."""
RENDERING = 0.03
"""Seconds from the model's last answer to the finished page."""
BRIEF = 0.05
"""Seconds that even a late run gives, as on most tables they draw every chart."""
COLUMN_SECONDS = 1e-4
"""About what it takes to relate one column to the predictions."""
_log = logging.getLogger(__name__)


def reserve_for_report(time: float) -> float:
    """The seconds that a run of `time` seconds should keep back."""
    return min(0.075 + 0.015 * time, MOST_SHARE * time)


def seconds_for_report(clock: Clock) -> float:
    """Its reserve, less what the run is behind, or plus what the search has left over."""
    if not clock.is_timed:
        return inf
    spare = clock.limit - clock.elapsed - EXIT_SECONDS - EXIT_SHARE * clock.limit
    most = reserve_for_report(clock.limit) if clock.interrupted else MOST_SHARE * clock.limit
    return min(spare, most)


@cache
def prepare_report() -> None:
    """Do the part that needs no model, while there is nothing to do but wait."""
    with suppress(Exception):  # `report` will meet it again, and say so.
        from crowdlearn.model.report import page

        page.load()


def report(evidence: Evidence, seconds: float = inf) -> str:
    """The page, with as much as fits into `seconds`. It never raises: the model matters more."""
    deadline = time.time() + seconds
    try:
        from crowdlearn.model.report import page  # Predicting has no use for Jinja.

        with warnings.catch_warnings(action="ignore"):
            source = evidence.model.source
            program = page.highlighted(source) if seconds > 2 * RENDERING else source
            sections = _sections(evidence, deadline)
        return page.render(f"Predicting {in_words(evidence.run['targets'])}", sections, program)
    except Exception as error:
        return f"<!doctype html><title>Report</title><p>{escape(_failure('The report', error))}</p>"


def notebook_summary(files: Mapping[str, str]) -> str:
    """The top of a model's report, with styles that touch nothing else. It may be empty."""
    return files.get(REPORT, "").partition("<!--summary-->")[2].partition("<!--/summary-->")[0]


def _sections(evidence: Evidence, deadline: float) -> list[Section]:
    """Made in the order of their worth for their time, and given in the order of reading."""

    def made(title: str, make: Callable[[], Section], until: float) -> Section:
        if time.time() > until:
            return Section(title, ["There was no time for this part. A longer run adds it."])
        try:
            return make()
        except Exception as error:
            return Section(title, cautions=[_failure(f"The part “{title}”", error)])

    brief = max(deadline, time.time() + BRIEF)
    judge = class_quality if evidence.has_classes else amount_quality
    ranked = cache(lambda: by_association(evidence))
    ranking = COLUMN_SECONDS * len(evidence.run["needed"])
    summary = made("The verdict", lambda: verdict(evidence), inf)
    data = made("The data", lambda: column_uses(evidence), inf)
    quality = made("How it is right and wrong", lambda: judge(evidence), brief)
    search = made("How the model was found", lambda: history(evidence), brief)
    weak = made("Where it is weakest", lambda: weaknesses(evidence, ranked()), brief - ranking)
    until = brief if ranked.cache_info().currsize else brief - ranking
    prober = Prober(evidence, deadline - RENDERING)
    drivers = made("What drives it", lambda: influence(evidence, ranked(), prober), until)
    return [summary, drivers, quality, weak, data, search]


def _failure(part: str, error: Exception) -> str:
    """The error's own words may quote a cell, so they go to the log alone."""
    _log.warning("%s could not be made (%r). The model is not affected.", part, error)
    return f"{part} could not be made ({type(error).__name__}). The model is not affected."
