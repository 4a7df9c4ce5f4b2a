"""Choose members, weights and thresholds from out-of-fold predictions, and score that honestly."""

from dataclasses import dataclass, replace

import numpy as np

from crowdlearn.program.helpers.blend import sharpen
from crowdlearn.search.problem import Problem
from crowdlearn.search.trial import Trial
from crowdlearn.table.metrics import METRICS
from crowdlearn.table.splits import make_folds
from crowdlearn.table.uncertainty import score_interval

ROUNDS = 20
"""So that weights are multiples of 0.05."""
SLIGHT = 0.002
"""The share of the smooth loss that is given up for a shorter program."""
CAUTION_ROWS, MOST_CAUTION = 40, 0.3
"""A lone classifier's loss counts as 1 + CAUTION_ROWS / rows times what it is, as on few rows the
leader is mostly lucky. The surcharge falls as the weight is spread."""
SHARPNESS = (0.8, 0.9, 1.0, 1.1, 1.2, 1.35, 1.5)


@dataclass(frozen=True)
class Choice:
    """Members with their weights, the heaviest first, and what is done with their average."""

    members: tuple[tuple[float, Trial], ...]
    sharpness: float = 1.0
    thresholds: tuple[float, ...] = ()

    def predictions(self, places: np.ndarray | slice = slice(None)) -> np.ndarray:
        average = sum(weight * _predictions(trial)[places] for weight, trial in self.members)
        assert isinstance(average, np.ndarray)
        return average if self.sharpness == 1 else sharpen(average, self.sharpness)

    def decisions(self, places: np.ndarray | slice = slice(None)) -> np.ndarray:
        """The predictions as the metric gets them."""
        return self.predictions(places) / (self.thresholds or 1)


@dataclass(frozen=True)
class Estimate:
    """The score to expect on new rows."""

    score: float
    interval: tuple[float, float]
    """95%, for the chance in which rows were validated."""
    predictions: np.ndarray
    """Out of fold, by choices that were made without the row."""
    decisions: np.ndarray
    """The same, divided by the thresholds: what the score is of."""


