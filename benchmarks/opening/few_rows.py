"""What spreading a blend's weight gains when few rows choose it."""

import numpy as np
import pandas as pd

from benchmarks.opening.trials import Tried
from crowdlearn.model.settings import Settings
from crowdlearn.program.tree import PASSTHROUGH
from crowdlearn.search.blending import Blender
from crowdlearn.search.standings import SHORTLIST
from crowdlearn.search.trial import Trial

ROWS, DRAWS = (150, 400, 1000), 5
TRIALS = 55
"""About as many as a minute's search tries."""


class Incautious(Blender):
    def _caution(self, places: np.ndarray) -> float:
        return 0.0


def gains_from_spreading(tables: list[Tried]) -> pd.DataFrame:
    """By the rows that choose: the error on the other rows, over that without spreading."""
    draws = pd.DataFrame(
        {"table": tried.name, "rows": rows, **_draw(tried, rows, seed)}
        for tried in tables
        for rows in ROWS
        for seed in range(DRAWS)
        if tried.problem.shape.has_classes and len(tried.problem.validated) >= 1.4 * rows
    )
    by_table = draws.groupby(["rows", "table"]).mean()
    figures = by_table.assign(better=by_table["error"] < 0, tables=1).groupby("rows")
    means = figures[["error", "members", "members without"]].mean()
    return means.assign(error=np.exp(means["error"])).join(figures[["better", "tables"]].sum())


def _draw(tried: Tried, rows: int, seed: int) -> dict[str, float]:
    problem, generator = tried.problem, np.random.default_rng(seed)
    choosing, others = np.split(generator.permutation(len(problem.validated)), [rows])
    results = list({id(result): result for result in tried.results.values() if result}.values())
    drawn = [results[place].predictions for place in generator.permutation(len(results))[:TRIALS]]
    drawn.sort(key=lambda each: problem.smooth_loss(problem.validated[choosing], each[choosing]))
    trials = [
        Trial(PASSTHROUGH, "ok", predictions=each.astype(float)) for each in drawn[:SHORTLIST]
    ]
    errors, members = [], []
    for kind in Blender, Incautious:
        blender = kind(problem, Settings.max_members)
        choice = blender.choose(trials, choosing)
        errors.append(blender.loss(choice, others) + 1e-4)  # Some tables are learned perfectly.
        members.append(len(choice.members))
    ratio = np.log(errors[0] / errors[1])
    return {"error": ratio, "members": members[0], "members without": members[1]}
