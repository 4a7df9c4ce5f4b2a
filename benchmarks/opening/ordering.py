"""Choose the order of recipes that lowers the blend's error fastest."""

from dataclasses import replace
from functools import cached_property
from statistics import median

import numpy as np

from benchmarks.opening.candidates import PROBE
from benchmarks.opening.trials import Tried
from crowdlearn.model.settings import Settings
from crowdlearn.program.tree import PASSTHROUGH
from crowdlearn.search.blending import Blender
from crowdlearn.search.opening import Kind, kind_of
from crowdlearn.search.recipes import Recipe
from crowdlearn.search.trial import Trial

BOOSTERS = ("lightgbm", "xgboost", "catboost")
LENGTH = 20
HELP, FEWEST_HELPED = 0.002, 3
"""A recipe must gain so much on so many tables, or on a quarter of the few that it suits."""
MIXES = np.array([0, 0.15, 0.35, 0.6, 1], dtype=np.float32)
"""The weights at which a newcomer is tasted in the blend."""
LARGE_GAIN = 0.02
"""Gains past this count ever less, so that no one table decides."""
TOLL = 0.25
"""Seconds that each trial costs besides: for blending, its place in the program and luck."""
DOUBT = 1.5
"""So many tables without a gain are added, against recipes that suit only a few."""
OTHER_TASK, OTHER_SIZE, OTHER_TEXT = 0.3, 0.4, 0.05
"""How much a table counts for the list of a kind that differs in this way."""


class Replay:
    """A search on one table, played back from its recorded trials."""

    def __init__(self, tried: Tried) -> None:
        self.problem, self.kind = tried.problem, kind_of(tried.problem.shape)
        self.results = {recipe: result for recipe, result in tried.results.items() if result}
        self.blender = Blender(self.problem, Settings.max_members)
        self._gains: dict[frozenset[Recipe], dict[Recipe, float]] = {}

    def gains(self, before: list[Recipe]) -> dict[Recipe, float]:
        """The share of the error that each recipe would take off the blend of those `before`.

        A weight that is chosen on the scored rows flatters it, and one from the other half of the
        rows wrongs it, so this is the mean of the two.
        """
        if (key := frozenset(before) & set(self.results)) not in self._gains:
            blend = self._residuals(self.blender.choose(self._trials(before)).predictions())
            mixed = blend + MIXES[:, None, None] * (self._every_residual - blend)
            penalties = self.problem.penalty(mixed)
            halves = np.stack([penalties[..., side::2].sum(axis=-1) for side in (0, 1)])
            crossed = np.take_along_axis(halves, halves.argmin(axis=1, keepdims=True)[::-1], 1)
            losses = (crossed.sum(axis=(0, 1)) + halves.sum(axis=0).min(axis=0)) / 2
            gains = 1 - self._as_error(losses / halves[:, 0].sum(axis=0))
            self._gains[key] = dict(zip(self.results, gains, strict=True))
        return self._gains[key]

    def seconds(self, recipe: Recipe, before: list[Recipe]) -> float:
        result, is_new = self.results[recipe], all(recipe.view != each.view for each in before)
        return result.seconds + is_new * result.view_seconds

    def error_after(self, order: list[Recipe], seconds: float) -> float:
        """Log loss or RMSE, by weights that were chosen without the row."""
        done: list[Recipe] = []
        for recipe in filter(self.results.get, order):
            seconds -= self.seconds(recipe, done)
            if seconds < 0 and done:
                break
            done.append(recipe)
        predictions = self.blender.estimate(self._trials(done)).predictions
        return self._as_error(self.problem.smooth_loss(self.problem.validated, predictions))

    @cached_property
    def _every_residual(self) -> np.ndarray:
        return np.stack([self._residuals(result.predictions) for result in self.results.values()])

    def _residuals(self, predictions: np.ndarray) -> np.ndarray:
        return self.problem.residuals(self.problem.validated, predictions)[:, 0].astype(np.float32)

    def _as_error(self, loss: float) -> float:
        return loss if self.problem.shape.has_classes else loss**0.5

    def _trials(self, recipes: list[Recipe]) -> list[Trial]:
        results = filter(None, map(self.results.get, recipes))
        return [Trial(PASSTHROUGH, "ok", predictions=result.predictions) for result in results]


def order_for(kind: Kind, replays: list[Replay]) -> list[Recipe]:
    """Add, again and again, the recipe with the most gain a second."""
    weights = {replay: _likeness(kind, replay.kind) for replay in replays}
    same_task = [replay for replay in replays if replay.kind.has_classes == kind.has_classes]
    waiting = dict.fromkeys(recipe for replay in same_task for recipe in replay.results)
    order = [PROBE]

    def worth(recipe: Recipe) -> float:
        suited = [replay for replay in replays if recipe in replay.results]
        shares = np.array([weights[replay] for replay in suited])
        gain = shares @ np.arcsinh([replay.gains(order)[recipe] / LARGE_GAIN for replay in suited])
        seconds = np.average([replay.seconds(recipe, order) for replay in suited], weights=shares)
        return gain / (shares.sum() + DOUBT) / (seconds + TOLL)

    def helps(recipe: Recipe) -> bool:
        gains = np.array([each.gains(order)[recipe] for each in replays if recipe in each.results])
        return recipe not in order and sum(gains > HELP) >= min(FEWEST_HELPED, len(gains) / 4)

    while len(order) < LENGTH and (helpful := list(filter(helps, waiting))):
        order.append(max(helpful, key=worth))
    for library in BOOSTERS:  # So that any --libraries finds one, on any table.
        own = [r for r in waiting if r.learner == library and r.view in ("uncrossed", "trees")]
        if not set(own) & set(order):
            order.append(max(own, key=worth))
    return [_with_overrun(recipe, same_task) for recipe in order]


def _likeness(kind: Kind, other: Kind) -> float:
    differs = np.not_equal(kind, other)
    return float(np.prod(np.array([OTHER_TASK, OTHER_SIZE, OTHER_TEXT])[differs]))


def _with_overrun(recipe: Recipe, replays: list[Replay]) -> Recipe:
    """A booster's is taken over the probe's, since a run measures that one for itself."""

    def overrun(replay: Replay, recipe: Recipe) -> float:
        return replay.results[recipe].seconds / replay.results[recipe].estimate

    is_probed = recipe.learner in BOOSTERS
    ratios = [
        overrun(replay, recipe) / (overrun(replay, PROBE) if is_probed else 1)
        for replay in replays
        if recipe in replay.results
    ]
    return replace(recipe, overrun=float(f"{median(ratios):.2g}"))