class Blender:
    """`places` are positions among the validated rows: those that may steer a choice."""

    def __init__(self, problem: Problem, max_members: int) -> None:
        self.problem, self.max_members = problem, max_members
        self.everywhere = np.arange(len(problem.validated))
        self._alone: dict[int, tuple[np.ndarray | None, Choice]] = {}

    def score(self, decisions: np.ndarray, places: np.ndarray | slice = slice(None)) -> float:
        rows = self.problem.validated[places]
        return self.problem.metric.score(
            self.problem.y[rows], decisions, self.problem.weights_of(rows)
        )

    def loss(self, choice: Choice, places: np.ndarray | slice = slice(None)) -> float:
        loss = self.problem.metric.loss(self.score(choice.decisions(places), places))
        return loss if np.isfinite(loss) else np.inf

    def cautious_loss(self, choice: Choice, places: np.ndarray | None = None) -> float:
        """What members are chosen by: the smooth loss, with a surcharge for leaning on few."""
        places = self._places(places)
        loss = self.problem.smooth_loss(self.problem.validated[places], choice.predictions(places))
        return loss * (1 + self._caution(places) * sum(weight**2 for weight, _ in choice.members))

    def alone(self, trial: Trial, places: np.ndarray | None = None) -> Choice:
        """Remembered for all the rows, since each new trial is compared with the others."""
        if self._places(places) is not self.everywhere:
            return self._with_thresholds(Choice(((1.0, trial),)), self._places(places))
        if id(trial) not in self._alone or self._alone[id(trial)][0] is not trial.predictions:
            choice = self._with_thresholds(Choice(((1.0, trial),)), self.everywhere)
            self._alone[id(trial)] = trial.predictions, choice
        return self._alone[id(trial)][1]

    def choose(self, trials: list[Trial], places: np.ndarray | None = None) -> Choice:
        places = self._places(places)
        options = []
        if self.max_members > 1:
            options.append(self._with_thresholds(self._sharpened(trials, places), places))
        if self.max_members == 1 or self.problem.metric.name not in METRICS:
            # The smooth loss may know nothing of what a user's own scorer wants.
            options += [self.alone(trial, places) for trial in trials]
        return min(options, key=lambda o: self.loss(o, places)) if options[1:] else options[0]

    def estimate(self, trials: list[Trial]) -> Estimate:
        """Make every choice again without some rows, and score it on those alone."""
        problem, rows = self.problem, self.problem.validated
        groups = self.everywhere if problem.groups is None else problem.groups[rows]
        groups = np.unique(groups, return_inverse=True)[1]
        whole = self.choose(trials)
        predictions, decisions = whole.predictions(), whole.decisions()
        if groups.max() >= 2:
            # The target as floats: stratified all the same, and rare classes are scored too.
            for part in make_folds(problem.y[rows].astype(float), groups, seed=problem.seed + 1):
                choice = self.choose(trials, part.train)
                predictions[part.valid] = choice.predictions(part.valid)
                decisions[part.valid] = choice.decisions(part.valid)
        y, weights = problem.y[rows], problem.weights_of(rows)
        interval = score_interval(problem.metric, y, decisions, weights, groups)
        if problem.shape.has_classes and np.ptp(problem.y[rows]) == 0:  # Any guess is perfect.
            return Estimate(np.nan, (np.nan, np.nan), predictions, decisions)
        return Estimate(self.score(decisions), interval, predictions, decisions)

    def _places(self, places: np.ndarray | None) -> np.ndarray:
        return self.everywhere if places is None else places

    def _caution(self, places: np.ndarray) -> float:
        return self.problem.shape.has_classes * min(CAUTION_ROWS / len(places), MOST_CAUTION)

    def _greedy(self, trials: list[Trial], places: np.ndarray) -> Choice:
        """Add, again and again, whichever trial lowers the cautious loss most."""
        problem, rows = self.problem, self.problem.validated[places]
        residuals = np.stack([problem.residuals(rows, _predictions(t)[places]) for t in trials])
        weights = np.ones(len(rows)) if problem.weights is None else problem.weights[rows]
        weights = np.repeat(weights, residuals.shape[2])
        residuals = residuals.reshape(len(trials), -1)
        total, counts = np.zeros(residuals.shape[1]), np.zeros(len(trials), dtype=int)
        allowed = np.arange(len(trials))
        for size in range(1, ROUNDS + 1):
            losses = problem.penalty((total + residuals) / size) @ weights
            squared_shares = (counts @ counts + 2 * counts[allowed] + 1) / size**2
            best = np.argmin(losses * (1 + self._caution(places) * squared_shares))
            total += residuals[best]
            counts[allowed[best]] += 1
            if np.count_nonzero(counts) == self.max_members < len(allowed):
                allowed = np.flatnonzero(counts)
                residuals = residuals[allowed]
        chosen = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        return Choice(tuple((int(counts[place]) / ROUNDS, trials[place]) for place in chosen))

    def _pruned(self, trials: list[Trial], places: np.ndarray) -> Choice:
        """Without the lightest members, while they do too little for the lines that they take."""
        choice = self._greedy(trials, places)
        bearable = (1 + SLIGHT) * self.cautious_loss(choice, places)
        while len(choice.members) > 1:
            fewer = self._greedy([trial for _, trial in choice.members[:-1]], places)
            if self.cautious_loss(fewer, places) > bearable:
                break
            choice = fewer
        return choice

    def _sharpened(self, trials: list[Trial], places: np.ndarray) -> Choice:
        choice = self._pruned(trials, places)
        if self.problem.shape.task not in ("binary", "multiclass"):
            return choice
        rows, average = self.problem.validated[places], choice.predictions(places)
        losses = [self.problem.smooth_loss(rows, sharpen(average, p)) for p in SHARPNESS]
        # One more parameter has to earn its place, as by Akaike's criterion.
        earned = (losses[SHARPNESS.index(1.0)] - min(losses)) * len(rows) > 2
        return replace(choice, sharpness=SHARPNESS[np.argmin(losses)]) if earned else choice

    def _with_thresholds(self, choice: Choice, places: np.ndarray) -> Choice:
        if not self.problem.metric.needs_threshold:
            return choice
        probabilities = choice.predictions(places)
        options: list[tuple[float, ...]]
        if probabilities.shape[-1] == 2:
            options = [(1 - cut / 50, cut / 50) for cut in range(1, 50)]
        else:
            shares = np.bincount(self.problem.y) / len(self.problem.y)
            options = [tuple(shares ** (power / 10)) for power in range(11)]
        options = [tuple(float(f"{value:.2g}") for value in option) for option in options]
        scores = np.array([self.score(probabilities / option, places) for option in options])
        # Neighbours vote too, which keeps a lucky spike from winning; ties go to the middle.
        smoothed = np.convolve(np.pad(scores, 1, "edge"), [0.25, 0.5, 0.25], "valid")
        evenness = [min(option) / max(option) for option in options]
        best = options[np.lexsort(np.array([evenness, smoothed.round(12)]))[-1]]
        return choice if min(best) == max(best) else replace(choice, thresholds=best)


def _predictions(trial: Trial) -> np.ndarray:
    assert trial.predictions is not None
    return trial.predictions
